import { Catalog } from "../kernel/catalog.ts";
import { messageOf, PackmuxError } from "../kernel/errors.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { type Hold, releaseAll } from "../kernel/loader.ts";
import type { Pack } from "../kernel/pack.ts";

/** The old version holds what the new one needs, so it has to go first. */
const CLASH = /EADDRINUSE/;

/** Lets a pack's new version take over only once it has opened. Until one does, the old version stands in. */
export class Takeover {
  readonly #kernel: Kernel;
  /** By the name and revision of the version that failed. */
  readonly #standIns = new Map<string, Pack>();
  #tried = "";

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  withStandIns(packs: readonly Pack[]): Pack[] {
    return packs.map((pack) => this.#standIns.get(versionOf(pack)) ?? pack);
  }

  /** Opens the successors of the packs that are open, and keeps them so until `commit` has run. */
  async run(candidates: () => readonly Pack[], commit: () => void): Promise<void> {
    const holds: Hold[] = [];
    // A version that failed gets another try after any save, but not after every stir in a watched folder.
    const versions = candidates().map(versionOf).join();
    if (versions !== this.#tried) this.#standIns.clear();
    this.#tried = versions;
    try {
      // Each stand-in changes what its dependents are built on, so they are tried again.
      for (let known = -1; known < this.#standIns.size;) {
        known = this.#standIns.size;
        const catalog = new Catalog(this.withStandIns(candidates()));
        await Promise.all(catalog.allPacks.map((pack) => this.#tryOut(catalog, pack, holds)));
      }
      commit();
    } finally {
      await releaseAll(holds);
    }
  }

  async #tryOut(catalog: Catalog, pack: Pack, holds: Hold[]): Promise<void> {
    const { catalog: current, loader } = this.#kernel;
    const old = current.allPacks.find(({ name, origin }) => name === pack.name && origin === pack.origin);
    // A server starts for the client that next uses it, and two of one kind seldom run side by side.
    if (old?.kind !== "module" || loader.stateOf(current.resolve(old)).state !== "open") return;
    const next = catalog.resolve(pack);
    if (next.key === current.resolve(old).key) return;

    const hold = loader.hold(next, pack.hidden ? "dependency" : "call");
    holds.push(hold);
    await hold.ready.catch((error: unknown) => {
      const isOwnFault = !(error instanceof PackmuxError && error.code === "DEPENDENCY_FAILED");
      if (isOwnFault && pack.revision !== old.revision && !CLASH.test(messageOf(error)))
        this.#standIns.set(versionOf(pack), { ...old, outdated: messageOf(error) });
    });
  }
}

function versionOf({ name, revision }: Pack): string {
  return `${name} ${revision}`;
}
