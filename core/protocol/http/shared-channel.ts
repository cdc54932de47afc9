import { createMcpHandler } from "@modelcontextprotocol/server";
import { createLog, type Log } from "../../system/log.ts";
import { Conversation } from "../conversation.ts";
import { ListNotifier } from "../list-notifier.ts";
import { watchOffers } from "../offers.ts";
import { createServer, type ServerOptions } from "../server.ts";
import type { Channel } from "./channels.ts";

/** Serves the sessionless requests of one token and profile. Their list is fixed, so they can share one session. */
export function sharedChannel(shared: Conversation, options: ServerOptions & { log: Log }): Channel {
  const { session, services } = shared;
  // What one request was told, such as a pack's instructions, says nothing about the next.
  const handler = createMcpHandler(() => createServer(new Conversation(session, services), options), {
    logger: createLog((_level, message) => options.log.debug(message)),
    onerror: ({ message }) => options.log.debug(`protocol: ${message}`),
  });
  const { notify } = handler;
  const tools = new ListNotifier(
    () => shared.list(),
    async () => notify.toolsChanged(),
  );
  const announceOffers = watchOffers(session, {
    prompts: () => notify.promptsChanged(),
    resources: () => notify.resourcesChanged(),
  });
  tools.serve();
  const stopWatching = session.kernel.events.on("catalog", () => {
    tools.touch();
    announceOffers();
  });
  return {
    conversation: shared,
    fetch: (request, parsedBody) => handler.fetch(request, { parsedBody }),
    async close() {
      stopWatching();
      await handler.close();
      await session.close();
    },
  };
}
