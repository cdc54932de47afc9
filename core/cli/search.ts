import { fault } from "../kernel/errors.ts";
import { search } from "../protocol/meta-tools/search.ts";
import { firstSentence } from "../system/text.ts";
import { print, printJson, printTable } from "./output.ts";
import { type CommonFlags, withRuntime } from "./runtime.ts";

interface Flags extends CommonFlags {
  pack?: string;
  limit?: string;
}

export async function run(words: string[], flags: Flags): Promise<void> {
  const limit = flags.limit === undefined ? undefined : Number(flags.limit);
  if (limit !== undefined && (!Number.isInteger(limit) || limit < 1))
    throw fault("USAGE", `--limit needs a whole number above zero, not "${flags.limit}".`);

  return withRuntime(flags, async (runtime) => {
    const answer = await search(runtime.converse(), { query: words.join(" "), pack: flags.pack, limit });
    if (flags.json) return printJson(answer);
    printTable(
      answer.tools.map(({ name, pack, description }) => [name, pack, firstSentence(description, 90)]),
    );
    if (answer.tools.length === 0)
      print(`No tool fits. The packs are: ${answer.packs?.map(({ name }) => name).join(", ")}.`);
    if (answer.notSearched) runtime.log.warn(`Not searched: ${answer.notSearched.join(", ")}.`);
  });
}
