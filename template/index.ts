import { definePack } from "packmux/pack";
import { z } from "zod";

// The pack's name, version and description come from package.json.
export default definePack({
  config: z.object({ wordsPerMinute: z.number().positive().default(200) }),
  tools: (tool) => ({
    count_words: tool({
      description: "Count the words of a text, and estimate the minutes that it takes to read.",
      input: z.object({ text: z.string().describe("The text to measure") }),
      annotations: { readOnlyHint: true },
      run({ text }, { config }) {
        const segments = new Intl.Segmenter(undefined, { granularity: "word" }).segment(text);
        let words = 0;
        for (const { isWordLike } of segments) if (isWordLike) words++;
        return { words, minutes: Math.ceil(words / config.wordsPerMinute) };
      },
    }),
  }),
});
