import { expect, test } from "vitest";
import { Catalog } from "../../../core/kernel/catalog.ts";
import { fault } from "../../../core/kernel/errors.ts";
import { memoryPack } from "../../support/kernel.ts";

const resolveFirst = (...packs) => new Catalog(packs).resolve(packs[0]);
const needing = (name, ...wanted) =>
  memoryPack(name, { requires: Object.fromEntries(wanted.map((other) => [other, "*"])) });

test.each([
  ["^1", "1.9.0", true],
  ["^1", "2.0.0", false],
  ["^1", "2.0.0-beta.1", false],
  ["^1", "1.1.0-beta.1", true],
  ["^0.1", "0.2.0", false],
  ["~1.2", "1.3.0", false],
  [">=1 <2 || 3.x", "3.1.0", true],
  ["*", "0.0.0", true],
])("the range %s and version %s fit: %s", (range, version, fits) => {
  const { problem } = resolveFirst(
    memoryPack("app", { requires: { lib: range } }),
    memoryPack("lib", { version }),
  );
  expect(problem?.code).toBe(fits ? undefined : "DEPENDENCY_CONFLICT");
});

test("a conflict gives both versions, and spares the packs that agree", () => {
  const catalog = new Catalog([
    memoryPack("old", { requires: { lib: "^1" } }),
    memoryPack("new", { requires: { lib: "^2" } }),
    memoryPack("lib", { version: "2.3.0" }),
  ]);
  expect(catalog.packs.map((pack) => catalog.resolve(pack).problem?.message)).toEqual([
    'Pack "old" requires "lib" ^1, but version 2.3.0 is in use.',
    undefined,
    undefined,
  ]);
});

test("a missing or broken pack is named by everything above it", () => {
  expect(resolveFirst(needing("app", "lib"), needing("lib", "gone")).problem).toMatchObject({
    code: "DEPENDENCY_FAILED",
    message: expect.stringMatching(/"app".*"lib" requires "gone" \*, which is neither/),
  });
  const broken = memoryPack("lib", { version: "0.0.0", problem: fault("PACK_INVALID", "lib", "a typo") });
  expect(resolveFirst(memoryPack("app", { requires: { lib: "^1" } }), broken).problem.message).toMatch(
    /a typo$/,
  );
});

test("a cycle is spelled out, whichever pack is resolved first", () => {
  expect(resolveFirst(needing("a", "a")).problem.message).toContain(": a -> a.");
  const packs = [needing("app", "a"), needing("a", "b"), needing("b", "c"), needing("c", "a")];
  for (const first of packs) {
    const catalog = new Catalog(packs);
    catalog.resolve(first);
    for (const pack of packs)
      expect(catalog.resolve(pack).problem.message).toMatch(
        /: (a -> b -> c -> a|b -> c -> a -> b|c -> a -> b -> c)\.$/,
      );
  }
});

test("a diamond is no cycle, and shares its base", () => {
  const top = resolveFirst(
    needing("top", "l", "r"),
    needing("l", "base"),
    needing("r", "base"),
    needing("base"),
  );
  expect(top.problem).toBeUndefined();
  expect(top.dependencies[0].dependencies[0]).toBe(top.dependencies[1].dependencies[0]);
});

test("a requirement finds a pack by its origin or its former name, but a hidden one by origin alone", () => {
  const hidden = memoryPack("git", { origin: "packmux:git", hidden: true });
  const renamed = { ...memoryPack("git"), name: "vcs" };
  expect(resolveFirst(needing("app", "packmux:git"), memoryPack("git"), hidden).dependencies[0].pack).toBe(
    hidden,
  );
  expect(resolveFirst(needing("app", "git"), renamed).dependencies[0].pack).toBe(renamed);
  expect(resolveFirst(needing("app", "git"), hidden).problem.code).toBe("DEPENDENCY_MISSING");
});

test("a key changes with what lies beneath the pack, and with nothing else", () => {
  const keyWith = (lib, other) =>
    resolveFirst(
      needing("app", "lib"),
      memoryPack("lib", { revision: lib }),
      memoryPack("other", { revision: other }),
    ).key;
  expect(keyWith("1", "2")).toBe(keyWith("1", "1"));
  expect(keyWith("2", "1")).not.toBe(keyWith("1", "1"));
});
