import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { project, ROOT } from "./project.ts";

/** A project that has installed the built package, both SDK lines and zod. */
export function authorProject(files = {}) {
  const dir = project({ "package.json": { type: "module" }, ...files });
  const link = (target, name) => symlinkSync(target, join(dir, "node_modules", name), "junction");
  mkdirSync(join(dir, "node_modules"));
  link(ROOT, "packmux");
  for (const name of ["@modelcontextprotocol", "@types", "zod"]) link(join(ROOT, "node_modules", name), name);
  return dir;
}

/** Runs Node to its end, and stops a process that would stay alive. */
export function node(cwd, ...args) {
  return spawnSync(process.execPath, args, { cwd, encoding: "utf8", timeout: 40_000, killSignal: "SIGKILL" });
}

/** Compiles a project's TypeScript into its dist/, against the published types. Gives the compiler's complaints. */
export function compile(dir, ...files) {
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const flags = "--strict --module nodenext --target es2023 --types node --skipLibCheck --outDir dist";
  const { status, stdout, stderr } = node(dir, tsc, ...flags.split(" "), ...files);
  return status === 0 ? "" : `tsc failed: ${stdout}${stderr}`;
}
