import { testPack } from "packmux/testing";
import { expect, onTestFinished, test } from "vitest";
import pack from "./index.ts";

test("count_words counts words, and needs a text", async () => {
  const { call, close } = await testPack(pack, { config: { wordsPerMinute: 2 } });
  onTestFinished(close);

  expect(await call("count_words", { text: "One, two - three!" })).toEqual({ words: 3, minutes: 2 });
  await expect(call("count_words", {})).rejects.toThrow(/text/);
});
