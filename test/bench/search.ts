import { commandLine, readSet, searchText, withCatalogue } from "./catalogues.ts";

const SETS = ["servers", "bfcl-live", "livemcp", "metatool"];
/** MRR counts a tool down to this rank. */
const DEPTH = 10;

const round = (value, digits = 1) => Number(value.toFixed(digits));

function summarize(results) {
  const mean = (score) => results.reduce((sum, { rank }) => sum + score(rank), 0) / results.length;
  const times = results.map(({ ms }) => ms).sort((a, b) => a - b);
  const percentile = (share) => round(times[Math.ceil(share * times.length) - 1]);
  return {
    queries: results.length,
    "hit@1 %": round(100 * mean((rank) => Number(rank === 1))),
    "hit@5 %": round(100 * mean((rank) => Number(rank <= 5))),
    MRR: round(
      mean((rank) => 1 / rank),
      3,
    ),
    "p50 ms": percentile(0.5),
    "p95 ms": percentile(0.95),
  };
}

async function ask(client, labels, { query, style, relevant }) {
  const start = performance.now();
  const text = await searchText(client, { query, limit: DEPTH });
  const ms = performance.now() - start;
  const at = JSON.parse(text).tools.findIndex((tool) => relevant.includes(labels.get(tool.name)));
  return { style, ms, rank: at < 0 ? Infinity : at + 1 };
}

const [dir, ...chosen] = commandLine(`npm run bench:search -- DIR [${[...SETS, "padded"].join(" | ")}]...`);
const rows = {};
for (const name of chosen.length > 0 ? chosen : SETS) {
  const { servers, queries } = readSet(dir, name);
  await withCatalogue(servers, async ({ labels, connect }) => {
    const client = await connect();
    const first = await ask(client, labels, queries[0]);
    const results = [];
    for (const query of queries) results.push(await ask(client, labels, query));

    rows[name] = { tools: labels.size, ...summarize(results), "first ms": round(first.ms, 0) };
    for (const style of new Set(queries.flatMap((query) => query.style ?? []))) {
      rows[`${name}: ${String(style)}`] = summarize(results.filter((result) => result.style === style));
    }
  });
}
console.table(rows);
