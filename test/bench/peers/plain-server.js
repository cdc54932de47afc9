// What everything is measured against: a server on the 1.x SDK with every tool registered. `TOTAL PACKS [INDEX]`
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { toolsOf } from "./catalogue.js";

const [total, packs, only] = process.argv.slice(2).map(Number);
const server = new McpServer({ name: "plain", version: "1.0.0" });
const indexes = only === undefined ? Array.from({ length: packs }, (_, index) => index) : [only];
for (const { name, description, fields } of indexes.flatMap((index) => toolsOf(index, packs, total))) {
  const shape = Object.entries(fields).map(([key, text], at) => [
    key,
    (at ? z.string().optional() : z.string()).describe(text),
  ]);
  server.registerTool(name, { description, inputSchema: Object.fromEntries(shape) }, ({ text = "" }) => ({
    content: [{ type: "text", text }],
  }));
}
await server.connect(new StdioServerTransport());
