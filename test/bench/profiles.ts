import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { write } from "../support/project.ts";
import { commandLine, withCatalogue } from "./catalogues.ts";

/** The least saving against `full`, in percent, for each line of a `.env`. */
const TARGETS = {
  "MCP_PROFILE=core-data": 91,
  "MCP_PROFILE=core-data,code-review,performance": 73,
  "MCP_PROFILE=dynamic": 95,
  "MCP_TOOLS_MODE=core": 60,
};

const [dir] = commandLine("npm run bench:profiles -- DIR");
const { tools, modules, categories } = JSON.parse(
  readFileSync(join(dir, "servers/trinitycore.json"), "utf8"),
);
const written = new Map(
  tools.map(({ name, description, inputSchema }) => [name, { name, description, inputSchema }]),
);
const servers = Object.entries(modules).map(([name, members]) => ({
  name,
  description: `${members.slice(0, 3).join(", ")} and more`,
  tools: members.map((member) => written.get(member)),
}));
const profiles = Object.fromEntries(Object.entries(categories).map(([name, include]) => [name, { include }]));

await withCatalogue(servers, async ({ cwd, connect }) => {
  const measure = async (variable) => {
    const core = variable === "MCP_TOOLS_MODE=core" ? categories["core-data"].slice(0, 8) : [];
    write(cwd, { ".env": variable, "mcp.config.json": { packs: ["./packs/*"], core, profiles } });
    const client = await connect();
    const { tools: listed } = await client.listTools();
    const tokens = countTokens(JSON.stringify(listed)) + countTokens(client.getInstructions() ?? "");
    await client.close();
    return { listed, tokens };
  };

  const full = await measure("MCP_PROFILE=full");
  const rows = { "MCP_PROFILE=full": { tools: full.listed.length, tokens: full.tokens } };
  for (const [variable, target] of Object.entries(TARGETS)) {
    const { listed, tokens } = await measure(variable);
    const saving = 100 * (1 - tokens / full.tokens);
    const met = saving >= target;
    rows[variable] = { tools: listed.length, tokens, "saving %": Number(saving.toFixed(1)), target, met };
    if (!met) process.exitCode = 1;
  }
  console.table(rows);

  const served = new Map(full.listed.map((tool) => [tool.name, tool]));
  const changed = [...written.keys()].filter(
    (name) => !isDeepStrictEqual(served.get(name), written.get(name)),
  );
  console.log(
    `full lists ${written.size - changed.length} of ${written.size} definitions as written.`,
    ...changed,
  );
  if (changed.length > 0) process.exitCode = 1;
});
