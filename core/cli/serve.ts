import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { findConfig, loadConfig } from "../config/load.ts";
import { fault } from "../kernel/errors.ts";
import { serveStdio } from "../protocol/stdio.ts";
import { explainTerminal } from "./client-entry.ts";
import { NO_CONFIG, type ServeFlags, startGuarded } from "./runtime.ts";

export async function run({ http, ...flags }: ServeFlags & { http?: string }): Promise<void> {
  if (http !== undefined) return (await import("./serve-http.ts")).run({ ...flags, http });
  if (flags.stateless) throw fault("USAGE", "--stateless goes with --http.");
  const file = findConfig(flags.config);
  const runtime = await startGuarded((stale) => loadConfig(file, stale), {
    ...flags,
    mode: flags.watch ? "watch" : "serve",
  });
  const { setup, log } = runtime;
  try {
    if (!file) log.warn(NO_CONFIG);
    const chosen = [
      ...(flags.profile ? ["--profile", flags.profile] : []),
      ...(flags.watch ? ["--watch"] : []),
    ];
    explainTerminal(log, ["serve", "--config", file ?? resolve("mcp.config.json"), ...chosen]);
    await serveStdio(runtime.converse({ id: randomUUID() }), { protocol: setup.settings.protocol, log });
  } finally {
    await runtime.close();
  }
}
