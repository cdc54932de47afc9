import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { orders, reply } from "../store.js";

export function createServer(): McpServer {
  const server = new McpServer({ name: "reports", version: "1.0.0" });
  server.registerTool(
    "count_sales",
    { description: "Count the copies sold.", annotations: { readOnlyHint: true } },
    () => reply(orders.reduce((sum, order) => sum + order.copies, 0)),
  );
  return server;
}
