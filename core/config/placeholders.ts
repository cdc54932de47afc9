import { homedir } from "node:os";
import { basename, sep } from "node:path";
import type { Env } from "../system/paths.ts";

const PLACEHOLDER = /\$\$\{|\$\{\s*(?:env:(?!-))?([^{}]*?)\s*(?::-([^{}]*))?\}/g;

const BUILT_IN = new Map<string, () => string>([
  ["userHome", homedir],
  ["workspaceFolder", () => process.cwd()],
  ["workspaceFolderBasename", () => basename(process.cwd())],
  ["pathSeparator", () => sep],
  ["/", () => sep],
]);

/** Fills in `${VAR}` and `${VAR:-default}`, and remembers which variables it read and which it missed. */
export class Placeholders {
  readonly used: Env = {};
  readonly unset = new Set<string>();
  readonly #env: Env;

  constructor(env: Env) {
    this.#env = env;
  }

  /** `$${` stands for a literal `${`. What a variable holds is never expanded again. */
  readonly fill = (text: string): string =>
    text.replaceAll(PLACEHOLDER, (_whole, name: string | undefined, fallback: string | undefined) => {
      if (name === undefined) return "${";
      const given = Object.hasOwn(this.#env, name) ? this.#env[name] : undefined;
      const value = BUILT_IN.get(name)?.() ?? (fallback === undefined ? given : given || fallback);
      if (value === undefined) this.unset.add(name);
      return (this.used[name] = value) ?? "";
    });
}
