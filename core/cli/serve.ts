import { randomUUID } from "node:crypto";
import { serveStdio } from "../protocol/stdio.ts";
import { clientEntry, howToConnect } from "./client-entry.ts";
import { type CommonFlags, NO_CONFIG, startFromFlags } from "./runtime.ts";

export async function run(flags: CommonFlags): Promise<void> {
  const runtime = await startFromFlags(flags);
  const { setup, log } = runtime;
  try {
    if (!setup.file) log.warn(NO_CONFIG);
    if (process.stdin.isTTY) {
      const profile = flags.profile ? ["--profile", flags.profile] : [];
      const entry = clientEntry("serve", "--config", setup.file ?? "mcp.config.json", ...profile);
      log.info(`Waiting for an MCP client on stdin; Ctrl-C ends it. To connect one:\n${howToConnect(entry)}`);
    }
    await serveStdio(runtime.converse({ id: randomUUID() }), { protocol: setup.settings.protocol, log });
  } finally {
    await runtime.close();
  }
}
