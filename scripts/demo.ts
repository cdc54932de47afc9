// Plays a model's part against the real server, under the client that most agents are built on.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import * as z from "zod";

const REVIEW_LINES = 12;
const names = z.array(z.string());
const found = z.object({ tools: z.array(z.object({ name: z.string(), pack: z.string() })) });

const home = mkdtempSync(join(tmpdir(), "packmux-demo-"));
const client = new Client({ name: "demo", version: "1.0.0" });
client.setNotificationHandler(ToolListChangedNotificationSchema, async () => {
  console.log("  <- notifications/tools/list_changed");
  await client.listTools();
});

async function call(name: string, args: Record<string, unknown>): Promise<string> {
  console.log(`\n${name} ${JSON.stringify(args)}`);
  const { content, isError } = CallToolResultSchema.parse(await client.callTool({ name, arguments: args }));
  const text = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
  if (isError) throw new Error(text);
  console.log(`  answer: ${countTokens(text)} tokens`);
  return text;
}

/** What a client hands its model on every request: names, descriptions, input schemas and instructions. */
async function showContext(): Promise<void> {
  const { tools } = await client.listTools();
  const seen = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const tokens = countTokens(JSON.stringify(seen)) + countTokens(client.getInstructions() ?? "");
  console.log(`  context: ${tokens} tokens for ${tools.map(({ name }) => name).join(", ")}`);
}

try {
  console.log("connect to: node dist/cli.js serve --config mcp.config.ts (tokens are o200k)");
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: ["dist/cli.js", "serve", "--config", "mcp.config.ts"],
      env: { PACKMUX_HOME: home },
    }),
  );
  await showContext();

  const hits = found.parse(JSON.parse(await call("search_tools", { query: "review my changes", limit: 3 })));
  console.log(`  found: ${hits.tools.map(({ pack, name }) => `${pack}/${name}`).join(", ")}`);
  await showContext();

  const { opened } = z
    .object({ opened: names })
    .parse(JSON.parse(await call("load_tools", { names: ["review"] })));
  console.log(`  dependencies opened, but not listed: ${opened.join(", ")}`);
  await showContext();

  const review = (await call("review_changes", { context: 2 })).split("\n");
  for (const line of review.slice(0, REVIEW_LINES)) console.log(`  | ${line.slice(0, 110)}`);
  if (review.length > REVIEW_LINES) console.log(`  | ... and ${review.length - REVIEW_LINES} more lines`);
  await showContext();

  const { unlisted } = z
    .object({ unlisted: names })
    .parse(JSON.parse(await call("unload_tools", { names: ["review"] })));
  console.log(`  unlisted: ${unlisted.join(", ")}`);
  await showContext();
} finally {
  await client.close();
  rmSync(home, { recursive: true, force: true });
}
