import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { interrupted } from "../system/signals.ts";
import { reserveStdout } from "../system/stdout.ts";
import { connect, type ConnectionOptions } from "./connection.ts";
import type { Conversation } from "./conversation.ts";
import { logServing } from "./serving-log.ts";

/** Serves the process's one client, until it leaves, the process is asked to end, or one of `ends` resolves. */
export async function serveStdio(
  conversation: Conversation,
  options: ConnectionOptions,
  ...ends: Promise<void>[]
): Promise<void> {
  const transport = new StdioServerTransport(process.stdin, reserveStdout());
  const connection = await connect(conversation, transport, { ...options, exclusive: true });
  logServing(conversation, options.log);
  await interrupted(Promise.race([connection.closed, ...ends]));
  await connection.close();
}
