import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../kernel/errors.ts";
import { realPath } from "../../system/paths.ts";
import { count } from "../../system/text.ts";

const MAX_DEPTH = 6;
const MAX_FOLDERS = 10_000;
const SKILL_FILE = /^skill\.md$/i;
const PASSED_OVER = /^\.|^node_modules$/;

export interface Scan {
  /** Each skill's SKILL.md, the shallowest first. */
  files: string[];
  /** The other places in which a change could bring a new skill. */
  visited: string[];
  warnings: string[];
}

/** Follows links, since skills are often installed as links, but enters no folder twice. */
export function scanForSkills(root: string): Scan {
  const scan: Scan = { files: [], visited: [], warnings: [] };
  const entered = new Set<string>();
  // Breadth first, so that a huge tree costs only the skills that lie deep.
  const queue = [{ dir: root, depth: 0 }];
  for (const [at, { dir, depth }] of queue.entries()) {
    if (at === MAX_FOLDERS) {
      scan.warnings.push(`The search of ${root} stopped after ${count(at, "folder")}. Name a narrower one.`);
      break;
    }
    const real = realPath(dir);
    if (entered.has(real)) continue;
    entered.add(real);
    const { file, folders } = look(dir, scan.warnings);
    if (file) scan.files.push(file);
    // What lies within a skill is its own. The root may be a skill and hold others.
    if (file && depth > 0) continue;
    scan.visited.push(dir);
    if (depth < MAX_DEPTH) for (const folder of folders) queue.push({ dir: folder, depth: depth + 1 });
  }
  return scan;
}

function look(dir: string, warnings: string[]): { file?: string; folders: string[] } {
  try {
    const entries = statSync(dir).isDirectory() ? readdirSync(dir, { withFileTypes: true }) : [];
    const [file] = entries.flatMap(({ name }) => (SKILL_FILE.test(name) ? join(dir, name) : [])).sort();
    const folders = entries
      .filter((entry) => (entry.isDirectory() || entry.isSymbolicLink()) && !PASSED_OVER.test(entry.name))
      .map(({ name }) => join(dir, name));
    return { file, folders: folders.sort() };
  } catch (error) {
    warnings.push(`${dir} is skipped: ${messageOf(error).split(",", 1)[0]}.`);
    return { folders: [] };
  }
}
