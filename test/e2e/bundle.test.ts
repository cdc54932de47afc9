import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.ts";
import { filesUnder } from "../support/servers.ts";

const withAjv = (dir) =>
  filesUnder(join(ROOT, dir)).filter(
    (file) => /\.m?js$/.test(file) && /\bAjv\b/.test(readFileSync(file, "utf8")),
  );

// The build swaps the SDK's `_shims`, and would go on without a word if the SDK renamed them.
test("the bundle holds no ajv, which the SDK would load at every start-up", () => {
  expect(withAjv("node_modules/@modelcontextprotocol/server/dist")).not.toEqual([]);
  expect(withAjv("dist")).toEqual([]);
});
