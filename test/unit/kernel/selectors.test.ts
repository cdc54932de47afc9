import { expect, test } from "vitest";
import { Catalog } from "../../../core/kernel/catalog.ts";
import { select } from "../../../core/kernel/selectors.ts";
import { memoryPack } from "../../support/kernel.ts";

const catalog = new Catalog([
  memoryPack("files", { tools: ["read", "write", "git"] }),
  memoryPack("git", { tools: ["log"] }),
  memoryPack("hub", { prefix: "gh", tools: ["read", "repos/get.one"] }),
]);

test.each([
  ["*", "files/read files/write files/git git/log hub/read hub/repos/get.one"],
  ["git", "git/log"],
  [" GIT ", "git/log"],
  ["git/", "git/log"],
  ["files/git", "files/git"],
  ["Files / Read", "files/read"],
  ["files/w*", "files/write"],
  ["files/rea?", "files/read"],
  ["files/{read,write}", "files/read files/write"],
  ["{git,hub}/*", "git/log hub/read hub/repos/get.one"],
  ["*/read", "files/read hub/read"],
  ["read", "files/read hub/read"],
  ["gh__read", "hub/read"],
  ["hub/repos/get.one", "hub/repos/get.one"],
  ["hub/*one", "hub/repos/get.one"],
  ["rea", ""],
  ["!git", ""],
  ["files/(read", ""],
  ["", ""],
])("%j selects %j", (selector, ids) => {
  const selected = catalog.tools.filter(select([selector], catalog).hasTool);
  expect(selected.map(({ id }) => id).join(" ")).toBe(ids);
});

test("a pack is named wholly or in part", () => {
  const { hasAllOf, mentions } = select(["files/read", "git/*"], catalog);
  expect(catalog.packs.map(hasAllOf)).toEqual([false, true, false]);
  expect(catalog.packs.map(mentions)).toEqual([true, true, false]);
});

test("a selector past the limits is refused", () => {
  for (const selector of ["x".repeat(257), "{a,b}".repeat(7), "{,}".repeat(80)])
    expect(() => select([selector], catalog)).toThrow("has over 256 characters or 100 alternatives");
});

test.for(["(a+)+b*", `${"*a".repeat(30)}*b`, `${"*?".repeat(24)}b`])(
  "%s, which would stall a plain regular expression, gets an answer",
  (selector) => {
    const long = new Catalog([memoryPack("long", { tools: ["a".repeat(200)] })]);
    expect(long.tools.filter(select([selector], long).hasTool)).toEqual([]);
  },
);
