import { execFile, fork } from "node:child_process";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";
import { freePort } from "./ports.ts";
import { project, write } from "./project.ts";

/** Installed for the run, since as dev dependencies they would double every contributor's install. */
const TOOLS = ["verdaccio@6.8.0", "pnpm@10", "yarn@1", "old-npm@npm:npm@10"];

export const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd })).stdout;

/**
 * Starts Verdaccio on loopback, with no uplink, and makes it the only registry that this test file's processes know.
 * `pathWith` gives a PATH on which "pnpm" is pnpm 10, "yarn" is Yarn 1, or "npm" is npm 10.
 */
export async function startRegistry() {
  const tools = project({ "package.json": { private: true } });
  await run(
    tools,
    "npm",
    "install",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--no-bin-links",
    ...TOOLS,
  );

  const host = `127.0.0.1:${await freePort()}`;
  const url = `http://${host}/`;
  write(tools, {
    "verdaccio.json": {
      storage: "storage",
      listen: host,
      web: { enable: false },
      packages: { "**": { access: "$all", publish: "$all" } },
      auth: { htpasswd: { file: "htpasswd" } },
      log: { type: "stdout", level: "fatal" },
    },
  });
  const main = join(tools, "node_modules/verdaccio/bin/verdaccio");
  const server = fork(main, ["--config", join(tools, "verdaccio.json")], { execArgv: ["--no-warnings"] });
  await vi.waitFor(() => fetch(`${url}-/ping`), { timeout: 60_000, interval: 200 });

  for (const name of Object.keys(process.env))
    if (/^(npm_|yarn_|pnpm_|ci$)|_proxy$/i.test(name)) delete process.env[name];
  write(homedir(), {
    ".npmrc": `registry=${url}\n//${host}/:_authToken=test\nupdate-notifier=false\n`,
    ".yarnrc": `registry "${url}"\ndisable-self-update-check true\n`,
  });
  process.env.npm_config_registry = url;
  return { stop: () => void server.kill(), pathWith: (name) => pathWith(tools, name) };
}

function pathWith(tools, name) {
  const main = { pnpm: "pnpm/bin/pnpm.cjs", yarn: "yarn/bin/yarn.js", npm: "old-npm/bin/npm-cli.js" }[name];
  const bin = project();
  writeFileSync(join(bin, name), `#!/bin/sh\nexec node "${join(tools, "node_modules", main)}" "$@"\n`, {
    mode: 0o755,
  });
  return bin + delimiter + process.env.PATH;
}
