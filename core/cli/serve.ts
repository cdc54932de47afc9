import { randomUUID } from "node:crypto";
import type { Runtime } from "../host.ts";
import { sumTokens } from "../kernel/tokens.ts";
import { connect, stdioTransport } from "../protocol/connection.ts";
import type { Conversation } from "../protocol/conversation.ts";
import { costOf, warningsOf } from "../protocol/report.ts";
import { count } from "../system/text.ts";
import { clientEntry, howToConnect } from "./client-entry.ts";
import { type CommonFlags, interrupted, NO_CONFIG, startFromFlags } from "./runtime.ts";

export async function run(flags: CommonFlags): Promise<void> {
  const runtime = await startFromFlags(flags);
  const { setup, log } = runtime;
  try {
    const conversation = runtime.converse({ id: randomUUID() });
    const connection = await connect(conversation, stdioTransport(), {
      protocol: setup.settings.protocol,
      log,
    });
    logLife(runtime, conversation);
    if (process.stdin.isTTY) {
      const entry = clientEntry(
        "serve",
        "--config",
        setup.file ?? "mcp.config.json",
        ...(flags.profile ? ["--profile", flags.profile] : []),
      );
      log.info(`Waiting for an MCP client on stdin; Ctrl-C ends it. To connect one:\n${howToConnect(entry)}`);
    }
    await Promise.race([connection.closed, interrupted()]);
    await connection.close();
  } finally {
    await runtime.close();
  }
}

function logLife({ setup, kernel, log }: Runtime, conversation: Conversation): void {
  const { profile, listed, tokens } = costOf(conversation);
  const { packs, tools } = kernel.catalog;
  log.info(
    `profile ${profile}: ${count(listed, "tool")} listed, ~${count(tokens, "token")}; ` +
      `the full catalogue has ${count(tools.length, "tool")} in ${count(packs.length, "pack")}, ~${count(sumTokens(tools), "token")} (estimates)`,
  );
  if (!setup.file) log.warn(NO_CONFIG);

  let known = new Set<string>();
  const warnOfNews = (): void => {
    const warnings = new Set(warningsOf(conversation));
    for (const warning of warnings) if (!known.has(warning)) log.warn(warning);
    known = warnings;
  };
  warnOfNews();
  kernel.events.on("catalog", () => queueMicrotask(warnOfNews));
  kernel.events.on("pack", ({ pack, state, ms, reason }) => {
    if (reason) log.warn(reason);
    else log.info(`${state === "open" ? "opened" : "closed"} ${pack} in ${Math.round(ms)} ms`);
  });
}
