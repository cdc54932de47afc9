import { realpathSync } from "node:fs";
import { basename, delimiter, dirname, resolve } from "node:path";
import type { Setup } from "../../config/load.ts";
import { distPath, type Env } from "../../system/paths.ts";
import type { Command } from "../../upstream/dial.ts";

/** The configs of the packmux processes above this one. It catches the wrappers that no command line gives away. */
const ANCESTORS = "PACKMUX_ANCESTORS";

/** Whether a command plainly runs packmux with this very config. */
export function startsSelf({ command, args, cwd }: Command, { file }: Setup): boolean {
  const words = [command, ...args].flatMap((word) => word.split(/(?<=^--config)=/));
  const isPackmux = (word: string): boolean =>
    /^packmux(\.cmd)?$/.test(basename(word)) || real(resolve(cwd, word)) === real(distPath("cli.js"));
  if (!file || !words.some(isPackmux)) return false;
  const flag = words.findLastIndex((word) => word === "--config" || word === "-c");
  const named = real(resolve(cwd, (flag >= 0 && words[flag + 1]) || "."));
  return named === real(file) || (named === real(dirname(file)) && basename(file).startsWith("mcp.config."));
}

export function runsUnderItself({ file, env }: Setup): boolean {
  return file !== undefined && (env[ANCESTORS] ?? "").split(delimiter).includes(real(file));
}

/** What a server's environment gains. */
export function ancestry({ file, env }: Setup): Env {
  return file ? { [ANCESTORS]: [env[ANCESTORS], real(file)].filter(Boolean).join(delimiter) } : {};
}

function real(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
