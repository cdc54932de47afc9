import { Catalog } from "./catalog.ts";
import { Events } from "./events.ts";
import { Loader } from "./loader.ts";
import type { Pack } from "./pack.ts";
import type { Policy } from "./policy.ts";

/** What all sessions of a host share: the catalog, the policy and the open packs. */
export class Kernel {
  readonly events = new Events();
  readonly loader: Loader;
  readonly policy: Policy;
  catalog: Catalog;

  constructor(policy: Policy, packs: readonly Pack[]) {
    this.policy = policy;
    this.catalog = new Catalog(packs);
    this.loader = new Loader(policy, this.events);
  }

  /** Moves every session to these packs. Running calls finish on the old ones. */
  setPacks(packs: readonly Pack[]): void {
    const catalog = (this.catalog = new Catalog(packs));
    this.events.emit("catalog", undefined);
    const current = new Set(packs.map((pack) => catalog.resolve(pack).key));
    this.loader.retireExcept((key) => current.has(key));
  }

  /** Gives a pack whose manifest, or whose dependencies' manifests, could not be had another chance. */
  async retry(pack: Pack): Promise<void> {
    const { dependencies, problem } = this.catalog.resolve(pack);
    if (problem) await Promise.all([pack.retry?.(), ...dependencies.map((other) => this.retry(other.pack))]);
  }
}
