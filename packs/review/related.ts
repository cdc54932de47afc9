import { relative, resolve, sep } from "node:path";
import { defineTool, type ToolContext } from "packmux/pack";
import { z } from "zod";
import { read, show } from "./files.ts";
import * as git from "./git.ts";

const HISTORY = 100;
/** Candidates may have been deleted since, so more are tried than are wanted. */
const MAX_CANDIDATES = 100;

/** A file that was in `together` of the `commits` that changed another. */
export interface Companion {
  path: string;
  together: number;
  commits: number;
}

export async function companionsOf(context: ToolContext, path: string): Promise<Companion[]> {
  const history = await git.log(context, { path, files: true, limit: HISTORY });
  // A sweeping commit, such as a reformatting, says nothing of what belongs together.
  const focused = history.filter((commit) => !commit.more_files && commit.files.length > 0);
  const counts = new Map<string, number>();
  for (const file of focused.flatMap(({ files }) => files)) counts.set(file, (counts.get(file) ?? 0) + 1);
  return [...counts]
    .filter(([file]) => !`${file}/`.startsWith(`${path}/`))
    .map(([file, together]) => ({ path: file, together, commits: focused.length }))
    .sort((a, b) => b.together - a.together);
}

/** The first `limit` of these files that still exist. */
export async function existing<File extends Companion>(
  context: ToolContext,
  folder: string,
  files: readonly File[],
  limit: number,
): Promise<File[]> {
  const kept: File[] = [];
  for (const file of files.slice(0, MAX_CANDIDATES)) {
    if (kept.length === limit) break;
    if ((await read(context, folder, file.path)).outcome !== "missing") kept.push(file);
  }
  return kept;
}

export const relatedFiles = defineTool({
  description: "List the files that usually change in the same commits as a file.",
  keywords: ["coupling", "co-change", "together", "impact", "affected", "tests for", "also update"],
  annotations: { readOnlyHint: true, openWorldHint: false },
  input: z.object({ path: z.string().min(1), limit: z.int().min(1).max(50).default(10) }),
  async run({ path: asked, limit }, context) {
    const { folder } = await git.status(context, asked);
    const path = relative(folder, resolve(folder, asked)).replaceAll(sep, "/") || ".";
    const found = await existing(context, folder, await companionsOf(context, path), limit + 1);
    if (found.length === 0) {
      const isKnown = (await git.log(context, { path, limit: 1 })).length > 0;
      return isKnown
        ? `No file changes together with ${show(path)}.`
        : `No commit has changed ${show(path)}.`;
    }
    const lines = found
      .slice(0, limit)
      .map((file) => `${show(file.path)}\t${file.together} of ${file.commits} commits`);
    return [...lines, ...(found.length > limit ? ["[There are more. Raise limit.]"] : [])].join("\n");
  },
});
