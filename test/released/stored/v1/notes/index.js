import { definePack } from "packmux/pack";

const input = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };

export default definePack({
  name: "notes",
  description: "Keep and find notes",
  instructions: "Use when the user wants something remembered.",
  priority: 1,
  requires: { "packmux:files": "*" },
  env: ["NOTES_KEY"],
  config: { type: "object", properties: { write: { type: "boolean" } } },
  tools: {
    add_note: {
      title: "Add a note",
      description: "Save a note.",
      input,
      output: input,
      annotations: { readOnlyHint: false },
      keywords: ["memo"],
      examples: ["remember this"],
      needs: ["find_notes"],
      enabledBy: "write",
      run: ({ text }) => ({ text }),
    },
    find_notes: { description: "Find notes.", input, annotations: { readOnlyHint: true }, run: () => "none" },
  },
});
