import type { PackEntry } from "../../config/schema.ts";
import type { OpenPack } from "../../kernel/pack.ts";
import type { PackSettings, StartHooks } from "../../runners/program.ts";
import { baseEnv } from "../../system/base-env.ts";
import type { SourceContext } from "../context.ts";
import { type Stamps, stampsHold } from "../stamps.ts";
import type { Indexed } from "./indexed.ts";
import type { IndexOptions } from "./indexer.ts";
import { guessName, type Location } from "./locate.ts";
import type { PackCode } from "./pack-code.ts";

/** A pack in a file, a folder or a package, which runs in this process or in one of its own. */
export class FileCode implements PackCode {
  location: Location;
  readonly #isolation: PackEntry["isolation"];
  readonly #context: SourceContext;
  /** The files as they were when this process first imported them. */
  #imported: Stamps | undefined;

  constructor(location: Location, isolation: PackEntry["isolation"], context: SourceContext) {
    this.location = location;
    this.#isolation = isolation ?? (location.kind === "npm" ? "process" : "inline");
    this.#context = context;
  }

  get guessedName(): string {
    return guessName(this.location.path);
  }

  get cacheKey(): string | undefined {
    return this.location.missing ? undefined : `${this.location.kind} ${this.location.path}`;
  }

  async index(options: IndexOptions): Promise<Indexed> {
    this.location = this.location.again?.() ?? this.location;
    if (this.location.missing) throw new Error(this.location.missing);
    const { indexPack } = await import("./indexer.ts");
    const env = this.#isolation === "process" ? baseEnv(this.#context.setup.env) : options.env;
    return indexPack(this.location, { ...options, env });
  }

  async start(
    { note: { entry, stamps } }: Indexed,
    settings: PackSettings,
    hooks: StartHooks,
  ): Promise<OpenPack> {
    const { setup, cacheDir } = this.#context;
    if (this.#isolation === "process") {
      const { startInProcess } = await import("../../runners/process.ts");
      return startInProcess(
        { entry, cacheDir, settings, env: { ...baseEnv(setup.env), ...settings.env } },
        hooks,
      );
    }
    const { importProgram } = await import("../../runners/inline.ts");
    const stale = this.#imported && !stampsHold(this.#imported) ? Object.keys(stamps) : undefined;
    this.#imported ??= stamps;
    return (await importProgram(entry, { cacheDir, stale })).start(settings, hooks);
  }
}
