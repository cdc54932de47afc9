import {
  type CallToolResult,
  type ListToolsResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { messageOf } from "../kernel/errors.ts";
import type { ToolResult } from "../pack/content.ts";
import { VERSION } from "../system/version.ts";
import type { Conversation } from "./conversation.ts";
import { ListNotifier } from "./list-notifier.ts";
import type { RequestOptions } from "./meta-tools/meta-tool.ts";

/** With no meta-tools the first list may be all that a client ever sees, so it waits for a cold cache. */
const FIRST_LIST_DEADLINE = 20_000;

export interface ServerInfo {
  name: string;
  version: string;
}

/** Binds a conversation to the SDK. The low-level server is used because definitions are data here, not callbacks. */
export function createServer(
  conversation: Conversation,
  info: ServerInfo = { name: "packmux", version: VERSION },
): Server {
  const { session } = conversation;
  const server = new Server(info, {
    capabilities: { tools: { listChanged: true } },
    instructions: conversation.instructions(),
  });
  const notifier = new ListNotifier(
    () => conversation.list(),
    () => server.sendToolListChanged(),
  );
  session.onChange = () => notifier.touch();

  let complete: Promise<void> | undefined;
  server.setRequestHandler("tools/list", async () => {
    if (session.metaTools === "none" || session.metaTools === "deferred")
      await (complete ??= conversation.indexed(FIRST_LIST_DEADLINE));
    return { tools: notifier.serve() } as ListToolsResult;
  });

  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const call = (): Promise<ToolResult> =>
      conversation.call(params.name, params.arguments, requestOptions(context));
    // On the request's own stream, where even a client with no other stream gets it, and before the result.
    const notify = (): Promise<void> => context.mcpReq.notify({ method: "notifications/tools/list_changed" });
    try {
      const result = await (conversation.changesList(params.name) ? notifier.during(call, notify) : call());
      return server.projectCallToolResult(result as CallToolResult, undefined);
    } catch (error) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, messageOf(error));
    }
  });
  return server;
}

function requestOptions({ mcpReq }: ServerContext): RequestOptions {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return { signal: mcpReq.signal };
  return {
    signal: mcpReq.signal,
    onProgress: (update) =>
      void mcpReq
        .notify({ method: "notifications/progress", params: { ...update, progressToken } })
        .catch(() => {}),
  };
}
