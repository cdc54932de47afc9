import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { orders, reply } from "../store.js";

export function createServer(): McpServer {
  const server = new McpServer({ name: "orders", version: "1.0.0" });
  server.registerTool(
    "place_order",
    { description: "Order copies of a book.", inputSchema: { isbn: z.string(), copies: z.number() } },
    (order) => reply({ number: orders.push(order) }),
  );
  server.registerTool(
    "list_orders",
    { description: "List all orders.", annotations: { readOnlyHint: true } },
    () => reply(orders),
  );
  return server;
}
