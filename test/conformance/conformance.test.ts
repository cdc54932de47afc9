import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { packmux } from "../support/client.ts";
import { serveHttp } from "../support/http.ts";
import { project, ROOT } from "../support/project.ts";

const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance");
/** The suite needs Node 22. packmux and the fixture stay on the Node that runs this test. */
const SUITE_NODE = process.env.CONFORMANCE_NODE || process.execPath;

const read = (...path) => parse(readFileSync(join(...path), "utf8"));
const EXPECTED = read(import.meta.dirname, "expected-failures.yml");

/** Each scenario's checks. The suite's exit code would leave out the scenarios that it does not score. */
async function runSuite(dir, url, revision) {
  const args = [
    join(SUITE, "dist/index.js"),
    "server",
    "--url",
    url,
    "--requirements",
    revision,
    "-o",
    "out",
  ];
  const suite = spawn(SUITE_NODE, args, { cwd: dir, stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(() => void suite.kill());
  let stderr = "";
  suite.stderr.on("data", (chunk) => (stderr += chunk));
  await once(suite, "close");
  if (!readdirSync(dir).includes("out"))
    throw new Error(`The suite did not run. Set CONFORMANCE_NODE to a Node 22 or newer.\n${stderr}`);
  return readdirSync(join(dir, "out")).map((folder) => ({
    scenario: /^server-(.+)-\d{4}-\d\d-\d\dT/.exec(folder)[1],
    checks: JSON.parse(readFileSync(join(dir, "out", folder, "checks.json"), "utf8")),
  }));
}

// An older server cannot give the input_required results that the 2026-07-28 scenarios prescribe.
test.for([
  ["2025-11-25", "2025-11-25"],
  ["2025-11-25", "2026-07-28"],
  ["2026-07-28", "2026-07-28"],
])(
  "the suite for %s, with a server of %s behind packmux",
  { timeout: 300_000 },
  async ([revision, behind]) => {
    const fixture = { command: process.execPath, args: [join(import.meta.dirname, "server.js"), behind] };
    const dir = project({
      "mcp.config.json": { profile: "full", mcpServers: { fixture: { ...fixture, prefix: false } } },
    });
    expect(await packmux(dir, ["index"])).toMatchObject({ code: 0 });
    const results = await runSuite(dir, (await serveHttp(dir)).url, revision);

    const required = read(SUITE, "requirements", `${revision}.yaml`).server;
    expect(results.map(({ scenario }) => scenario)).toEqual(expect.arrayContaining(required));
    const excused = EXPECTED.filter(({ reason }) => reason).flatMap((group) => group[revision] ?? []);
    const failures = results.flatMap(({ scenario, checks }) =>
      checks
        .filter(({ status }) => status === "FAILURE" || status === "WARNING")
        .map(({ id, errorMessage }) => ({
          name: excused.includes(scenario) ? scenario : `${scenario}:${id}`,
          errorMessage,
        })),
    );
    expect(failures.filter(({ name }) => !excused.includes(name))).toEqual([]);
    expect(excused.filter((name) => !failures.some((failure) => failure.name === name))).toEqual([]);

    const passed = results.filter(
      ({ checks }) =>
        checks.some(({ status }) => status === "SUCCESS") &&
        !checks.some(({ status }) => status === "FAILURE" || status === "WARNING"),
    );
    const scored = passed.filter(({ scenario }) => required.includes(scenario));
    expect(readFileSync(join(ROOT, "docs/http.md"), "utf8")).toContain(
      `| ${revision} | ${scored.length} of ${required.length} | ${passed.length - scored.length} of ${results.length - required.length} |`,
    );
  },
);
