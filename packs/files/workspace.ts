import { stat } from "node:fs/promises";
import { homedir } from "node:os";
import { resolve } from "node:path";
import pLimit from "p-limit";
import type { SetupContext, ToolContext } from "packmux/pack";
import { z } from "zod";
import { below, realLocation } from "./paths.ts";
import { fold, isRunnable, isSecret, rule, type Rule } from "./protections.ts";

const Globs = z.array(z.string().trim().min(1)).default([]);

export const Config = z.strictObject({
  roots: z.array(z.string().min(1)).min(1).optional(),
  write: z.boolean().default(false),
  allowRead: Globs,
  denyRead: Globs,
  allowWrite: Globs,
  denyWrite: Globs,
});
type Config = z.infer<typeof Config>;

export const Path = z.string().min(1).max(4096);

export type Context = ToolContext<Workspace>;

/** A place inside the roots. */
export interface Location {
  /** The absolute path as it was asked for. */
  asked: string;
  /** The same with every link resolved. All access goes through this one. */
  real: string;
  /** How to name it to a model. */
  shown: string;
}

type Roots = readonly [string, ...string[]];

/** The roots, and what may be done inside them. */
export class Workspace {
  /** Runs changes one at a time, so that parallel edits of a file all land. */
  readonly inTurn = pLimit(1);
  readonly #roots: Roots;
  readonly #hostPaths: readonly string[];
  readonly #rules: Record<"allowRead" | "denyRead" | "allowWrite" | "denyWrite", Rule>;

  constructor(roots: Roots, hostPaths: readonly string[], config: Config) {
    this.#roots = roots;
    this.#hostPaths = hostPaths;
    this.#rules = {
      allowRead: rule(config.allowRead),
      denyRead: rule(config.denyRead),
      allowWrite: rule(config.allowWrite),
      denyWrite: rule(config.denyWrite),
    };
  }

  async locate(path: string): Promise<Location> {
    if (path.includes("\0")) throw new Error("A path cannot contain a NUL character.");
    const asked = resolve(this.#roots[0], expandHome(path));
    const real = await realLocation(asked);
    if (this.rootOf(real) === undefined) {
      throw new Error(`${path} is outside the roots (${this.#roots.join(", ")}).`);
    }
    return { asked, real, shown: this.show(asked) };
  }

  rootOf(real: string): string | undefined {
    return this.#roots.find((root) => below(root, real) !== undefined);
  }

  show(path: string): string {
    const shown = (below(this.#roots[0], path) ?? path) || ".";
    return /\p{Cc}/u.test(shown) ? JSON.stringify(shown) : shown;
  }

  /** Why the file at this absolute path may not be read, if it may not. */
  readRefusal(path: string): string | undefined {
    const names = this.#namesOf(path);
    if (names.some(this.#rules.denyRead)) return "denyRead names it";
    if (names.some(this.#rules.allowRead)) return undefined;
    return names.some(isSecret) ? "it may hold secrets (allowRead lifts this)" : undefined;
  }

  async toRead(path: string): Promise<Location> {
    const location = await this.locate(path);
    refuse(location, this.readRefusal(location.asked) ?? this.readRefusal(location.real));
    return location;
  }

  async toWrite(path: string): Promise<Location> {
    const location = await this.locate(path);
    // Resolved anew each time, since links come and go while the pack is open.
    const targets = await Promise.all(this.#hostPaths.map((host) => realLocation(host).catch(() => host)));
    const hosts = [...this.#hostPaths, ...targets].map(fold);
    refuse(location, this.#writeRefusal(location.asked, hosts) ?? this.#writeRefusal(location.real, hosts));
    return location;
  }

  #writeRefusal(path: string, hosts: readonly string[]): string | undefined {
    const names = this.#namesOf(path);
    if (names.some(this.#rules.denyWrite)) return "denyWrite names it";
    if (names.some(this.#rules.allowWrite)) return undefined;
    const isHosts = hosts.some((host) => below(host, fold(path)) !== undefined);
    return isHosts || names.some(isRunnable) || names.some(isSecret)
      ? "programs take code or settings from it (allowWrite lifts this)"
      : undefined;
  }

  /** The path as seen from each root that holds it, as written and folded. */
  #namesOf(path: string): string[] {
    return this.#roots
      .flatMap((root) => below(root, path) ?? [])
      .flatMap((name) => [name.toLowerCase(), fold(name)]);
  }
}

function refuse({ shown }: Location, reason: string | undefined): void {
  if (reason) throw new Error(`${shown} is protected by the files pack's config: ${reason}.`);
}

function expandHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, homedir);
}

export async function openWorkspace({
  config,
  configDir,
  hostPaths,
}: SetupContext<Config>): Promise<Workspace> {
  const openRoot = async (root: string): Promise<string> => {
    const real = await realLocation(resolve(configDir, expandHome(root)));
    const stats = await stat(real).catch(() => undefined);
    if (!stats?.isDirectory()) throw new Error(`config.roots: ${real} is not a folder.`);
    return real;
  };
  const [first = process.cwd(), ...others] = config.roots ?? [];
  return new Workspace(
    [await openRoot(first), ...(await Promise.all(others.map(openRoot)))],
    hostPaths,
    config,
  );
}
