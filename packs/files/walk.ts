import type { Dirent } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { below } from "./paths.ts";
import { interruptibly } from "./patterns.ts";
import type { Context } from "./workspace.ts";

interface Entry {
  real: string;
  dirent: Dirent;
}

interface IgnoreFile {
  folder: string;
  rules: Ignore;
}

interface WalkOptions {
  depth?: number;
  /** Also visit node_modules and what .gitignore names. */
  ignored?: boolean;
  /** Which entries to yield, by their path below the start. Every folder is entered regardless. */
  select?: (path: string) => boolean;
}

/** Yields what lies below a folder, in order of name. It never follows a link, so it stays inside the roots. */
export async function* walk(start: string, options: WalkOptions, context: Context): AsyncGenerator<Entry> {
  const { depth = Infinity, ignored = false, select = () => true } = options;

  async function* visit(folder: string, inherited: IgnoreFile[], level: number): AsyncGenerator<Entry> {
    context.signal.throwIfAborted();
    const dirents = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
      if (folder === start) throw error;
      return [];
    });
    const files = ignored ? [] : [...(await ignoreFileIn(folder, dirents)), ...inherited];
    const entries = interruptibly(() =>
      dirents
        .filter(({ name }) => name !== ".git" && (ignored || name !== "node_modules"))
        .sort((a, b) => (a.name < b.name ? -1 : 1))
        .map((dirent) => ({ dirent, real: join(folder, dirent.name) }))
        .filter(({ real, dirent }) => !isIgnored(files, real, dirent.isDirectory()))
        .map((entry) => ({ ...entry, selected: select(below(start, entry.real) ?? "") })),
    );
    for (const entry of entries) {
      if (entry.selected) yield entry;
      if (entry.dirent.isDirectory() && level < depth) yield* visit(entry.real, files, level + 1);
    }
  }

  yield* visit(start, await ignoreFilesAbove(start, context.state.rootOf(start) ?? start), 1);
}

/** The nearest file that has an opinion decides. */
function isIgnored(files: readonly IgnoreFile[], real: string, isFolder: boolean): boolean {
  for (const { folder, rules } of files) {
    const { ignored, unignored } = rules.test(`${below(folder, real)}${isFolder ? "/" : ""}`);
    if (ignored || unignored) return ignored;
  }
  return false;
}

async function ignoreFileIn(folder: string, dirents: readonly Dirent[]): Promise<IgnoreFile[]> {
  if (!dirents.some((dirent) => dirent.name === ".gitignore" && dirent.isFile())) return [];
  const text = await readFile(join(folder, ".gitignore"), "utf8").catch(() => "");
  return [{ folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }];
}

async function ignoreFilesAbove(start: string, root: string): Promise<IgnoreFile[]> {
  const files: IgnoreFile[] = [];
  let folder = root;
  for (const name of below(root, start)?.split("/").filter(Boolean) ?? []) {
    files.unshift(...(await ignoreFileIn(folder, await readdir(folder, { withFileTypes: true }))));
    folder = join(folder, name);
  }
  // Whoever starts in an ignored folder means to see it.
  return interruptibly(() => isIgnored(files, start, true)) ? [] : files;
}
