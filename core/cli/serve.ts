import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { findConfig, loadConfig } from "../config/load.ts";
import { serveStdio } from "../protocol/stdio.ts";
import { explainTerminal } from "./client-entry.ts";
import { type CommonFlags, NO_CONFIG, startGuarded } from "./runtime.ts";

export async function run(flags: CommonFlags & { watch?: boolean }): Promise<void> {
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
