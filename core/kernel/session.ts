import { nearest } from "../common/nearest.ts";
import type { JsonObject, ToolResult } from "../pack/content.ts";
import { fault, messageOf } from "./errors.ts";
import type { Kernel } from "./kernel.ts";
import { type Hold, releaseAll } from "./loader.ts";
import { BUILT_IN_PROFILES } from "./names.ts";
import type { Pack, Peer } from "./pack.ts";
import { type Caller, type CallOptions, runInPack, runTool } from "./pipeline.ts";
import { chooseProfile, type Policy, reachUnder } from "./policy.ts";
import type { MetaTools, Profile, ProfileChoice } from "./profiles.ts";
import type { Reach } from "./reach.ts";
import { ownedBy, type Resolved } from "./resolver.ts";
import { select } from "./selectors.ts";
import type { Tool } from "./tool.ts";

export interface SessionOptions {
  id?: string;
  /** Asked again when the config changes. */
  choose: () => ProfileChoice;
  /** Further profiles that cap the reach, such as the server's own. */
  within?: () => readonly ProfileChoice[];
  /** Loads and switches never change the list. */
  fixed?: boolean;
  /** Names the sessionless callers who share it. Their loads leave no trace, so none affects another. */
  sharedBy?: string;
}

export interface LoadOutcome {
  tools: Tool[];
  /** The reason for each pack that did not open. */
  failed: Map<string, string>;
}

/** The profiles that bound a session, as one policy gives them. */
interface Chosen {
  policy: Policy;
  own: Profile;
  bounds: readonly Profile[];
}

/** One client's view of the host: a reach that is fixed, and a list that it can change. */
export class Session {
  readonly kernel: Kernel;
  readonly id: string | undefined;
  /** Whose stored results and unshared packs it uses. */
  readonly owner: string | undefined;
  readonly isShared: boolean;
  readonly fixed: boolean;
  /** Hears when the list may have changed. */
  onChange?: () => void;
  /** The client, as of its latest request. */
  peer?: Peer;
  reach: Reach;
  readonly #options: SessionOptions;
  #chosen: Chosen;
  /** What `load_tools` put in the place of the chosen profile's list. */
  #switched: Profile | undefined;
  /** Tool ids, in the order of loading, so that the list grows only at its end. */
  readonly #loaded = new Set<string>();
  /** Ids of the profile's own tools that were unloaded. */
  readonly #dropped = new Set<string>();
  /** Packs that were loaded whole, and so list the tools that they gain. */
  readonly #whole = new Set<string>();
  readonly #holds = new Map<string, Hold>();
  readonly #stopFollowing: () => void;
  #closed = false;

