import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createServer } from "./shop.js";

await createServer().connect(new StdioServerTransport());
