import { definePack } from "packmux/pack";
import { z } from "zod";

export default definePack({
  name: "notes",
  version: "1.0.0",
  description: "Keep and find notes",
  env: ["NOTES_AUTHOR"],
  config: z.object({ max: z.number().default(100) }),
  setup({ onDispose, log }) {
    const notes: string[] = [];
    onDispose(() => log.debug(`Forgot ${notes.length} notes.`));
    return { notes };
  },
  tools: (tool) => ({
    add_note: tool({
      description: "Save a note.",
      input: z.object({ text: z.string() }),
      annotations: { destructiveHint: false },
      keywords: ["remember", "memo"],
      run({ text }, { state, config, env }) {
        if (state.notes.length >= config.max) throw new Error("The notebook is full.");
        const note = env.NOTES_AUTHOR ? `${text} (${env.NOTES_AUTHOR})` : text;
        return `Saved as note ${state.notes.push(note)}.`;
      },
    }),
    find_notes: tool({
      description: "Find the notes that contain a phrase.",
      input: z.object({ phrase: z.string() }),
      output: z.object({ notes: z.array(z.string()) }),
      annotations: { readOnlyHint: true },
      run: ({ phrase }, { state }) => ({ notes: state.notes.filter((note) => note.includes(phrase)) }),
    }),
  }),
});
