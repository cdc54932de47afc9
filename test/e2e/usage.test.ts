import { appendFileSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { connect, packmux } from "../support/client.ts";
import { journal, packProject } from "../support/packs.ts";
import { officeProject } from "../support/profiles.ts";
import { write } from "../support/project.ts";
import { filesUnder } from "../support/servers.ts";

const DYNAMIC = { profile: "dynamic", core: [] };

/** A project with a home of its own, so that its log can be looked at. */
function logged(dir) {
  const env = { PACKMUX_HOME: join(dir, "home") };
  const run = (...args) => packmux(dir, args, { env });
  return {
    dir,
    run,
    stats: async (...args) => JSON.parse((await run("stats", "--json", ...args)).stdout),
    files: () => filesUnder(join(dir, "home")).filter((file) => file.includes("usage")),
    session: async (work) => {
      const host = await connect(dir, { env });
      await host.list();
      const best = async (query) => (await host.json("search_tools", { query })).tools[0]?.name;
      await work({ ...host, best, use: (name, input) => host.call("call_tool", { name, arguments: input }) });
      await host.client.close();
    },
  };
}

test("several processes log at once, privately, without arguments or results, and stats adds it up", async () => {
  const tools = `shout: { description: "Shout a text.", input: { type: "object" }, run: ({ text }) => text.toUpperCase() },
    crash: { description: "Break down.", run: () => { throw new Error("private reason"); } },
    idle: { description: ${JSON.stringify("Do nothing at all. ".repeat(1000))}, run: () => "" }`;
  const { session, stats, files, run } = logged(packProject({ a: { tools } }));
  const work = async ({ best, use }) => {
    await best("\u001b[2Jbake bread");
    await use("crash", {});
    await use(await best("shout"), { text: "private words" });
  };
  await Promise.all([1, 2, 3].map(() => session(work)));

  const text = files()
    .map((file) => readFileSync(file, "utf8"))
    .join("");
  expect(text).not.toMatch(/private/i);
  expect([files()[0], dirname(files()[0])].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
  appendFileSync(
    files().find((file) => file.includes("events")),
    '{"v":2,"type":"call"}\n{"v":1,"t":17',
  );

  const summary = await stats();
  expect(summary).toMatchObject({ sessions: 3, calls: 6, errors: 3, searches: 6, neverUsed: ["a/idle"] });
  expect(summary.unanswered).toEqual([{ query: "\u001b[2jbake bread", times: 3 }]);
  expect(summary.tools).toContainEqual(
    expect.objectContaining({ tool: "a/crash", calls: 3, errorCodes: { TOOL_FAILED: 3 } }),
  );
  // A session has five model requests, and would have three under `full`.
  const { tokens, full } = JSON.parse((await run("list", "--json")).stdout);
  expect(summary.tokens).toMatchObject({ full: 3 * 3 * full.tokens, listed: 3 * 5 * tokens });
  expect(summary.tokens.searching).toBeGreaterThan(0);
  const { stdout } = await run("stats");
  expect(stdout).toMatch(/Saved ~[\d,]+ tokens.*a\/shout.*bake bread.*idle/s);
  expect(stdout).not.toContain("\u001b");
});

test("old files are pruned, usage: false writes none, and a log that cannot be written harms no call", async () => {
  const kept = logged(packProject({ a: {} }));
  await kept.session(({ use }) => use("a_ping"));
  write(dirname(kept.files()[0]), { "2020-01-01.1.ab.events.jsonl": "" });
  await kept.session(({ use }) => use("a_ping"));
  expect(kept.files().join()).not.toContain("2020-01-01");

  const off = logged(packProject({ a: {} }, { usage: false }));
  await off.session(({ use }) => use("a_ping"));
  expect(off.files()).toEqual([]);

  await logged(write(packProject({ a: {} }), { "home/state": "a file in the way" })).session(
    async ({ text, best, seen }) => {
      await text("a_ping", {});
      await expect.poll(() => seen.stderr).toContain("usage log cannot be written");
      expect(await text(await best("ping"), {})).toBe("a");
    },
  );
});

test("search learns from a hit far down and from a correction, also for later sessions, and a name still wins", async () => {
  const { session } = logged(officeProject(DYNAMIC));
  await session(async ({ best, use, json }) => {
    const last = (await json("search_tools", { query: "reading things" })).tools.at(-1).name;
    expect(await best("reading things")).not.toBe(last);
    await use(last);
    expect(await best("reading things")).toBe(last);

    expect(await best("jot a memo down")).not.toBe("place_order");
    await use(await best("order"));
    await best("read_mail");
    await use("read_price");
  });
  await session(async ({ best }) => {
    expect(await best("Please jot down memos")).toBe("place_order");
    expect(await best("read_mail")).toBe("read_mail");
  });
});

test("two searches in a row each learn their own tool", async () => {
  await logged(officeProject(DYNAMIC)).session(async ({ best, use }) => {
    const found = [await best("mail sending"), await best("order placing")];
    for (const name of found.toReversed()) await use(name);
    expect([await best("mail sending"), await best("order placing")]).toEqual(["send_mail", "place_order"]);
  });
});

test("suggestions fit the use, and applying them twice changes nothing more", async () => {
  const { dir, session, stats, run } = logged(officeProject({ ...DYNAMIC, profiles: {} }));
  const file = join(dir, "mcp.config.json");
  write(dir, { "mcp.config.json": `// Mine.\n${readFileSync(file, "utf8")}` });
  const habits = [["read_mail", "send_mail"], ["read_mail", "send_mail"], ["read_price"], []];
  await Promise.all(
    habits.map((names) =>
      session(({ use }) => Promise.all([...names, "read_note"].map((name) => use(name)))),
    ),
  );

  const suggested = await stats("--suggest");
  expect(suggested).toMatchObject({
    core: { tools: ["notes/read_note"] },
    profiles: [{ name: "mail-work", tools: ["mail/read_mail", "mail/send_mail"], sessions: 2 }],
    mode: { profile: expect.stringMatching(/^auto:[\d.]+$/), actsAs: "full", usedShare: 4 / 6 },
    applied: false,
  });
  expect((await run("stats", "--suggest", "--apply")).stdout).toContain(`Wrote ${file}`);
  expect(readFileSync(file, "utf8")).toMatch(/^\/\/ Mine\./);
  expect(JSON.parse((await run("list", "--json")).stdout).profile).toBe("full");
  expect(JSON.parse((await run("list", "--json", "-p", "mail-work")).stdout)).toMatchObject({
    listed: 5 + 3,
    tokens: suggested.profiles[0].tokens,
  });
  expect(await stats("--apply")).toMatchObject({ profiles: [], applied: false });
});

test("preload opens the pack that usually comes next, and a search's best hit", async () => {
  const packs = { a: {}, b: {}, c: {}, d: {} };
  const { dir, session } = logged(packProject(packs));
  const habit = async ({ use, pid }) => {
    await use("a_ping");
    expect(journal(dir, pid)).not.toContain("setup b");
    await use("b_ping");
  };
  await Promise.all([1, 2].map(() => session(habit)));
  write(dir, { "mcp.config.json": { profile: "dynamic", packs: ["./packs/*"], preload: true } });
  await session(async ({ use, best, pid, names }) => {
    const opened = () => journal(dir, pid).filter((event) => event.startsWith("setup"));
    await expect.poll(opened).toEqual(["setup a"]);
    await use("a_ping");
    await expect.poll(opened).toEqual(["setup a", "setup b"]);
    await best("c_ping");
    await expect.poll(opened).toEqual(["setup a", "setup b", "setup c"]);
    expect(await names()).toHaveLength(5);
  });
});
