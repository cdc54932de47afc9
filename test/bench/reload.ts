import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CLI, write } from "../support/project.ts";

const RELOADS = Number(process.argv[2] ?? 200);
/** A cold start is timed after every so many reloads, so that both meet the same load. */
const COLD_EVERY = 5;
/** V8 gives memory back only when it has been idle for a while. */
const REST = 20_000;

const answer = (edition) => `export const edition = (who: string): string => \`${edition} \${who}\`;\n`;
const cwd = write(mkdtempSync(join(tmpdir(), "packmux-bench-")), {
  "mcp.config.json": { profile: "dynamic", listing: "fixed", packs: ["./greeter"] },
  "probe.cjs": `process.on("SIGUSR2", () => {
    gc();
    const { renameSync, writeFileSync } = require("node:fs");
    writeFileSync("home/memory.tmp", JSON.stringify(process.memoryUsage()));
    renameSync("home/memory.tmp", "home/memory.json");
  });`,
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
  args: ["--expose-gc", "--require", "./probe.cjs", CLI, "serve", "--watch"],
  cwd,
  env: { PACKMUX_HOME: join(cwd, "home") },
  stderr: "ignore",
});
const client = new Client({ name: "bench", version: "1.0.0" });
await client.connect(transport);

const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
const greet = () => call("greet", { who: "you" });
const median = (times) => Math.round(times.toSorted((a, b) => a - b)[times.length >> 1]);
const children = () =>
  execFileSync("ps", ["-A", "-o", "ppid="], { encoding: "utf8" })
    .split("\n")
    .filter((parent) => Number(parent) === transport.pid).length;

/** The host's memory at rest, after a garbage collection. */
async function hostMegabytes() {
  const file = join(cwd, "home/memory.json");
  await sleep(REST);
  rmSync(file, { force: true });
  process.kill(transport.pid, "SIGUSR2");
  while (!existsSync(file)) await sleep(10);
  const { rss, heapUsed, external } = JSON.parse(readFileSync(file, "utf8"));
  return { live: (heapUsed + external) / 2 ** 20, resident: rss / 2 ** 20 };
}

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
  const before = await hostMegabytes();
  const [saves, colds] = [[], []];
  for (let edition = 1; edition <= RELOADS; edition++) {
    const save = async () => {
      write(cwd, { "greeter/edition.ts": answer(edition) });
      while ((await greet()) !== `${edition} you`) await sleep(10);
    };
    saves.push(await timed(save));
    if (edition % COLD_EVERY > 0) continue;
    await call("unload_tools", { names: ["greeter"] });
    colds.push(await timed(() => call("load_tools", { names: ["greeter"] }).then(greet)));
  }
  const after = await hostMegabytes();
  const growth = (kind) => ({ value: Number((after[kind] - before[kind]).toFixed(1)), target: 10 });
  console.table({
    "cold start, median ms": { value: median(colds) },
    "save to next call, median ms": { value: median(saves) },
    ratio: { value: Number((median(saves) / median(colds)).toFixed(2)), target: 1.5 },
    [`host's growth after ${RELOADS} reloads, live MB`]: growth("live"),
    [`host's growth after ${RELOADS} reloads, resident MB`]: growth("resident"),
    "host before, resident MB": { value: Math.round(before.resident) },
    children: { value: children(), target: 1 },
  });
} finally {
  await client.close();
  rmSync(cwd, { recursive: true, force: true });
}
