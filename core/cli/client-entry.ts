import type { Log } from "../system/log.ts";
import { distPath } from "../system/paths.ts";
import { quote } from "../system/shell.ts";

interface ClientEntry {
  command: string;
  args: string[];
}

/** Starts this installed copy from any folder, with the Node that runs it now. */
export function clientEntry(...args: string[]): ClientEntry {
  return { command: process.execPath, args: [distPath("cli.js"), ...args] };
}

/** Someone who runs a stdio server by hand is looking for the way to connect a client. */
export function explainTerminal(log: Log, args: readonly string[]): void {
  if (!process.stdin.isTTY) return;
  log.info(
    `Waiting for an MCP client on stdin; Ctrl-C ends it. To connect one:\n${howToConnect(clientEntry(...args))}`,
  );
}

export function howToConnect(entry: ClientEntry, name = "packmux"): string {
  const line = [entry.command, ...entry.args].map(quote).join(" ");
  return [
    `  Claude Code:  claude mcp add ${name} -- ${line}`,
    `  Codex:        codex mcp add ${name} -- ${line}`,
    "  Claude Desktop, Cursor, Gemini CLI, Windsurf and Cline, in their JSON config:",
    `    ${JSON.stringify({ mcpServers: { [name]: entry } })}`,
  ].join("\n");
}
