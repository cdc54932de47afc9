import type { PackEntry } from "../../config/schema.ts";
import { fault, messageOf, type PackmuxError } from "../../kernel/errors.ts";
import { createManifest } from "../../kernel/manifest.ts";
import { RESERVED_NAMES } from "../../kernel/names.ts";
import type { OpenPack, Pack } from "../../kernel/pack.ts";
import type { PackDescription } from "../../runners/description.ts";
import { baseEnv } from "../../system/base-env.ts";
import { createLog, type Log } from "../../system/log.ts";
import type { Env } from "../../system/paths.ts";
import { redactor, secretsIn } from "../../system/secrets.ts";
import type { SourceContext } from "../context.ts";
import { digest, type ManifestCache } from "../manifest-cache.ts";
import { type Stamps, stampsHold } from "../stamps.ts";
import { differingTool, enabledPart, type Indexed, manifestFrom, type ModuleNote } from "./indexed.ts";
import { guessName, type Location } from "./locate.ts";

const LONGEST_IMPORT = 30_000;

export interface ModuleContext extends SourceContext {
  cache: ManifestCache<ModuleNote>;
  hostPaths: () => string[];
  /** Aborts when the source closes. */
  signal: AbortSignal;
}

export type PackOptions = Omit<PackEntry, "from"> & { hidden?: boolean };

/** One configured module pack through its life: indexed, perhaps broken and mended, and opened. */
export class ModulePack {
  location: Location;
  pack: Pack;
  readonly #options: PackOptions;
  readonly #context: ModuleContext;
  #indexing: Promise<void> | undefined;
  /** The files as they were when this process first imported them. */
  #imported: Stamps | undefined;
  #files: readonly string[] = [];

  constructor(location: Location, options: PackOptions, context: ModuleContext) {
    this.location = location;
    this.#options = options;
    this.#context = context;
    const cached = location.missing ? undefined : context.cache.read(this.#cacheKey);
    this.pack =
      cached && stampsHold(cached.note.stamps)
        ? this.#usable(cached)
        : this.#unusable(fault("PACK_PENDING", this.#guessedName));
  }

  /** Gets the manifest afresh and reports the outcome as a change. Callers at the same time share one attempt. */
  index(): Promise<void> {
    return (this.#indexing ??= this.#index().then((pack) => {
      this.#indexing = undefined;
      this.pack = pack;
      this.#context.onChange();
    }));
  }

  /** The files that the pack was last seen to be made of. */
  files(): readonly string[] {
    return this.#files;
  }

  get #cacheKey(): string {
    return `${this.location.kind} ${this.location.path}`;
  }

  get #guessedName(): string {
    return this.#options.name ?? guessName(this.location.path);
  }

  async #index(): Promise<Pack> {
    const { setup, cacheDir, cache, signal } = this.#context;
    try {
      this.location = this.location.again?.() ?? this.location;
      if (this.location.missing) throw new Error(this.location.missing);
      const { indexPack } = await import("./indexer.ts");
      const timeout = this.#options.timeout ?? Math.min(setup.settings.timeout, LONGEST_IMPORT);
      const env = this.#options.isolation === "process" ? baseEnv(setup.env) : process.env;
      const indexed = await indexPack(this.location, {
        cacheDir,
        env,
        timeout,
        signal,
        log: this.#logFor(this.#guessedName, {}),
      });
      await cache.write(this.#cacheKey, indexed);
      return this.#usable(indexed);
    } catch (error) {
      return this.#unusable(fault("PACK_INVALID", this.#guessedName, messageOf(error)));
    }
  }

  #unusable(problem: PackmuxError): Pack {
    const name = this.#guessedName;
    return {
      name,
      kind: "module",
      manifest: createManifest({ name, version: "0.0.0", description: "" }, []),
      revision: problem.code,
      origin: this.location.origin,
      hidden: this.#options.hidden,
      problem,
      retry: () => this.index(),
      open: () => Promise.reject(problem),
    };
  }

  #usable(indexed: Indexed): Pack {
    const { manifest, note } = indexed;
    this.#files = Object.keys(note.stamps);
    const { name = manifest.name, config, prefix, timeout, hidden, isolation } = this.#options;
    if (RESERVED_NAMES.includes(name)) {
      return this.#unusable(
        fault("PACK_INVALID", name, 'its name is reserved. Give it another "name" in the config.'),
      );
    }
    return {
      name,
      kind: "module",
      manifest: enabledPart(manifest, config),
      revision: digest([note.stamps, config, isolation, this.#declaredEnv(indexed)]),
      origin: this.location.origin,
      prefix: prefix || undefined,
      hidden,
      timeout,
      retry: async () => (stampsHold(note.stamps) ? undefined : this.index()),
      open: (signal) => this.#open(name, indexed, signal),
    };
  }

  async #open(name: string, indexed: Indexed, signal: AbortSignal): Promise<OpenPack> {
    const { setup, cacheDir, hostPaths } = this.#context;
    const { config = {}, isolation = this.location.kind === "npm" ? "process" : "inline" } = this.#options;
    const { entry, stamps } = indexed.note;
    const env = this.#declaredEnv(indexed);
    const settings = {
      config,
      env,
      configName: setup.file ?? "the config",
      configDir: setup.root,
      hostPaths: hostPaths(),
    };
    const hooks = {
      signal,
      log: this.#logFor(name, env),
      verify: (found: PackDescription) => this.#verify(indexed, found),
    };

    if (isolation === "process") {
      const { startInProcess } = await import("../../runners/process.ts");
      return startInProcess({ entry, cacheDir, settings, env: { ...baseEnv(setup.env), ...env } }, hooks);
    }
    const { importProgram } = await import("../../runners/inline.ts");
    const stale = this.#imported && !stampsHold(this.#imported) ? Object.keys(stamps) : undefined;
    this.#imported ??= stamps;
    return (await importProgram(entry, { cacheDir, stale })).start(settings, hooks);
  }

  /** Local code is its user's and has the last word. A package must be what its manifest said. */
  #verify({ manifest }: Indexed, found: PackDescription): void {
    const actual = manifestFrom({ ...manifest, tools: found.tools });
    if (this.location.kind !== "local") {
      const tool = differingTool(manifest, actual);
      if (tool)
        throw new Error(
          `its code differs from its mcp-pack.json in "${tool}". Its author must run "packmux build".`,
        );
    } else if (digest([...actual.details()]) !== digest([...manifest.details()])) {
      this.pack = { ...this.pack, manifest: enabledPart(actual, this.#options.config) };
      this.#context.onChange();
    }
  }

  #declaredEnv({ manifest }: Indexed): Env {
    return Object.fromEntries((manifest.env ?? []).map((name) => [name, this.#context.setup.env[name]]));
  }

  #logFor(name: string, env: Env): Log {
    const redact = redactor(secretsIn(env));
    return createLog((level, message) => this.#context.log[level](`[${name}] ${redact(message)}`));
  }
}
