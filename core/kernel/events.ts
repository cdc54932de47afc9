import type { ErrorCode } from "./errors.ts";
import type { Reach } from "./reach.ts";
import type { Tool } from "./tool.ts";

/** How a call arrived: by the tool's own name, by call-through, by its read-only form, or from another pack. */
export type Route = "direct" | "through" | "readonly" | "dependency";

/** The tools that a meta-tool's answer is about, and that answer's size. */
interface Answered {
  owner?: string;
  tools: readonly Tool[];
  tokens: number;
}

/** Tools are named `pack/tool`. No event carries arguments or results. */
export interface EventMap {
  pack: { pack: string; state: "open" | "closed" | "failed"; ms: number; reason?: string };
  call: { owner?: string; tool: string; route: Route; ms: number; error?: ErrorCode | "TOOL_FAILED" };
  /** A model was given its list. `tools` and `tokens` count the meta-tools too. */
  list: {
    owner?: string;
    profile: string;
    /** What `full` would list in its place. */
    reach: Reach;
    listed: readonly Tool[];
    tools: number;
    tokens: number;
  };
  search: Answered & { query: string; ms: number };
  load: Answered;
  unload: Answered;
  /** The host has a new catalog. */
  catalog: undefined;
}

type Listener<Name extends keyof EventMap> = (event: EventMap[Name]) => void;

export class Events {
  readonly #listeners: { [Name in keyof EventMap]?: Set<Listener<Name>> } = {};

  /** Returns the function that stops listening. */
  on<Name extends keyof EventMap>(name: Name, listener: Listener<Name>): () => void {
    const listeners: Set<Listener<Name>> = (this.#listeners[name] ??= new Set<never>());
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  emit<Name extends keyof EventMap>(name: Name, event: EventMap[Name]): void {
    for (const listener of this.#listeners[name] ?? []) listener(event);
  }
}
