import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI, ROOT, write } from "../support/project.ts";

const [SESSIONS, STEPS, PACKS, ROUNDS, CALLS, AT_ONCE] = [500, 20, 20, 7, 3_000, 16];
const EXPIRY = 20_000;
const TARGET = { kilobytes: 200, ratio: 0.9 };

/** Lets the benchmark ask a server for its memory after a collection. */
const PROBE = `process.on("message", () => (gc(), gc(), process.send(process.memoryUsage())));`;
const packSource = (n) => `import { definePack } from "packmux/pack";
  import { z } from "zod";
  export default definePack({ name: "p${n}", version: "1.0.0", description: "Pack ${n}",
    tools: { echo_${n}: { description: "Echo.", input: z.object({ text: z.string() }), run: ({ text }) => text } } });`;

const cwd = write(mkdtempSync(join(tmpdir(), "packmux-bench-")), {
  "mcp.config.json": { profile: "dynamic", packs: ["./packs/*"], http: { sessionTimeout: EXPIRY } },
  "probe.cjs": PROBE,
  ...Object.fromEntries(Array.from({ length: PACKS }, (_, n) => [`packs/p${n}/index.js`, packSource(n)])),
});
const children = [];
const agent = new Agent({ keepAlive: true, maxFreeSockets: SESSIONS, timeout: 4_000 });

async function start(...args) {
  const env = { PATH: process.env.PATH, PACKMUX_HOME: join(cwd, "home") };
  const child = spawn(process.execPath, ["--expose-gc", "-r", "./probe.cjs", ...args], {
    cwd,
    env,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  children.push(child);
  const url = await new Promise((resolve, reject) => {
    child.once("exit", () => reject(new Error(`${args[0]} did not start. Run "npm run build" first.`)));
    const read = (chunk) =>
      /listening on (http[^"\s]+)/.test(chunk) && resolve(/listening on (http[^"\s]+)/.exec(chunk)[1]);
    child.stderr.on("data", read);
  });
  const memory = async () => (child.send("memory"), (await once(child, "message"))[0]);
  return { url, memory };
}

/** A bare client, since an SDK client costs more than the server that it would measure. */
async function openSession(url) {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  let lastId = 0;
  const exchange = async (method, params, id) => {
    const [response] = await once(
      request(url, { method: "POST", headers, agent }).end(
        JSON.stringify({ jsonrpc: "2.0", id, method, params }),
      ),
      "response",
    );
    assert.ok(response.statusCode < 300, `${method} got ${response.statusCode}.`);
    headers["mcp-session-id"] ??= response.headers["mcp-session-id"];
    return [...(await readAll(response)).matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data));
  };
  const ask = async (method, params) => (await exchange(method, params, ++lastId)).at(-1).result;
  await ask("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  await exchange("notifications/initialized");
  const call = async (name, args) => (await ask("tools/call", { name, arguments: args })).content[0].text;
  const listen = async () => {
    const [stream] = await once(request(url, { headers, agent: false }).end(), "response");
    assert.equal(stream.statusCode, 200);
    return stream.resume();
  };
  return { ask, call, listen };
}

/** Loads, calls and unloads at random, and checks every answer and every list against what this session did. */
async function wander({ ask, call }, label) {
  const loaded = new Set();
  for (let step = 0; step < STEPS; step++) {
    const [n, choice] = [Math.floor(Math.random() * PACKS), Math.random()];
    const text = `${label}.${step}`;
    if (choice < 0.4) assert.equal(await call(`echo_${n}`, { text }), text);
    else {
      await call(choice < 0.75 ? "load_tools" : "unload_tools", { names: [`p${n}`] });
      loaded[choice < 0.75 ? "add" : "delete"](`echo_${n}`);
      assert.deepEqual(
        (await ask("tools/list")).tools.slice(5).map(({ name }) => name),
        [...loaded],
      );
    }
  }
}

async function callsPerSecond(url) {
  const sessions = await Promise.all(Array.from({ length: AT_ONCE }, () => openSession(url)));
  const started = performance.now();
  let left = CALLS;
  await Promise.all(
    sessions.map(async ({ call }) => {
      while (left-- > 0) assert.equal(await call("echo_0", { text: "hello" }), "hello");
    }),
  );
  return CALLS / ((performance.now() - started) / 1000);
}

async function measureSessions() {
  const { url, memory } = await start(CLI, "serve", "--http", "0");
  const first = await openSession(url);
  for (let n = 0; n < PACKS; n++) await first.call("load_tools", { names: [`p${n}`] });
  const sessionCount = async () =>
    Number(/^packmux_sessions (\d+)$/m.exec(await (await fetch(new URL("/metrics", url))).text())[1]);
  assert.equal(await sessionCount(), 1);
  const before = await memory();
  const sessions = await Promise.all(Array.from({ length: SESSIONS }, () => openSession(url)));
  const streams = await Promise.all(sessions.map(({ listen }) => listen()));
  await Promise.all(sessions.map(wander));
  assert.ok((await sessionCount()) >= SESSIONS);
  const during = await memory();
  for (const stream of streams) stream.destroy();
  for (const deadline = performance.now() + 4 * EXPIRY; (await sessionCount()) > 0; await sleep(1_000))
    assert.ok(performance.now() < deadline, "The sessions did not expire.");
  const after = await memory();
  const each = (usage, kind) => Math.round((usage[kind] - before[kind]) / SESSIONS / 1000);
  const row = (kind) => ({
    open: each(during, kind),
    expired: each(after, kind),
    target: TARGET.kilobytes,
    met: each(during, kind) < TARGET.kilobytes,
  });
  console.log(`${SESSIONS} sessions took ${STEPS} random steps each, with no wrong answer or list.`);
  console.table({ "heap, kB a session": row("heapUsed"), "resident, kB a session": row("rss") });
}

async function measureCalls() {
  const [ours, plain] = [
    await start(CLI, "serve", "--http", "0"),
    await start(join(ROOT, "test/fixtures/servers/plain-http.js")),
  ];
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++)
    rounds.push([await callsPerSecond(ours.url), await callsPerSecond(plain.url)]);
  const spread = (pick, digits) => {
    const sorted = rounds
      .slice(1)
      .map(pick)
      .sort((a, b) => a - b)
      .map((value) => Number(value.toFixed(digits)));
    return { median: sorted[ROUNDS >> 1], least: sorted[0], most: sorted.at(-1) };
  };
  const ratio = spread(([a, b]) => a / b, 2);
  console.table({
    "packmux, calls/s": spread(([a]) => a, 0),
    "plain SDK, calls/s": spread(([, b]) => b, 0),
    ratio: { ...ratio, target: TARGET.ratio, met: ratio.median >= TARGET.ratio },
  });
}

try {
  await measureSessions();
  await measureCalls();
} finally {
  agent.destroy();
  await Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
  rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
}
