import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { connect, packmux } from "../support/client.ts";
import { project, ROOT } from "../support/project.ts";

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
const install = (cwd, ...specs) => run(cwd, "npm", "install", "--no-audit", "--no-fund", ...specs);

/** The executable of a copy that has only the published files, and so cannot build itself. */
function installedCli() {
  const copy = project();
  const { files } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const name of ["package.json", ...files])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  const host = project({ "package.json": { private: true } });
  install(host, "--install-links", copy);
  return join(host, "node_modules/packmux/dist/cli.js");
}

test("a new pack installs, passes, packs and runs elsewhere", { timeout: 600_000 }, async () => {
  const cli = installedCli();
  const pack = project();
  const app = project({ "package.json": { private: true }, "mcp.config.json": { packs: ["wordy"] } });
  run(pack, process.execPath, cli, "new", "wordy");
  const dir = join(pack, "wordy");
  install(dir);
  expect(run(dir, "npm", "test", "--", "--reporter=json")).toContain('"numPassedTests":1');
  expect(run(dir, "npm", "run", "--silent", "check")).toBe("");
  run(dir, "npm", "pack", "--pack-destination", app);
  rmSync(pack, { recursive: true });

  install(app, "./wordy-0.1.0.tgz");
  expect(readdirSync(join(app, "node_modules"))).not.toContain("packmux");
  expect(new Set(readdirSync(join(app, "node_modules/wordy")))).toEqual(
    new Set(["README.md", "index.ts", "mcp-pack.json", "package.json"]),
  );
  const server = await connect(app, { cli });
  expect(await server.json("count_words", { text: "a b c" })).toEqual({ words: 3, minutes: 1 });
});

test("a new pack can be added from git, at the version that npm gave it", { timeout: 600_000 }, async () => {
  const [dir, app] = [join(project(), "wordy"), project()];
  const cli = installedCli();
  run(app, process.execPath, cli, "new", dir);
  run(dir, process.execPath, cli, "build");
  run(dir, "npm", "version", "minor", "--no-git-tag-version");
  for (const step of ["init -q", "add .", "commit -qm pack"])
    run(dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...step.split(" "));

  const { stdout, stderr } = await packmux(app, ["add", `git+${pathToFileURL(dir).href}`]);
  expect(stdout + stderr).toContain("wordy 0.2.0 (1 tool");
  expect((await packmux(app, ["call", "count_words", '{"text":"a b"}'])).stdout).toContain('"words":2');
});
