import { join } from "node:path";
import pLimit from "p-limit";
import { serverEntry } from "../../config/server-entry.ts";
import { fault, messageOf } from "../../kernel/errors.ts";
import { packNameFrom, RESERVED_NAMES } from "../../kernel/names.ts";
import type { Pack } from "../../kernel/pack.ts";
import { nameMatcher } from "../../kernel/selectors.ts";
import { describeIssues } from "../../system/issues.ts";
import type { ConfiguredSource, SourceContext } from "../context.ts";
import { digest, ManifestCache } from "../manifest-cache.ts";
import { type Member, Members } from "../members.ts";
import { unusablePack } from "../unusable.ts";
import { launchOf } from "./launch.ts";
import { runsUnderItself, startsSelf } from "./self.ts";
import { type ServerContext, ServerPack } from "./server-pack.ts";

/** Starting a server is mostly waiting, but each takes about 100 MB. */
const INDEXED_AT_ONCE = 4;

/** The packs of a config's `mcpServers`. A wrong entry spoils only itself. */
export class ServerSource implements ConfiguredSource {
  readonly #context: ServerContext;
  readonly #members = new Members<Member>();
  readonly #closing = new AbortController();

  constructor(host: SourceContext) {
    const cache = new ManifestCache<null>(join(host.cacheDir, "servers"), host.log);
    this.#context = { host, cache, signal: this.#closing.signal, inTurn: pLimit(INDEXED_AT_ONCE) };
  }

  async update(): Promise<void> {
    const { setup } = this.#context.host;
    if (runsUnderItself(setup))
      throw fault(
        "CONFIG_INVALID",
        setup.file ?? "",
        "a server in it starts packmux with this same config. Remove that entry.",
      );
    const entries = Object.entries(setup.settings.mcpServers);
    const recipes = await Promise.all(entries.map(([key, raw]) => this.#recipeFor(key, raw)));
    this.#members.reset();
    for (const recipe of recipes) if (recipe) this.#members.add(digest(recipe.from), recipe.create);
  }

  packs(): Pack[] {
    return this.#members.all().map(({ pack }) => pack);
  }

  paths(): string[] {
    return [];
  }

  settled(): Promise<void> {
    return this.#members.settled();
  }

  close(): Promise<void> {
    this.#closing.abort("packmux is closing.");
    return this.settled();
  }

  async #recipeFor(key: string, raw: unknown): Promise<{ from: unknown; create: () => Member } | undefined> {
    const { setup } = this.#context.host;
    const name = serverName(key);
    try {
      const { data: entry, error } = serverEntry.safeParse(raw);
      if (!entry)
        throw new Error(
          `${setup.file ?? "createHost"}: ${describeIssues(error.issues, `mcpServers.${key}`)}`,
        );
      if (entry.disabled) return undefined;
      [...(entry.include ?? []), ...entry.exclude, ...Object.keys(entry.tools)].forEach(nameMatcher);
      const launch = await launchOf(entry, setup);
      if ("command" in launch.target && startsSelf(launch.target, setup)) return undefined;
      return {
        from: [name, entry, launch],
        create: () => new ServerPack(name, entry, launch, this.#context),
      };
    } catch (error) {
      const pack = unusablePack(
        { name, kind: "server" },
        fault("PACK_INVALID", name, messageOf(error)),
        undefined,
      );
      return {
        from: [name, messageOf(error)],
        create: () => ({ pack, isStale: () => false, index: async () => {} }),
      };
    }
  }
}

/** Clients allow any text as a server's name. */
export function serverName(key: string): string {
  const name = packNameFrom(key.trim()).replaceAll(/^-+|-+$/g, "") || `server-${digest(key).slice(0, 6)}`;
  return RESERVED_NAMES.includes(name) ? `${name}-server` : name;
}
