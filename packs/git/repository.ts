import { posix } from "node:path";
import type { ToolContext } from "packmux/pack";
import { EMPTY_VARIABLE, runGit } from "./run.ts";

export type Context = ToolContext<{ folder: string }>;

export interface Repository {
  folder: string;
  /** The way from the repository's top down to `folder`: empty, or ending in a slash. */
  prefix: string;
  git: (...args: string[]) => Promise<string>;
  /** Turns a path from the repository's top into one from `folder`, which is what every tool takes. */
  local: (path: string) => string;
  /** The object that a revision names, if any. */
  find: (revision: string) => Promise<string | undefined>;
}

/** Opened for each call, since the repository's config may have changed since the last. */
export async function openRepository({ state: { folder }, signal }: Context): Promise<Repository> {
  const [location, keys] = await Promise.all([
    runGit(folder, ["rev-parse", "--show-prefix"], signal),
    runGit(folder, ["config", "--list", "--name-only", "-z"], signal),
  ]);
  const prefix = location.replace(/\n$/, "");
  const overrides = withoutFilters(keys.split("\0"));
  const git = (...args: string[]): Promise<string> => runGit(folder, [...overrides, ...args], signal);
  return {
    folder,
    prefix,
    git,
    local: (path) => posix.relative(`/${prefix}`, `/${path}`) || ".",
    find: (revision) =>
      git("rev-parse", "--verify", "--quiet", "--end-of-options", revision).then(
        (hash) => hash.trim(),
        () => {
          signal.throwIfAborted();
          return undefined;
        },
      ),
  };
}

/** No switch turns content filters off, so each one in the config is emptied by name. */
function withoutFilters(keys: readonly string[]): string[] {
  return keys
    .filter((key) => /^filter\..*\.(clean|smudge|process|required)$/s.test(key))
    .map((key) => {
      if (key.includes("\uFFFD")) {
        throw new Error("The git config has a filter whose name is not UTF-8, so it cannot be turned off.");
      }
      // Unlike -c, this form takes a name that contains "=".
      return `--config-env=${key}=${EMPTY_VARIABLE}`;
    });
}
