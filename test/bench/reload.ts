import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CLI, write } from "../support/project.ts";

const RELOADS = Number(process.argv[2] ?? 200);
/** A cold start is timed after every so many reloads, so that both meet the same load. */
const COLD_EVERY = 10;

const answer = (edition) => `export const edition = (who: string): string => \`${edition} \${who}\`;\n`;
const cwd = write(mkdtempSync(join(tmpdir(), "packmux-bench-")), {
  "mcp.config.json": { profile: "dynamic", listing: "fixed", packs: ["./greeter"] },
  "greeter/edition.ts": answer(0),
  "greeter/index.ts": `import { definePack } from "packmux/pack";
    import { z } from "zod";
    import { edition } from "./edition.ts";
    export default definePack({
      description: "Greets",
      tools: (tool) => ({
        greet: tool({ description: "Greet.", input: z.object({ who: z.string() }), run: ({ who }) => edition(who) }),
      }),
    });`,
});
const transport = new StdioClientTransport({
  command: process.execPath,
  args: [CLI, "serve", "--watch"],
  cwd,
  env: { PACKMUX_HOME: join(cwd, "home") },
  stderr: "ignore",
});
const client = new Client({ name: "bench", version: "1.0.0" });
await client.connect(transport);

const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
const greet = () => call("greet", { who: "you" });
const median = (times) => Math.round(times.toSorted((a, b) => a - b)[times.length >> 1]);
const ps = (columns) =>
  execFileSync("ps", ["-A", "-o", columns], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
const hostMegabytes = () => ps("pid=,rss=").find(([pid]) => pid === transport.pid)[1] / 1024;

async function timed(work) {
  // A person does not save again while the last reload is still tidying up.
  await sleep(400);
  const start = performance.now();
  await work();
  return performance.now() - start;
}

try {
  await call("load_tools", { names: ["greeter"] });
  await greet();
  const before = hostMegabytes();
  const [saves, colds] = [[], []];
  for (let edition = 1; edition <= RELOADS; edition++) {
    const save = async () => {
      write(cwd, { "greeter/edition.ts": answer(edition) });
      while ((await greet()) !== `${edition} you`) await sleep(20);
    };
    saves.push(await timed(save));
    if (edition % COLD_EVERY > 0) continue;
    await call("unload_tools", { names: ["greeter"] });
    colds.push(await timed(() => call("load_tools", { names: ["greeter"] }).then(greet)));
  }
  await sleep(1000);
  console.table({
    "cold start, median ms": { value: median(colds) },
    "save to next call, median ms": { value: median(saves) },
    ratio: { value: Number((median(saves) / median(colds)).toFixed(2)), target: 1.5 },
    [`host's growth after ${RELOADS} reloads, MB`]: {
      value: Number((hostMegabytes() - before).toFixed(1)),
      target: 10,
    },
    children: { value: ps("ppid=").filter(([parent]) => parent === transport.pid).length, target: 1 },
  });
} finally {
  await client.close();
  rmSync(cwd, { recursive: true, force: true });
}
