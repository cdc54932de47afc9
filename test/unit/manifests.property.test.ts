import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ListToolsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseConfig } from "../../core/config/schema.ts";
import { ManifestCache, sameManifest } from "../../core/sources/manifest-cache.ts";
import { manifestFrom } from "../../core/sources/modules/indexed.ts";
import { readPackFile } from "../../core/sources/modules/pack-file.ts";
import { kernelOf, memoryPack, sessionOf } from "../support/kernel.ts";
import { project, write } from "../support/project.ts";

const RUNS = { seed: 1_500, numRuns: 1_000 };
const shape = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
const MANIFEST = {
  formatVersion: 1,
  host: ">=0.1.0",
  name: "notes",
  version: "1.0.0",
  description: "Keep notes",
  priority: 1,
  requires: { files: "^1" },
  files: { "index.js": "0" },
  tools: [
    { name: "add", description: "Add.", inputSchema: shape, outputSchema: shape, needs: ["find"] },
    {
      name: "find",
      inputSchema: { type: "object" },
      annotations: { readOnlyHint: true },
      icons: [{ src: "a" }],
    },
  ],
};
const CONFIG = {
  version: 1,
  profile: "dynamic",
  packs: ["./a", { from: "./b", name: "b", config: {}, timeout: "1s", prefix: false }],
  profiles: { audit: { extends: ["a"], include: "a, b", readOnly: true } },
  search: { mode: "hybrid", model: "m" },
  http: { tokens: { ci: { token: "0123456789abcdef0123", profile: "audit" } } },
  maxListedTools: 5,
  unloadIdle: "1m",
};

const pathsIn = (node) =>
  Object.entries(typeof node === "object" ? node : {}).flatMap(([key, member]) => [
    [key],
    ...pathsIn(member).map((path) => [key, ...path]),
  ]);

/** The document with one value replaced or left out. */
function damaged(document) {
  const value = fc.oneof(
    fc.constantFrom(undefined, null, "", "__proto__", [], [[]], {}, true, -1),
    fc.jsonValue({ maxDepth: 2 }),
  );
  return fc.tuple(fc.constantFrom(...pathsIn(document)), value).map(([path, wrong]) => {
    const copy = JSON.parse(JSON.stringify(document));
    path.slice(0, -1).reduce((node, key) => node[key], copy)[path.at(-1)] = wrong;
    return JSON.stringify(copy);
  });
}

test("a damaged mcp-pack.json is refused with its cause, or gives a list that a client accepts", () => {
  const dir = project();
  const listed = (text) => {
    const manifest = manifestFrom({
      description: "",
      ...readPackFile(write(dir, { "mcp-pack.json": text })),
    });
    return sessionOf(
      kernelOf([memoryPack("notes", { manifest }), memoryPack("files", { tools: [] })]),
      "full",
    ).listed();
  };
  expect(listed(JSON.stringify(MANIFEST))).toHaveLength(2);
  const property = fc.property(damaged(MANIFEST), (text) => {
    let tools = [];
    try {
      tools = listed(text).map((tool) => tool.definition());
    } catch (error) {
      if (!/mcp-pack\.json|it needs packmux/.test(error.message)) throw error;
    }
    expect(ListToolsResultSchema.safeParse({ tools }).error).toBeUndefined();
  });
  fc.assert(property, RUNS);
});

test("a damaged config is read, or refused by its name", () => {
  expect(parseConfig(CONFIG, "my.json").packs).toHaveLength(2);
  const property = fc.property(damaged(CONFIG), (text) => {
    try {
      parseConfig(JSON.parse(text), "my.json");
    } catch (error) {
      if (error.code !== "CONFIG_INVALID" || !error.message.startsWith("my.json: ")) throw error;
    }
  });
  fc.assert(property, RUNS);
});

test("a cache file that is cut short or has a wrong byte counts as missing", async () => {
  const dir = project();
  const cache = new ManifestCache(dir, console);
  const manifest = manifestFrom(MANIFEST);
  await cache.write("key", { manifest, note: {} });
  expect(sameManifest(cache.read("key").manifest, manifest)).toBe(true);

  const file = join(dir, readdirSync(dir)[0]);
  const whole = readFileSync(file);
  const property = fc.property(
    fc.nat(whole.length - 1),
    fc.option(fc.integer({ min: 1, max: 255 })),
    (at, bits) => {
      writeFileSync(file, bits ? whole.with(at, whole[at] ^ bits) : whole.subarray(0, at));
      expect(cache.read("key")).toBeUndefined();
    },
  );
  fc.assert(property, RUNS);
});
