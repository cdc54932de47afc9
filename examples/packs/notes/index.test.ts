import { testPack } from "packmux/testing";
import { expect, onTestFinished, test } from "vitest";
import notes from "./index.ts";

test("notes are signed, found and limited", async () => {
  const pack = await testPack(notes, { config: { max: 1 }, env: { NOTES_AUTHOR: "me" } });
  onTestFinished(pack.close);

  await pack.call("add_note", { text: "Buy tea" });
  expect(await pack.call("find_notes", { phrase: "tea" })).toEqual({ notes: ["Buy tea (me)"] });
  await expect(pack.call("add_note", { text: "Buy milk" })).rejects.toThrow("The notebook is full.");
});
