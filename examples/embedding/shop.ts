import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { books, orders, reply } from "./store.js";

export function createServer(): McpServer {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  server.registerTool(
    "find_books",
    {
      description: "Find books by title.",
      inputSchema: { title: z.string() },
      annotations: { readOnlyHint: true },
    },
    ({ title }) => reply(books.filter((book) => book.title.includes(title))),
  );
  server.registerTool(
    "list_sold_out",
    { description: "List the books with no stock.", annotations: { readOnlyHint: true } },
    () => reply(books.filter((book) => book.stock === 0)),
  );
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
  server.registerTool(
    "count_sales",
    { description: "Count the copies sold.", annotations: { readOnlyHint: true } },
    () => reply(orders.reduce((sum, order) => sum + order.copies, 0)),
  );
  return server;
}
