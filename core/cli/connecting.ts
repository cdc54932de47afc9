import { CLIENTS } from "../adopt/clients/all.ts";
import { quote } from "../system/shell.ts";
import type { ClientEntry } from "./client-entry.ts";

/** What each client has to be told, with those that take the same words on one line. */
export function howToConnect(entry: ClientEntry, name = "packmux"): string {
  const line = [entry.command, ...entry.args].map(quote).join(" ");
  const gateway = { ...entry, env: {}, variables: [], usesWorkspace: false, timeout: 0 };
  const titles = new Map<string, string[]>();
  for (const client of CLIENTS.filter(({ isVariant }) => !isVariant)) {
    const text = client.addCommand
      ? `:\n    ${client.addCommand} ${name} -- ${line}`
      : `, in the JSON config:\n    ${JSON.stringify({ [client.key]: { [name]: client.entry(gateway) } })}`;
    titles.set(text, [...(titles.get(text) ?? []), client.title]);
  }
  return [...titles].map(([text, clients]) => `  ${clients.join(", ")}${text}`).join("\n");
}
