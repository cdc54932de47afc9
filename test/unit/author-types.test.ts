import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.ts";

test("the author API infers arguments, config and state, and refuses wrong uses", () => {
  const args = [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", join(ROOT, "test/fixtures/types")];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect({ status, output: stdout + stderr }).toEqual({ status: 0, output: "" });
});
