import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { seenTokens } from "./catalogues.ts";
import { launch } from "./peers/bare-client.ts";
import { WANTED } from "./peers/catalogue.js";
import { chartOf } from "./peers/chart.ts";
import { OURS, peersIn } from "./peers/contestants.ts";

const PACKS_FOR = { 110: 5, 1000: 30, 10000: 300 };
/** This many calls warm the code and as many are timed. The time limit is for peers that would take minutes. */
const CALLS = { count: 2_000, ms: 5_000 };
const IDLE_AFTER = 1_500;

const { values: flags } = parseArgs({
  options: {
    peers: { type: "string" },
    sizes: { type: "string", default: Object.keys(PACKS_FOR).join() },
    rounds: { type: "string", default: "7" },
    chart: { type: "string" },
  },
});
if (
  flags.peers &&
  Object.values(networkInterfaces())
    .flat()
    .some(({ internal }) => !internal)
)
  throw new Error(
    "mcp-hub listens on every interface, so the peers run only where there is just loopback. See docs/benchmarks.md.",
  );

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function firstList(client, { listsAtLeast = 1 }) {
  const { instructions = "" } = await client.greet();
  for (const deadline = performance.now() + 60_000; performance.now() < deadline; await sleep(20)) {
    const { tools } = await client.request("tools/list");
    if (tools.length >= listsAtLeast) return { tools, instructions };
  }
  throw new Error("its list stayed short");
}

async function timeCalls(call) {
  const times = [];
  for (const end = performance.now() + CALLS.ms; times.length < CALLS.count && performance.now() < end;) {
    const started = performance.now();
    await call();
    times.push(performance.now() - started);
  }
  return median(times);
}

async function withClient({ server, place }, use) {
  const client = launch(server, place);
  return use(client).finally(() => client.close());
}

/** One start that goes straight to a result, and one that stays idle. */
async function measure(entry) {
  const { find, call, repeat = call } = entry.contestant;
  const started = performance.now();
  const busy = await withClient(entry, async (client) => {
    const text = async ([name, args]) =>
      (await client.request("tools/call", { name, arguments: args })).content
        .map((block) => block.text)
        .join();
    const start = await firstList(client, entry.server);
    const list = performance.now() - started;
    const answers = [];
    for (const step of find) answers.push(await text(step));
    assert.match(await text(call({ text: "hello" })), /hello/);
    const result = performance.now() - started;
    assert.ok(find.length === 0 || answers[0].includes(WANTED.name), "its search missed the tool");
    const again = () => text(repeat({ text: "hello" }));
    await timeCalls(again);
    return { start, answers, list, result, call: await timeCalls(again) };
  });
  const memory = await withClient(entry, async (client) => {
    await firstList(client, entry.server);
    await sleep(IDLE_AFTER);
    return client.megabytes();
  });
  entry.tokens ??= seenTokens(busy.start.tools) + countTokens(busy.start.instructions);
  entry.toReach = entry.tokens + countTokens(busy.answers.join(""));
  return { list: busy.list, result: busy.result, call: busy.call, memory };
}

function rowOf({ runs, tokens, toReach, failure }) {
  if (failure) return { tokens: failure };
  const spread = (key, digits = 0) => {
    const values = runs.map((run) => run[key]);
    const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((value) =>
      value.toFixed(digits),
    );
    return `${middle} (${least}-${most})`;
  };
  return {
    tokens,
    "to reach one": toReach,
    "first list, ms": spread("list"),
    "first result, ms": spread("result"),
    "idle MB": spread("memory"),
    "call, ms": spread("call", 3),
  };
}

/** Each ratio is the median of the rounds' own ratios. */
function targets(entries) {
  const [plain, packs, typescript, gateway] = entries.filter(({ total }) => total === 110);
  const large = entries.find(({ total, contestant }) => total === 10_000 && contestant === packs?.contestant);
  const ratio = (key, a, b) =>
    a && b ? median(a.runs.map((run, at) => run[key] / b.runs[at][key])) : undefined;
  const rows = [
    ["first list, JSON config", ratio("list", packs, plain), 0.6],
    ["first list, TypeScript config", ratio("list", typescript, plain), 0.75],
    ["first list, 10,000 tools against 110", ratio("list", large, packs), 1.3],
    ["call to an inline pack", ratio("call", packs, plain), 1.25],
    ["call through the gateway", ratio("call", gateway, plain), 2.4],
    ["idle memory", ratio("memory", packs, plain), 1],
    ["tokens at start, 10,000 tools", large?.tokens, 1_000],
  ].filter(([, measured]) => measured !== undefined);
  return Object.fromEntries(
    rows.map(([name, measured, target]) => [
      name,
      { measured: Number(Number(measured).toFixed(2)), target, met: measured <= target },
    ]),
  );
}

const root = mkdtempSync(join(tmpdir(), "packmux-bench-"));
try {
  const sizes = flags.sizes.split(",").map(Number);
  const entries = sizes.flatMap((total) =>
    [...OURS, ...(flags.peers ? peersIn(flags.peers) : [])].map((contestant) => {
      const cwd = mkdtempSync(join(root, "contestant-"));
      const place = { cwd, env: { PATH: process.env.PATH, HOME: cwd, PACKMUX_HOME: join(cwd, "home") } };
      return {
        contestant,
        total,
        place,
        runs: [],
        server: contestant.prepare(cwd, { total, packs: PACKS_FOR[total] }, place.env),
      };
    }),
  );
  // The first round warms every cache, and does not count.
  for (let round = 0; round <= Number(flags.rounds); round++) {
    for (const entry of entries.filter(({ failure }) => !failure)) {
      const run = await measure(entry).catch((error) => {
        if (OURS.includes(entry.contestant)) throw error;
        if (round > 0) entry.failure = error.message;
      });
      if (round > 0) entry.runs.push(run);
    }
  }
  for (const size of sizes) {
    console.log(`${size} tools: median (least-most) of ${flags.rounds} rounds`);
    console.table(
      Object.fromEntries(
        entries.filter(({ total }) => total === size).map((entry) => [entry.contestant.name, rowOf(entry)]),
      ),
    );
  }
  console.table(targets(entries));
  if (flags.chart)
    writeFileSync(
      flags.chart,
      chartOf(
        entries.filter(({ total, failure }) => total === 1_000 && !failure),
        median,
      ),
    );
} finally {
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
}
