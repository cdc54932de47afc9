// The real model and runtime, which this suite downloads.
import { execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { connect, packmux } from "../support/client.ts";
import { namesOf, searchProject } from "../support/search.ts";

/** Requests in other words than the descriptions'. Model-labelled. */
const REQUESTS = {
  "is my laptop running out of space": "disk_usage",
  "will I need an umbrella tomorrow": "forecast",
  "how do you say thank you in Japanese": "translate",
  "how many yen is 50 dollars": "exchange_rate",
  "quickest way to drive to the airport": "directions",
  "set up lunch with Sam on Friday": "create_event",
};

const MODEL = join(process.env.PACKMUX_HOME, "cache/models/Xenova/all-MiniLM-L6-v2");
const cwd = searchProject();
const byKeyword = {};

const search = async (folder, ...args) =>
  JSON.parse((await packmux(folder, ["search", ...args, "--json"])).stdout);
const modeOf = async (session) => (await session.json("search_tools", { query: "weather" })).mode;

function modelProcesses({ pid }) {
  const table = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" });
  const rows = table.split("\n").map((row) => row.trim().split(/\s+/));
  return rows
    .filter(([, parent, ...args]) => Number(parent) === pid && args.join().includes("model.js"))
    .map(([id]) => Number(id));
}

beforeAll(async () => {
  for (const query of Object.keys(REQUESTS)) byKeyword[query] = namesOf(await search(cwd, query))[0];
  const { code, stdout, stderr } = await packmux(cwd, ["index", "--semantic"]);
  if (code !== 0 || !stdout.includes("Search is hybrid")) throw new Error(stdout + stderr);
}, 900_000);

test("after one command, search finds what keywords miss, and still knows a miss", async () => {
  const session = await connect(cwd);
  await expect.poll(() => modeOf(session)).toBe("hybrid");
  const first = {};
  for (const query of Object.keys(REQUESTS))
    first[query] = namesOf(await session.json("search_tools", { query }))[0];
  expect(first).toEqual(REQUESTS);
  expect(byKeyword).not.toEqual(REQUESTS);
  for (const query of ["zebra giraffe", "xqzv wkjh", "?!"])
    expect(await session.json("search_tools", { query })).toMatchObject({ mode: "hybrid", tools: [] });
  expect((await session.json("search_tools", { query: "weather 天气 ".repeat(3000) })).mode).toBe("hybrid");
});

test("a script that the model cannot read is searched by keyword, so a miss is still a miss", async () => {
  const tools = { forecast: "Показать прогноз погоды", cancel: "Отменить заказ", refund: "取消订单并退款" };
  const session = await connect(searchProject({}, { world: tools }));
  await expect.poll(() => modeOf(session)).toBe("hybrid");
  const expected = { "какой завтра прогноз": ["forecast"], 我想要退款: ["refund"], ช่วยหาแม่บ้าน: [] };
  for (const [query, names] of Object.entries(expected)) {
    const answer = await session.json("search_tools", { query });
    expect([namesOf(answer), answer.notice]).toEqual([names, expect.stringContaining("only English")]);
  }
});

test("a second index downloads and embeds nothing, and the config can still choose keywords", async () => {
  const { stdout, stderr } = await packmux(cwd, ["index", "--json"]);
  expect([JSON.parse(stdout).search, stderr]).toMatchObject([{ mode: "hybrid", embedded: 0 }, ""]);
  expect((await search(searchProject({ search: { mode: "keyword" } }), "weather")).mode).toBe("keyword");
});

test("the model's process ends when idle, and a search brings it back", async () => {
  const session = await connect(searchProject({ idleTimeout: "2s" }));
  await session.list();
  await expect.poll(() => modelProcesses(session)).toHaveLength(1);
  await expect.poll(() => modelProcesses(session)).toHaveLength(0);
  await expect.poll(() => modeOf(session)).toBe("hybrid");
});

test("a model that dies costs no search, and none outlives the server", async () => {
  const session = await connect(cwd);
  await expect.poll(() => modeOf(session)).toBe("hybrid");
  process.kill(modelProcesses(session)[0], "SIGKILL");
  expect(await session.json("search_tools", { query: "weather" })).toMatchObject({
    mode: "keyword",
    tools: [{ name: "forecast" }],
    notice: expect.stringContaining("its process"),
  });
  await expect.poll(() => modeOf(session), { interval: 500, timeout: 40_000 }).toBe("hybrid");
  const [second] = modelProcesses(session);
  await session.client.close();
  await vi.waitFor(() => expect(() => process.kill(second, 0)).toThrow("ESRCH"), 20_000);
});

test("a model may be a folder, and a damaged one is named", async () => {
  const own = searchProject({ search: { model: "models/mine", mode: "semantic" } });
  cpSync(MODEL, join(own, "models/mine"), { recursive: true });
  const { mode, explanations } = await search(own, "will I need an umbrella", "--explain");
  expect([mode, explanations[0].name]).toEqual(["semantic", "forecast"]);

  writeFileSync(join(own, "models/mine/onnx/model_quantized.onnx"), "not a model");
  expect(await search(own, "weather")).toMatchObject({
    mode: "keyword",
    notice: expect.stringContaining("models/mine failed"),
  });
});
