import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { books, reply } from "../store.js";

export function createServer(): McpServer {
  const server = new McpServer({ name: "catalog", version: "1.0.0" });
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
  return server;
}
