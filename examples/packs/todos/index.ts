import { definePack } from "packmux/pack";
import { z } from "zod";

const Found = z.object({ notes: z.array(z.string()) });

export default definePack({
  name: "todos",
  description: "List what is left to do",
  requires: { notes: "^1" },
  tools: (tool) => ({
    list_todos: tool({
      description: "List the notes that are marked TODO.",
      annotations: { readOnlyHint: true },
      async run(_args, { call }) {
        const { notes } = Found.parse(await call("notes/find_notes", { phrase: "TODO" }));
        return notes.join("\n") || "Nothing to do.";
      },
    }),
  }),
});
