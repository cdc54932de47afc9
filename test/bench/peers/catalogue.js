// A made-up catalogue of any size, whose tools are about as large as real ones: 220 tokens.
const VERBS = "get list create update delete search archive export assign merge validate".split(" ");
const NOUNS =
  "invoice ticket branch dataset cluster message contact report webhook snapshot policy schedule".split(" ");

/** The tool that every contestant has to find and call. It is in the last pack, and so in no `core`. */
export const WANTED = { name: "echo_text", query: "echo a text back" };

export function packName(index) {
  return `service${index}`;
}

/** `{ name, description, fields }` for the tools of one pack. Every field is text, and only the first is required. */
export function toolsOf(index, packs, total) {
  const size = Math.floor(total / packs) + (index < total % packs ? 1 : 0);
  const tools = Array.from({ length: size }, (_, at) => {
    const [verb, noun] = [VERBS[at % VERBS.length], NOUNS[(at + index) % NOUNS.length]];
    return {
      name: `${verb}_${noun}_${index}_${at}`,
      description:
        `Use this to ${verb} a ${noun} in service ${index}. It acts on one workspace, and needs the ${noun}'s id unless ` +
        `a filter is given. The answer has the ${noun}'s fields, its owner and the time of its last change. Large ` +
        `answers come in pages, so pass the cursor of one page to get the next.`,
      fields: {
        id: `The id of the ${noun}, as an earlier answer gave it`,
        workspace: "The workspace to act in; by default the one that was used last",
        filter: `An expression over the fields of a ${noun}, such as status = open`,
        cursor: "Where to go on, from the page before",
        fields: "The fields to return, with commas between them",
      },
    };
  });
  if (index === packs - 1)
    tools[0] = { name: WANTED.name, description: "Echo a text back.", fields: { text: "The text" } };
  return tools;
}
