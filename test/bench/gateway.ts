import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { CLI, ROOT, write } from "../support/project.ts";
import { commandLine, readSet, seenTokens } from "./catalogues.ts";

const TARGET = { children: 0, megabytes: 90, tokens: 800 };

const [dir] = commandLine("npm run bench:gateway -- DIR");
const { servers } = readSet(dir, "servers");
const cwd = mkdtempSync(join(tmpdir(), "packmux-bench-"));
const env = { PATH: process.env.PATH, PACKMUX_HOME: join(cwd, "home") };

// Each server is stood in for by one that gives its captured list. A warm start runs none of them.
const replay = join(ROOT, "test/fixtures/servers/faulty.js");
const entries = servers.map(({ name }) => [
  name,
  { command: process.execPath, args: [replay, `${name}.json`] },
]);
write(cwd, Object.fromEntries(servers.map((server) => [`${server.name}.json`, server])));
write(cwd, { "mcp.config.json": { mcpServers: Object.fromEntries(entries) } });

const client = new Client({ name: "bench", version: "1.0.0" });
try {
  execFileSync(process.execPath, [CLI, "index"], { cwd, env, stdio: "inherit" });
  const transport = new StdioClientTransport({ command: process.execPath, args: [CLI], cwd, env });
  await client.connect(transport);
  const tokens = seenTokens((await client.listTools()).tools) + countTokens(client.getInstructions());
  const processes = execFileSync("ps", ["-Ao", "pid=,ppid=,rss="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  const measured = {
    children: processes.filter(([, parent]) => parent === transport.pid).length,
    megabytes: Math.round(processes.find(([pid]) => pid === transport.pid)[2] / 1024),
    tokens,
  };
  const rows = Object.entries(TARGET).map(([name, target]) => [
    name,
    { measured: measured[name], target, met: measured[name] <= target },
  ]);
  console.table(Object.fromEntries(rows));
} finally {
  await client.close();
  rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
}
