import { expect, test } from "vitest";
import { nearest } from "../../core/common/nearest.ts";

test("swapped letters are near even in a short name, and other letters are not", () => {
  expect(nearest("gti", ["files", "git"])).toEqual(["git"]);
  expect(nearest("gxy", ["files", "git"])).toEqual([]);
});
