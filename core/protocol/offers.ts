import { UriTemplate } from "@modelcontextprotocol/server";
import type { Offers } from "../kernel/manifest.ts";
import { prefixed } from "../kernel/names.ts";
import type { Pack } from "../kernel/pack.ts";
import type { Session } from "../kernel/session.ts";

/** Where a prompt or a resource comes from, and what that pack calls it. */
interface Origin {
  pack: Pack;
  ownName: string;
}

/** The prompts and resources that a session may use, from manifests alone, and the way back to their packs. */
export class OfferTable {
  readonly prompts: Offers["prompts"] = [];
  readonly resources: Offers["resources"] = [];
  readonly resourceTemplates: Offers["resourceTemplates"] = [];
  readonly #session: Session;
  readonly #packs: readonly Pack[];
  readonly #prompts = new Map<string, Origin>();
  /** By URI and by template. */
  readonly #resources = new Map<string, Pack>();

  constructor(session: Session) {
    this.#session = session;
    // A profile that picks some of a server's tools does not mean to open all of its data.
    this.#packs = session.reach.wholePacks().filter((pack) => pack.manifest.offers);
    for (const pack of this.#packs) {
      const { prompts = [], resources = [], resourceTemplates = [] } = pack.manifest.offers ?? {};
      for (const prompt of prompts) {
        const wanted = prefixed(pack.prefix, prompt.name);
        const name = this.#prompts.has(wanted) ? prefixed(pack.name, prompt.name) : wanted;
        this.#prompts.set(name, { pack, ownName: prompt.name });
        this.prompts.push({ ...prompt, name });
      }
      this.resources.push(...resources.filter(({ uri }) => this.#claim(uri, pack)));
      this.resourceTemplates.push(
        ...resourceTemplates.filter(({ uriTemplate }) => this.#claim(uriTemplate, pack)),
      );
    }
  }

  prompt(name: string): Origin | undefined {
    return this.#prompts.get(name);
  }

  /** The packs to ask for a URI, in order. A link in a result is often in no list, but its server is open. */
  holdersOf(uri: string): Pack[] {
    const template = this.resourceTemplates.find(({ uriTemplate }) => fits(uriTemplate, uri));
    const known = this.#resources.get(uri) ?? (template && this.#resources.get(template.uriTemplate));
    if (known) return [known];
    const { kernel, reach } = this.#session;
    const isOpen = (pack: Pack): boolean =>
      kernel.loader.stateOf(reach.catalog.resolve(pack)).state === "open";
    return this.#packs.length === 1 ? [...this.#packs] : this.#packs.filter(isOpen);
  }

  /** URIs pass unchanged, so where two packs list one, the earlier keeps it. */
  #claim(uri: string, pack: Pack): boolean {
    return !this.#resources.has(uri) && !!this.#resources.set(uri, pack);
  }
}

function fits(template: string, uri: string): boolean {
  try {
    return new UriTemplate(template).match(uri) !== null;
  } catch {
    return false;
  }
}
