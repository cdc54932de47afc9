import { fault } from "./errors.ts";
import type { ToolSummary } from "./manifest.ts";
import { hashedName, META_TOOL_NAMES, prefixed, safeName } from "./names.ts";
import type { Pack } from "./pack.ts";
import { createResolver, type Resolved } from "./resolver.ts";
import { Tool } from "./tool.ts";

/** The packs and tools of one moment. It never changes; a host replaces it whole. */
export class Catalog {
  /** Every pack, in the config's order, those that serve only their dependents included. */
  readonly allPacks: readonly Pack[];
  /** What sessions can use, by priority and then in the config's order. */
  readonly packs: readonly Pack[];
  readonly tools: readonly Tool[];
  readonly warnings: string[] = [];
  readonly resolve: (pack: Pack) => Resolved;
  readonly #packsByName = new Map<string, Pack>();
  readonly #toolsByName = new Map<string, Tool>();
  readonly #toolsByPack = new Map<Pack, Tool[]>();

  constructor(packs: readonly Pack[]) {
    for (const pack of packs) {
      if (!pack.hidden) {
        const rival = this.#packsByName.get(pack.name);
        if (rival)
          throw fault(
            "PACK_DUPLICATE",
            pack.name,
            [rival, pack].map(({ place, kind }) => place ?? kind),
          );
        this.#packsByName.set(pack.name, pack);
      }
      this.#toolsByPack.set(pack, this.#nameTools(pack));
    }
    this.allPacks = packs;
    this.packs = [...this.#packsByName.values()].sort(
      (a, b) => (b.manifest.priority ?? 0) - (a.manifest.priority ?? 0),
    );
    this.tools = this.packs.flatMap((pack) => this.toolsOf(pack));
    this.resolve = createResolver(packs);
  }

  pack(name: string): Pack | undefined {
    return this.#packsByName.get(name);
  }

  toolsOf(pack: Pack): readonly Tool[] {
    return this.#toolsByPack.get(pack) ?? [];
  }

  /** By listed name, else by `pack/tool`. */
  tool(name: string): Tool | undefined {
    const listed = this.#toolsByName.get(name);
    if (listed) return listed;
    const pack = this.pack(name.slice(0, Math.max(name.indexOf("/"), 0)));
    return pack && this.toolsOf(pack).find((tool) => tool.id === name);
  }

  /** These tools, and after them those that they need. */
  withNeeds(tools: Iterable<Tool>): Set<Tool> {
    const all = new Set(tools);
    for (const tool of all) {
      for (const name of tool.needs ?? []) {
        const needed = this.tool(`${tool.pack.name}/${name}`) ?? this.tool(name);
        if (needed) all.add(needed);
      }
    }
    return all;
  }

  #nameTools(pack: Pack): Tool[] {
    const summaries = pack.manifest.tools;
    if (pack.hidden) return summaries.map((summary) => new Tool(pack, summary, summary.name));
    // Names that need no cleaning claim first, so that `a.b` never takes the place of `a_b`.
    return summaries
      .map((summary) => (safeName(summary.name) === summary.name ? this.#claim(pack, summary) : summary))
      .map((named) => (named instanceof Tool ? named : this.#claim(pack, named)));
  }

  #claim(pack: Pack, summary: ToolSummary): Tool {
    const isFree = (name: string): boolean => !this.#toolsByName.has(name) && !META_TOOL_NAMES.includes(name);
    const wanted = safeName(prefixed(pack.prefix, summary.name));
    let name = wanted;
    if (!isFree(name)) {
      const id = `${pack.name}/${summary.name}`;
      const qualified = prefixed(pack.name, summary.name);
      name = isFree(safeName(qualified)) ? safeName(qualified) : hashedName(qualified, id);
      const owner = this.#toolsByName.get(wanted)?.id ?? "packmux";
      this.warnings.push(`"${wanted}" is taken by ${owner}, so ${id} is listed as "${name}".`);
    }
    const tool = new Tool(pack, summary, name);
    this.#toolsByName.set(name, tool);
    return tool;
  }
}
