import { resolve } from "node:path";
import type { ToolContext } from "packmux/pack";
import { z } from "zod";

export type Reading =
  | { outcome: "read"; text: string }
  | { outcome: "missing" }
  | { outcome: "refused"; reason: string };

/**
 * Reads the start of a file through the files pack. That pack checks its protections before it looks for the
 * file, so "missing" also says that the name is one that it would read.
 */
export async function read(context: ToolContext, folder: string, path: string, lines = 1): Promise<Reading> {
  try {
    // Absolute, since the two packs may be configured with different folders.
    const text = await context.call("files/read_file", { path: resolve(folder, path), end_line: lines });
    return { outcome: "read", text: z.string().parse(text) };
  } catch (error) {
    context.signal.throwIfAborted();
    const reason = error instanceof Error ? error.message : String(error);
    return reason.endsWith(" does not exist.") ? { outcome: "missing" } : { outcome: "refused", reason };
  }
}

/** A path that stays on its line, whatever characters it holds. */
export function show(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}
