import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CLIENTS } from "../support/client.ts";
import { connectHttp, send, serveHttp } from "../support/http.ts";
import { journal, packProject } from "../support/packs.ts";
import { freePort } from "../support/ports.ts";
import { ROOT, write } from "../support/project.ts";

const tools = `work: {
  description: "Work for a moment.",
  input: { type: "object" },
  run: async ({ job, pause }) => (note("job " + job), await new Promise((wake) => setTimeout(wake, pause)), job),
}`;

/** Runs the example as it is, but for its ports. */
async function startNginx(dir, replicas) {
  const port = await freePort();
  const [first, second] = replicas.map(({ url }) => new URL(url).port);
  const ports = { 3001: first, 3002: second, 8080: port };
  const example = readFileSync(join(ROOT, "examples/nginx/packmux.conf"), "utf8");
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  write(dir, {
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; events {}
      http { access_log off; ${folders.join(" ")} ${example.replaceAll(/(?<=:)\d{4}/g, (given) => ports[given])} }`,
  });
  const env = { PATH: [process.env.PATH, "/usr/sbin"].join(delimiter) };
  const nginx = spawn("nginx", ["-p", dir, "-c", "nginx.conf", "-e", "error.log"], { env, stdio: "inherit" });
  await once(nginx, "spawn");
  onTestFinished(() => void nginx.kill());
  const origin = `http://127.0.0.1:${port}`;
  await expect.poll(() => send(`${origin}/healthz`, { method: "GET" })).toMatchObject({ status: 200 });
  return `${origin}/mcp`;
}

test("the manual shows the example as it is", () => {
  const read = (path) => readFileSync(join(ROOT, path), "utf8");
  expect(read("docs/http.md")).toContain(read("examples/nginx/packmux.conf"));
});

test("stopping one of two replicas in mid-run loses no call, and runs none twice", async () => {
  const dir = packProject({ a: { tools } });
  const options = { args: ["--stateless"], env: { PACKMUX_TOKEN: "team-token" } };
  const [leaving, staying] = [await serveHttp(dir, options), await serveHttp(dir, options)];
  const url = await startNginx(dir, [leaving, staying]);
  const kinds = Array.from({ length: 18 }, (_, at) => CLIENTS[at % CLIENTS.length]);
  const clients = await Promise.all(kinds.map((client) => connectHttp(url, { client, token: "team-token" })));

  let [sent, last] = [0, Infinity];
  void leaving.exited.then(() => (last = sent + 200));
  const work = async ({ text }) => {
    while (sent < last) {
      const job = String(++sent);
      if (sent === 300) leaving.child.kill("SIGTERM");
      const args = { job, pause: sent % 50 === 0 ? 1_500 : sent % 40 };
      expect(await text("call_tool", { name: "work", arguments: args })).toBe(job);
    }
  };
  await Promise.all(clients.map(work));

  const jobsOf = (pid) => journal(dir, pid).filter((event) => event.startsWith("job"));
  expect(await leaving.exited).toEqual([0, null]);
  expect(leaving.seen.stderr).toMatch(/draining [1-9]/);
  expect(jobsOf(leaving.child.pid).length).toBeGreaterThan(100);
  expect(jobsOf()).toHaveLength(sent);
  expect(new Set(jobsOf()).size).toBe(sent);
});