  constructor(kernel: Kernel, options: SessionOptions) {
    this.kernel = kernel;
    this.id = options.id;
    this.owner = options.sharedBy ?? options.id;
    this.isShared = options.sharedBy !== undefined;
    this.fixed = this.isShared || (options.fixed ?? false);
    this.#options = options;
    this.#chosen = this.#choose();
    this.reach = reachUnder(kernel.policy, kernel.catalog, this.#chosen.bounds);
    this.#stopFollowing = kernel.events.on("catalog", () => this.#followCatalog());
  }

  get profile(): Profile {
    return this.#switched ?? this.#chosen.own;
  }

  get isClosed(): boolean {
    return this.#closed;
  }

  get metaTools(): MetaTools {
    return this.#chosen.own.metaTools;
  }

  /** The profile's tools in the catalog's order, then the loaded ones. */
  listed(): Tool[] {
    const own = this.toolsOf(this.profile);
    const all = this.fixed
      ? own
      : new Set([...own.filter((tool) => !this.#dropped.has(tool.id)), ...this.loadedTools()]);
    return [...all].filter((tool) => tool.isListable);
  }

  /** What a profile lists within this session's reach. */
  toolsOf(profile: Profile): Tool[] {
    if (profile.include.length === 0) return [];
    const narrowed = this.#chosen.bounds.includes(profile)
      ? this.reach
      : reachUnder(this.kernel.policy, this.reach.catalog, [...this.#chosen.bounds, profile]);
    const included = new Set(narrowed.select(profile.include));
    return narrowed.tools.filter((tool) => included.has(tool));
  }

  resolve(pack: Pack): Resolved {
    return ownedBy(this.owner, this.reach.catalog.resolve(pack));
  }

  isCore(): (tool: Tool) => boolean {
    return select(this.kernel.policy.core, this.reach.catalog).hasTool;
  }

  /** Opens the packs of the selected tools, and lists the tools of those that opened. */
  async load(selectors: readonly string[]): Promise<LoadOutcome> {
    await Promise.all(this.#packsFor(selectors).map((pack) => this.kernel.retry(pack)));
    const failed = new Map<string, string>();
    const opened = new Map<string, Hold>();
    const open = async (pack: Pack): Promise<void> => {
      const hold = this.kernel.loader.hold(this.resolve(pack), this.isShared ? "call" : "load", this.peer);
      opened.set(pack.name, hold);
      await hold.ready.catch((error: unknown) => failed.set(pack.name, messageOf(error)));
    };
    await Promise.all(this.#packsFor(selectors).map(open));

    // Selected again, since opening a server can change its tools.
    const isOpen = ({ name }: Pack): boolean => !this.#closed && opened.has(name) && !failed.has(name);
    const tools = this.reach.select(selectors).filter((tool) => isOpen(tool.pack));
    const { hasAllOf } = select(selectors, this.reach.catalog);
    if (!this.isShared) {
      for (const tool of tools) this.#loaded.add(tool.id);
      for (const pack of this.reach.packs) if (isOpen(pack) && hasAllOf(pack)) this.#whole.add(pack.name);
    }
    await Promise.all([this.#applyChange(), releaseAll(opened.values())]);
    return { tools, failed };
  }

  /** Unlists at once, all but `core`. A pack that is left with no hold closes when its running calls end. */
  async unload(selectors: readonly string[]): Promise<Tool[]> {
    const { hasTool, hasAllOf } = select(selectors, this.reach.catalog);
    const before = this.listed();
    const isCore = this.isCore();
    for (const tool of this.loadedTools()) if (hasTool(tool)) this.#loaded.delete(tool.id);
    for (const tool of before) if (hasTool(tool) && !isCore(tool)) this.#dropped.add(tool.id);
    for (const pack of this.reach.packs) if (hasAllOf(pack)) this.#whole.delete(pack.name);
    const after = new Set(this.listed());
    await this.#applyChange();
    return before.filter((tool) => !after.has(tool));
  }

  loadedTools(): Tool[] {
    const { reach } = this;
    return [...this.#loaded].flatMap((id) => reach.catalog.tool(id) ?? []).filter((tool) => reach.has(tool));
  }

  /** Takes back loads that the model did not ask to end, so their packs keep their state until `idleTimeout`. */
  evict(tools: readonly Tool[]): Promise<void> {
    for (const { id, pack } of tools) if (this.#loaded.delete(id)) this.#whole.delete(pack.name);
    return this.#applyChange(true);
  }

  /** Replaces the list by a profile's, and gives that profile's tools. The reach and the meta-tools stay. */
  async switchTo(name: string): Promise<Tool[]> {
    const { policy, catalog } = this.kernel;
    const profile = chooseProfile(policy, catalog, { profile: name }, this.#chosen.bounds);
    const known = [
      ...BUILT_IN_PROFILES,
      ...policy.profiles.keys(),
      ...this.reach.packs.map((pack) => pack.name),
    ];
    const unknown = profile.name.split(",").find((part) => !known.includes(part));
    if (unknown !== undefined) throw fault("PROFILE_UNKNOWN", unknown.slice(0, 200), nearest(unknown, known));
    if (!this.fixed) this.#switched = profile;
    await this.#forgetLoads();
    return this.toolsOf(profile);
  }

  async call(name: string, args: unknown, options: CallOptions): Promise<ToolResult> {
    return runTool(this.#caller(), this.reach.tool(name), args, options);
  }

  /** Gets one of a pack's prompts, resources or completions. */
  async request(
    pack: Pack,
    method: string,
    params: JsonObject,
    options: Omit<CallOptions, "route">,
  ): Promise<JsonObject> {
    const target = { pack, name: method, id: pack.name, readOnly: true };
    return runInPack(
      this.#caller(),
      target,
      { ...options, route: "direct" },
      (open, invocation) =>
        open.request?.(method, params, invocation) ??
        Promise.reject(fault("PACK_INVALID", pack.name, "it has only tools.")),
    );
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.onChange = undefined;
    this.#stopFollowing();
    if (!this.isShared) this.kernel.loader.retire((key, wasOver) => wasOver || key.endsWith(`/${this.id}`));
    await this.#forgetLoads();
  }

  #choose(): Chosen {
    const { policy, catalog } = this.kernel;
    const outer = (this.#options.within?.() ?? []).map((cap) => chooseProfile(policy, catalog, cap));
    const own = chooseProfile(policy, catalog, this.#options.choose(), outer);
    return { policy, own, bounds: [...outer, own] };
  }

  #caller(): Caller {
    if (this.#closed) throw fault("CLOSED");
    return { kernel: this.kernel, reach: this.reach, sessionId: this.id, owner: this.owner };
  }

  #packsFor(selectors: readonly string[]): Pack[] {
    const { mentions } = select(selectors, this.reach.catalog);
    const broken = this.reach.packs.filter((pack) => pack.problem && mentions(pack));
    return [...new Set([...this.reach.select(selectors).map((tool) => tool.pack), ...broken])];
  }

  #forgetLoads(): Promise<void> {
    for (const set of [this.#loaded, this.#dropped, this.#whole]) set.clear();
    return this.#applyChange();
  }

  #followCatalog(): void {
    const previous = this.reach.catalog;
    // Otherwise `auto` keeps its verdict. A name that meant nothing may mean a pack that has just arrived.
    if (this.#chosen.policy !== this.kernel.policy || this.#chosen.own.unknown.length > 0)
      this.#chosen = this.#choose();
    this.reach = reachUnder(this.kernel.policy, this.kernel.catalog, this.#chosen.bounds);
    for (const pack of this.reach.packs.filter(({ name }) => this.#whole.has(name))) {
      for (const tool of this.reach.toolsOf(pack)) if (!previous.tool(tool.id)) this.#loaded.add(tool.id);
    }
    // Nobody unloaded the tools that have gone, and their server may hold a login.
    void this.#applyChange(true);
  }

  /** Holds exactly the packs that have a loaded tool, each in its current version, and tells the listener. */
  #applyChange(mayLinger?: boolean): Promise<void> {
    const outdated = new Map(this.#holds);
    for (const pack of new Set(this.loadedTools().map((tool) => tool.pack))) {
      const resolved = this.resolve(pack);
      if (!this.#holds.has(resolved.key)) this.#holds.set(resolved.key, this.#hold(pack));
      outdated.delete(resolved.key);
    }
    for (const key of outdated.keys()) this.#holds.delete(key);
    this.onChange?.();
    return releaseAll(outdated.values(), mayLinger);
  }

  /** A hold whose opening failed holds nothing, so it must not stand in the way of the next one. */
  #hold(pack: Pack): Hold {
    const hold = this.kernel.loader.hold(this.resolve(pack), "load", this.peer);
    hold.ready.catch(() => this.#holds.get(hold.key) === hold && this.#holds.delete(hold.key));
    return hold;
  }
}
