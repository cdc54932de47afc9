import { isUtf8 } from "node:buffer";
import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, extname, join, relative, resolve, sep } from "node:path";
import { didYouMean, nearest } from "../../common/nearest.ts";
import { messageOf } from "../../kernel/errors.ts";
import type { Content, ToolResult } from "../../pack/content.ts";
import { isInside } from "../modules/pack-folder.ts";
import { checkReadable, readSkillFile } from "./skill.ts";

const MAX_LISTED = 200;
const MAX_FOLDERS = 200;
/** What may lie in a skill's folder without being part of the skill, and may hold secrets. */
const PRIVATE =
  /^(\.git|\.venv|__pycache__|node_modules|\.ds_store|\.env(?!\.(example|sample|template)$)(\..*)?)$/i;
const IMAGES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
};

/** A skill's instructions as they are now, or one of its files. Nothing is ever run. */
export function answer(skillFile: string, wanted = ""): ToolResult {
  const file = wanted.trim();
  try {
    const dir = realpathSync.native(dirname(skillFile));
    return { content: [file ? bundled(dir, file) : text(instructions(dir, skillFile))] };
  } catch (error) {
    return { isError: true, content: [text(`"${file || skillFile}" cannot be read: ${messageOf(error)}`)] };
  }
}

/** The names of a skill's files, the shallowest first, with "/" on every platform. */
export function filesOf(dir: string): { names: string[]; isWhole: boolean } {
  const names: string[] = [];
  const queue = [dir];
  for (const [at, folder] of queue.entries()) {
    if (at === MAX_FOLDERS) return { names, isWhole: false };
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (PRIVATE.test(entry.name)) continue;
      if (entry.isDirectory()) queue.push(path);
      else if (entry.isFile() || isLinkToOwnFile(dir, path))
        names.push(relative(dir, path).replaceAll(sep, "/"));
      if (names.length > MAX_LISTED) return { names: names.slice(0, -1), isWhole: false };
    }
  }
  return { names, isWhole: true };
}

/** A folder that cannot be read costs its files, and not the instructions. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}

function instructions(dir: string, skillFile: string): string {
  const body = readSkillFile(skillFile).body.replaceAll("{baseDir}", () => dir);
  const { names, isWhole } = filesOf(dir);
  const others = names.filter((name) => name !== basename(skillFile));
  if (others.length === 0) return body || "This skill has no instructions beyond its description.";
  const heading = `This skill's files are in ${dir}. To read one, call this tool again with "file":`;
  return [body, "", "---", heading, ...others, ...(isWhole ? [] : ["(and more)"])].join("\n");
}

function bundled(dir: string, name: string): Content {
  const asked = resolve(dir, name.replaceAll("\\", "/").replace(/^\{baseDir\}\//, ""));
  // Checked before the disk is, so that the answer tells nothing of what is outside.
  if (!isOwn(dir, asked) || !existsSync(asked) || !isOwn(dir, realpathSync.native(asked))) {
    const advice = didYouMean(nearest(name, filesOf(dir).names, 1));
    throw new Error(`it is not one of this skill's own files. A call with no "file" lists them.${advice}`);
  }
  checkReadable(asked);
  const bytes = readFileSync(asked);
  const mimeType = IMAGES[extname(asked).toLowerCase()];
  if (mimeType) return { type: "image", data: bytes.toString("base64"), mimeType };
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`it is not UTF-8 text. It lies at ${asked}.`);
  return text(new TextDecoder().decode(bytes));
}

function isOwn(dir: string, path: string): boolean {
  const steps = relative(dir, path).split(sep);
  return isInside(dir, path) && !steps.some((step) => PRIVATE.test(step));
}

function isLinkToOwnFile(dir: string, path: string): boolean {
  return existsSync(path) && isOwn(dir, realpathSync.native(path)) && statSync(path).isFile();
}

function text(content: string): Content {
  return { type: "text", text: content };
}
