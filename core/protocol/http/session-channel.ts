import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import * as z from "zod";
import type { Conversation } from "../conversation.ts";
import { forgetResults } from "../large-results.ts";
import { createServer, type ServerOptions } from "../server.ts";
import type { Channel } from "./channels.ts";

const cancellation = z.object({
  method: z.literal("notifications/cancelled"),
  params: z.object({ requestId: z.union([z.string(), z.number()]) }),
});

/** A session of a revision up to 2025-11-25. The SDK's default handler keeps none, and so drops `list_changed`. */
export function sessionChannel(
  id: string,
  conversation: Conversation,
  options: ServerOptions & { onEnd: () => void },
): Channel {
  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id });
  const server = Object.assign(createServer(conversation, options), { onclose: options.onEnd });
  const connected = server.connect(transport);
  return {
    conversation,
    client: () => server.getClientVersion()?.name,
    async fetch(request, parsedBody) {
      await connected;
      const response = await transport.handleRequest(request, { parsedBody });
      // A handshake that was refused.
      if (!transport.sessionId) options.onEnd();
      // A cancelled request gets no answer, so its stream would stay open for ever.
      const cancelled = response.status === 202 && cancellation.safeParse(parsedBody).data;
      if (cancelled) transport.closeSSEStream(cancelled.params.requestId);
      return response;
    },
    async close() {
      await server.close();
      await Promise.all([conversation.session.close(), forgetResults(conversation)]);
    },
  };
}
