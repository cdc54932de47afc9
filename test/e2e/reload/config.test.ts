import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { connect, connectForSuite } from "../../support/client.ts";
import { journal, META_TOOLS, packProject, packSource } from "../../support/packs.ts";
import { project, write } from "../../support/project.ts";
import { answering, WATCH } from "./support.ts";

describe("a JSON config", () => {
  const greeter = (config) => ({ from: "./packs/greeter", config });
  const base = { profile: "full", packs: ["./packs/kept", greeter({ word: "hello" })] };
  const dir = packProject(
    {
      kept: answering("kept", "process.pid"),
      greeter: answering("greet", '[config.word, env.WHO].join(" ").trim()', {
        env: ["WHO"],
        setup: 'if (!config.word) throw new Error("no word");',
      }),
      extra: {},
    },
    base,
  );
  const server = connectForSuite(dir, WATCH);
  const save = (changes) => write(dir, { "mcp.config.json": { ...base, ...changes } });

  test("adds and removes packs, and restarts none that it leaves alone", async () => {
    const pid = await server.json("kept");
    save({ packs: [...base.packs, "./packs/extra"] });
    await expect.poll(() => server.text("extra_ping")).toBe("extra");
    save({});
    await expect.poll(server.names).toEqual(["kept", "greet"]);
    await expect.poll(() => journal(dir)).toContain("dispose extra");
    expect(await server.json("kept")).toBe(pid);
  });

  test("gives a pack its new settings, unless it cannot open with them", async () => {
    expect(await server.text("greet")).toBe("hello");
    save({ packs: [greeter({})] });
    await expect.poll(() => server.text("greet")).toMatch(/^hello\n.*no word/);
    save({ packs: [greeter({ word: "howdy" })] });
    await expect.poll(() => server.text("greet")).toBe("howdy");
  });

  test("applies a new exclusion and a new profile to the connected client", async () => {
    save({ exclude: ["greet"] });
    await expect.poll(server.names).toEqual(["kept"]);
    await expect(server.call("greet")).rejects.toThrow('There is no tool "greet"');
    save({ profile: "dynamic" });
    await expect.poll(server.names).toEqual(META_TOOLS);
    save({});
    await expect.poll(server.names).toEqual(["kept", "greet"]);
  });

  test.for([
    ["is no JSON", '{\n"packs": [', /stays in use.*mcp\.config\.json.*2/],
    ["has an unknown key", { pakcs: [] }, /stays in use.*pakcs/],
    ["extends no known profile", { profiles: { mine: { extends: ["mine"] } } }, /stays in use.*mine/],
    ["names a pack twice", { packs: ["./packs/kept", "./packs/kept"] }, /stays in use.*Two packs/],
  ])("that %s leaves the last good one in use", async ([, content, reason]) => {
    const pid = await server.json("kept");
    write(dir, { "mcp.config.json": content });
    await expect.poll(() => server.seen.stderr).toMatch(reason);
    expect(await server.names()).toEqual(["kept", "greet"]);
    expect(await server.json("kept")).toBe(pid);
  });

  test("follows the .env beside it", async () => {
    save({});
    for (const who of ["you", "all"]) {
      write(dir, { ".env": `WHO=${who}` });
      await expect.poll(() => server.text("greet")).toBe(`hello ${who}`);
    }
  });
});

describe("a TypeScript config", () => {
  const config = (from) => `
    import { defineConfig } from "packmux";
    import packs from "${from}";
    export default defineConfig({ profile: "full", packs });`;
  const list = (...names) => `export default ${JSON.stringify(names.map((name) => `./${name}.js`))};`;
  const dir = project({
    "mcp.config.ts": config("./lists/first.ts"),
    "lists/first.ts": list("a"),
    "a.js": packSource("a"),
    "b.js": packSource("b"),
  });
  const server = connectForSuite(dir, WATCH);

  test("follows the files that it imports", async () => {
    for (const name of ["b", "a"]) {
      write(dir, { "lists/first.ts": list(name) });
      await expect.poll(server.names).toEqual([`${name}_ping`]);
    }
  });

  test("is mended in a file that only its broken version imports", async () => {
    write(dir, { "more/second.ts": "export default 7;", "mcp.config.ts": config("./more/second.ts") });
    await expect.poll(() => server.seen.stderr).toMatch(/stays in use.*packs/);
    write(dir, { "more/second.ts": list("a", "b") });
    await expect.poll(server.names).toEqual(["a_ping", "b_ping"]);
  });

  test("says that a save of an ES module, which Node never forgets, needs a restart", async () => {
    write(dir, { "native.mjs": list("b"), "mcp.config.ts": config("./native.mjs") });
    await expect.poll(server.names).toEqual(["b_ping"]);
    write(dir, { "native.mjs": list("a") });
    await expect.poll(() => server.seen.stderr).toMatch(/native\.mjs.*restart/);
  });
});

test("a pack that is written in the config reloads with it", async () => {
  const config = (word) => `
    import { definePack } from "packmux/pack";
    export default { packs: [definePack({ name: "own", tools: { own: { run: () => "${word}" } } })] };`;
  const dir = project({ "mcp.config.mjs": config("first") });
  const server = await connect(dir, WATCH);
  expect(await server.text("own")).toBe("first");
  write(dir, { "mcp.config.mjs": config("second") });
  await expect.poll(() => server.text("own")).toBe("second");
});

test.for([
  ["mcp.config.json", JSON.stringify],
  ["mcp.config.ts", (config) => `export default ${JSON.stringify(config)};`],
])("%s may be a link, and reloads when its target is saved", async ([name, asText]) => {
  const base = { profile: "full", packs: ["./a.js"] };
  const dir = project({ "a.js": packSource("a", {}) });
  const elsewhere = project({ [name]: asText(base) });
  symlinkSync(join(elsewhere, name), join(dir, name));
  const server = await connect(dir, WATCH);
  expect(await server.names()).toEqual(["a_ping"]);
  for (const [exclude, names] of [
    [["a"], []],
    [[], ["a_ping"]],
  ]) {
    write(elsewhere, { [name]: asText({ ...base, exclude }) });
    await expect.poll(server.names).toEqual(names);
  }
});
