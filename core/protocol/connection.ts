import type { Transport } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Log } from "../system/log.ts";
import { reserveStdout } from "../system/stdout.ts";
import type { Conversation } from "./conversation.ts";
import { createServer, type ServerInfo } from "./server.ts";

export interface Connection {
  /** Resolves when either side has ended the connection and its session has let go of its packs. */
  closed: Promise<void>;
  close: () => Promise<void>;
}

export interface ConnectionOptions {
  protocol: "all" | "legacy";
  info?: ServerInfo;
  log: Log;
}

export function stdioTransport(): Transport {
  return new StdioServerTransport(process.stdin, reserveStdout());
}

/** Serves one conversation on a transport that carries one client, in whichever revision that client opens with. */
export async function connect(
  conversation: Conversation,
  transport: Transport,
  options: ConnectionOptions,
): Promise<Connection> {
  const { protocol, info, log } = options;
  const onerror = (error: Error): void => log.debug(`protocol: ${error.message}`);
  const ownerOnClose = transport.onclose;
  transport.onclose = undefined;

  let served: { close: () => Promise<void> };
  if (protocol === "legacy") {
    const server = Object.assign(createServer(conversation, info), { onerror });
    served = server;
    await server.connect(transport);
  } else {
    served = serveStdio(() => createServer(conversation, info), { transport, onerror });
  }

  const sdkOnClose = transport.onclose as (() => void) | undefined;
  const closed = new Promise<void>((resolve) => {
    transport.onclose = () => {
      sdkOnClose?.();
      ownerOnClose?.();
      resolve(conversation.session.close());
    };
  });
  return { closed, close: () => served.close().then(() => closed) };
}
