import { join } from "node:path";
import { CLIENTS } from "../../adopt/clients/all.ts";
import type { Client, Machine } from "../../adopt/clients/client.ts";
import { findConfig } from "../../config/load.ts";
import { writeAtomic } from "../../system/write-file.ts";
import { quote } from "../../system/shell.ts";
import { clientEntry } from "../client-entry.ts";
import { print } from "../output.ts";
import { shortened } from "./report.ts";

const STARTER = `{
  // A model starts with a directory and five meta-tools, and loads what it needs.
  "profile": "dynamic",
  // Folders and npm packages go here too. \`packmux new DIR\` makes a pack of your own.
  "packs": ["packmux:files", "packmux:git", "packmux:review"],
  // Other MCP servers, as a client would name them.
  "mcpServers": {}
}
`;

/** For someone with no servers yet. A config that is there already serves as well. */
export async function offerStarter(machine: Machine, project: string, dryRun: boolean): Promise<void> {
  const existing = findConfig(undefined);
  const file = existing ?? join(project, "mcp.config.json");
  if (!existing && !dryRun) await writeAtomic(file, STARTER);
  const done = existing ? "Your config is" : `${dryRun ? "Would write" : "Wrote"} a starter config to`;
  print(`No client has MCP servers to move. ${done} ${shortened(file)}.\n\nTo connect a client:`);

  const { command, args } = clientEntry("serve", "--config", file);
  for (const client of CLIENTS.filter(({ isVariant }) => !isVariant)) {
    const entry = client.entry({ command, args, env: {}, variables: [], usesWorkspace: false, timeout: 0 });
    print(`\n${instructionFor(client, machine, entry, [command, ...args])}`);
  }
}

function instructionFor(client: Client, machine: Machine, entry: object, words: readonly string[]): string {
  const { title, key, addCommand } = client;
  if (addCommand) return `${title}:\n  ${addCommand} packmux -- ${words.map(quote).join(" ")}`;
  return `${title}, in ${shortened(client.userFiles(machine)[0] ?? "")}:\n  ${JSON.stringify({ [key]: { packmux: entry } })}`;
}
