import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { PackEntry } from "../../config/schema.ts";
import { isPending, type Pack, type Source } from "../../kernel/pack.ts";
import { findRequired } from "../../kernel/resolver.ts";
import { PACKAGE_ROOT, userFolders } from "../../system/paths.ts";
import type { SourceContext } from "../context.ts";
import { ManifestCache } from "../manifest-cache.ts";
import { FileCode } from "./file-code.ts";
import { globBase, isGlob, isPath, type Location, locate, locateAll } from "./locate.ts";
import { type ModuleContext, ModulePack, type PackOptions } from "./module-pack.ts";
import { ObjectCode } from "./object-code.ts";
import type { PackCode } from "./pack-code.ts";

/** The packs of a config's `packs`, and those that they require. */
export class ModuleSource implements Source {
  readonly #context: ModuleContext;
  readonly #members: ModulePack[] = [];
  readonly #indexing = new Set<Promise<void>>();
  readonly #closing = new AbortController();

  private constructor(context: SourceContext) {
    this.#context = {
      ...context,
      cache: new ManifestCache(join(context.cacheDir, "modules"), context.log),
      signal: this.#closing.signal,
      hostPaths: () => this.#hostPaths(),
      onChange: () => {
        this.#addRequired();
        context.onChange();
      },
    };
  }

  /** Returns as soon as the cache is read. What it lacked is indexed in the background. */
  static async start(context: SourceContext): Promise<ModuleSource> {
    const source = new ModuleSource(context);
    const { settings, root } = context.setup;
    const named = settings.packs.flatMap(({ from }) =>
      typeof from === "string" && !isGlob(from) ? locate(from, root).path : [],
    );
    for (const entry of settings.packs) await source.#addEntry(entry, named);
    source.#addRequired();
    return source;
  }

  packs(): Pack[] {
    const packs = this.#members.map(({ pack }) => pack);
    // A broken pack's name is a guess, and a guess must not clash with a real name.
    const taken = new Set(packs.filter(({ problem, hidden }) => !problem && !hidden).map(({ name }) => name));
    return packs.map((pack) => {
      if (!pack.problem || pack.hidden) return pack;
      let name = pack.name;
      for (let nth = 2; taken.has(name); nth++) name = `${pack.name}-${nth}`;
      taken.add(name);
      return name === pack.name ? pack : { ...pack, name };
    });
  }

  async settled(): Promise<void> {
    while (this.#indexing.size > 0) await Promise.all(this.#indexing);
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.settled();
  }

  /** A pack that has an entry of its own, among `named`, takes its settings from that and not from a glob. */
  async #addEntry({ from, ...options }: PackEntry, named: readonly string[]): Promise<void> {
    const { setup, log } = this.#context;
    if (typeof from !== "string")
      return this.#add(new ObjectCode(from, options.name ?? from.name ?? "", setup), options);
    if (!isGlob(from)) return this.#addFiles(locate(from, setup.root), options);

    const locations = await locateAll(from, setup.root);
    if (locations.length === 0) log.warn(`packs: "${from}" matches no pack in ${setup.root}.`);
    const known = new Set([...named, ...this.#members.map(({ code }) => code.location.path)]);
    for (const location of locations) if (!known.has(location.path)) this.#addFiles(location, options);
  }

  #addFiles(location: Location, options: PackOptions): void {
    this.#add(new FileCode(location, options.isolation, this.#context), options);
  }

  #add(code: PackCode, options: PackOptions): void {
    const member = new ModulePack(code, options, this.#context);
    this.#members.push(member);
    if (!isPending(member.pack)) return;
    const indexing = member.index().finally(() => this.#indexing.delete(indexing));
    this.#indexing.add(indexing);
  }

  /** Adds, for their dependents alone, the first-party and npm packs that the config does not name. */
  #addRequired(): void {
    for (const { pack, code } of this.#members) {
      const { location } = code;
      for (const wanted of Object.keys(pack.manifest.requires ?? {})) {
        const present = findRequired(
          this.#members.map((member) => member.pack),
          wanted,
        );
        // What an npm pack installed beside itself goes before a local pack that happens to share the name.
        if (isPath(wanted) || present?.origin === wanted || (present && location.kind !== "npm")) continue;
        const found = locate(wanted, location.path);
        const isKnown = this.#members.some((member) => member.code.location.origin === found.origin);
        if (!isKnown && existsSync(join(found.path, "mcp-pack.json")))
          this.#addFiles(found, { hidden: true });
      }
    }
  }

  #hostPaths(): string[] {
    const { settings, root, file, env } = this.#context.setup;
    const globbed = settings.packs.flatMap(({ from }) =>
      typeof from === "string" && isGlob(from) ? globBase(from, root) : [],
    );
    const packs = this.#members.flatMap((member) => {
      const { kind, path } = member.code.location;
      return kind === "object" ? member.files() : [path, ...member.files()];
    });
    const own = [join(PACKAGE_ROOT, "dist"), ...Object.values<string>({ ...userFolders(env) })];
    return [
      ...new Set([
        ...(file ? [file, join(dirname(file), ".env")] : []),
        ...this.#context.setup.imports,
        ...globbed,
        ...packs,
        ...own,
      ]),
    ];
  }
}
