import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

const MAX_LINKS = 40;

export function isMissing(error: unknown): boolean {
  return error instanceof Error && "code" in error && (error.code === "ENOENT" || error.code === "ENOTDIR");
}

/** Like `realpath`, but also for what does not exist yet: a new file, or the target of a dangling link. */
export async function realLocation(path: string, links = 0): Promise<string> {
  if (links > MAX_LINKS) throw new Error(`${path} is part of a loop of symbolic links.`);
  try {
    return await realpath(path);
  } catch (error) {
    if (!isMissing(error) || dirname(path) === path) throw error;
  }
  const folder = await realLocation(dirname(path), links);
  const location = join(folder, basename(path));
  const target = await readlink(location).catch(() => undefined);
  return target === undefined ? location : realLocation(resolve(folder, target), links + 1);
}

/** The way down from `folder` to `path` with forward slashes, or undefined if `path` lies elsewhere. */
export function below(folder: string, path: string): string | undefined {
  const way = relative(folder, path);
  const names = way.split(sep);
  return names[0] === ".." || isAbsolute(way) ? undefined : names.join("/");
}
