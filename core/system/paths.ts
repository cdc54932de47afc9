import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import envPaths from "env-paths";

export type Env = Record<string, string | undefined>;

/** This installed copy, found by its own name so that the answer is the same from source and from the bundle. */
export const PACKAGE_ROOT: string = dirname(createRequire(import.meta.url).resolve("packmux/package.json"));

export function distPath(...parts: string[]): string {
  return join(PACKAGE_ROOT, "dist", ...parts);
}

/** A path as people write it in a config: with `~`, and with either kind of slash. */
export function resolvePath(root: string, path: string): string {
  return resolve(
    root,
    path.replaceAll("\\", "/").replace(/^~(?=\/|$)/, () => homedir()),
  );
}

/** With links followed, or as it is if nothing is there. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

export interface UserFolders {
  config: string;
  /** Safe to delete. */
  cache: string;
  /** Logins, backups and the usage log. */
  state: string;
  /** Downloaded models and their runtime. */
  models: string;
}

export function userFolders(env: Env): UserFolders {
  const platform = envPaths("packmux", { suffix: "" });
  const home = env.PACKMUX_HOME?.trim();
  const cache = home ? resolve(home, "cache") : platform.cache;
  return {
    config: platform.config,
    cache,
    models: resolve(env.PACKMUX_MODELS?.trim() || join(cache, "models")),
    state: home ? resolve(home, "state") : platform.data,
  };
}
