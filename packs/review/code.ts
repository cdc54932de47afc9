import type { ToolContext } from "packmux/pack";
import { read } from "./files.ts";
import * as git from "./git.ts";
import type { Scope } from "./scope.ts";

const MAX_NEW_FILE_LINES = 2000;
const GENERATED = /(\.lock|\.lockb|-lock\.json|-lock\.yaml|(^|\/)go\.sum|\.min\.(js|css)|\.(js|css)\.map)$/;

/** One change with the code around it, or a note that says why not. */
export async function codeOf(
  context: ToolContext,
  scope: Scope,
  change: git.Change,
  around: number,
): Promise<string> {
  if (change.binary) return "[Binary.]";
  if (GENERATED.test(change.path) && scope.changes.length > 1) return "[Generated. Give its path to see it.]";

  // git would show anything that is tracked, so the files pack is asked first, under both names of a rename.
  const isUntracked = change.status === "untracked";
  for (const path of [change.from ?? [], change.path].flat()) {
    const reading = await read(context, scope.folder, path, isUntracked ? MAX_NEW_FILE_LINES : 1);
    if (reading.outcome === "refused") return `[Not shown: ${reading.reason}]`;
    if (isUntracked) return reading.outcome === "read" ? reading.text : "[A link to nothing.]";
  }
  return numbered(await git.patch(context, scope.diff, change, around)) || "[No lines changed.]";
}

/** The hunks of a patch's first file, with the new file's line numbers. */
function numbered(patch: string): string {
  const output: string[] = [];
  let header: string | undefined;
  let line: number | undefined;
  for (const row of patch.split("\n")) {
    if (row.startsWith("diff --git ")) {
      // Where a file took a folder's place, that folder's files follow, and nobody has vouched for those.
      if (row !== (header ??= row)) break;
      line = undefined;
    } else if (header && row.startsWith("@@ ")) {
      line = Number(/ \+(\d+)/.exec(row)?.[1]);
      output.push(row);
    } else if (line === undefined) {
      if (/^(old|new) mode /.test(row)) output.push(row);
    } else if (row.startsWith("[")) {
      output.push("[Cut. git_diff or git_show with this path gives the rest.]");
    } else {
      output.push(`${/^[ +]/.test(row) ? line++ : ""}\t${row}`);
    }
  }
  return output.join("\n");
}
