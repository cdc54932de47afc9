import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";

const LAYERS = {
  "core/pack": { allowed: ["./content.ts"], refused: ["zod", "node:path", "../kernel/errors.ts"] },
  "core/common": { allowed: ["../pack/content.ts"], refused: ["../kernel/errors.ts", "node:fs"] },
  "core/kernel": {
    allowed: ["./errors.ts", "../pack/content.ts", "../common/glob.ts", "node:crypto"],
    refused: [
      "node:fs",
      "node:fs/promises",
      "@modelcontextprotocol/server",
      "../config/load.ts",
      "../host.ts",
    ],
  },
  "core/protocol": {
    allowed: ["../kernel/session.ts"],
    refused: ["../host.ts", "../index.ts", "../cli/output.ts"],
  },
  "core/sources/modules": {
    allowed: ["../../runners/inline.ts"],
    refused: ["../../host.ts", "../../index.ts", "../../../packs/git/index.ts"],
  },
  core: { allowed: ["./kernel/kernel.ts"], refused: ["./cli/output.ts", "../packs/git/index.ts"] },
  "core/cli": { allowed: ["../host.ts"], refused: ["../../packs/git/index.ts"] },
  "packs/git": {
    allowed: ["packmux/pack", "zod", "./run.ts"],
    refused: ["packmux", "../files/read.ts", "../../core/pack/index.ts"],
  },
};

const FORMS = {
  static: (from) => `export { a } from "${from}";`,
  type: (from) => `import type { A } from "${from}";\nexport type B = A;`,
  dynamic: (from) => `export const a = import("${from}");`,
};

test("the linter refuses each import that runs against the layers, and no other", () => {
  const files = { ".oxlintrc.json": readFileSync(join(ROOT, ".oxlintrc.json")) };
  const wrong = [];
  for (const [dir, { allowed, refused }] of Object.entries(LAYERS)) {
    for (const from of [...allowed, ...refused]) {
      for (const [form, code] of Object.entries(FORMS)) {
        const file = `${dir}/${form}-${from.replaceAll(/\W/g, "_")}.ts`;
        files[file] = code(from);
        if (refused.includes(from)) wrong.push(file);
      }
    }
  }
  const args = [join(ROOT, "node_modules/oxlint/bin/oxlint"), "--format", "json"];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd: project(files), encoding: "utf8" });
  const flagged = JSON.parse(stdout)
    .diagnostics.filter(({ code }) => code.includes("no-restricted-imports"))
    .map(({ filename }) => filename.replaceAll("\\", "/"));
  expect(new Set(flagged)).toEqual(new Set(wrong));
  expect(status).toBe(1);
});
