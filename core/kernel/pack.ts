import type { JsonObject, Progress, ToolResult } from "../pack/content.ts";
import type { PackmuxError } from "./errors.ts";
import type { Manifest } from "./manifest.ts";

/** A cheap manifest and an expensive thing to open. */
export interface Pack {
  name: string;
  kind: "module" | "server" | "skills";
  manifest: Manifest;
  /** Changes when the code or its settings do, so that an open pack is known to be outdated. */
  revision: string;
  /** How `requires` names it, where that is not by its name: `packmux:git`, or an npm package. */
  origin?: string;
  /** Where the user would look for it, for errors. */
  place?: string;
  /** Goes before its tools' names, as `<prefix>__<tool>`. */
  prefix?: string;
  /** It serves its dependents alone. */
  hidden?: boolean;
  timeout?: number;
  /** For opening, where that differs from `timeout`. */
  openTimeout?: number;
  keepAlive?: boolean;
  /** With `false`, each owner has an opening of its own. */
  shared?: boolean;
  /** Why it has no usable manifest. */
  problem?: PackmuxError;
  /** Something that its user should know, though it works or may work. */
  warning?: string;
  /** What it has but does not offer on this machine. */
  withheld?: readonly { name: string; reason: string }[];
  /** Why its latest version is not the one in use. */
  outdated?: string;
  /** Tries again to get the manifest. The source reports the outcome as a change. */
  retry?: () => Promise<void>;
  /** Reads the manifest afresh, where no file shows that it is stale. */
  refresh?: () => Promise<void>;
  /** Leaves nothing behind when it rejects, and gives up when the signal aborts. */
  open: (signal: AbortSignal, opener?: Peer) => Promise<OpenPack>;
}

export interface OpenPack {
  call: (tool: string, args: JsonObject, invocation: Invocation) => Promise<ToolResult>;
  /** Serves the manifest's `offers`. */
  request?: (method: string, params: JsonObject, invocation: Invocation) => Promise<JsonObject>;
  close: () => Promise<void>;
}

/** The MCP client behind a request, for packs that are servers themselves. */
export interface Peer {
  /** The same in all of one client's requests. */
  id: string;
  /** Its elicitation, sampling and roots. */
  capabilities: JsonObject;
  /** No other client uses this host. */
  exclusive: boolean;
  /** It cannot be asked between its requests. */
  onlyInRequests?: boolean;
  meta?: JsonObject;
  /** What it sends back after a result that asked for input. */
  answers?: { inputResponses?: JsonObject; requestState?: string };
  ask: (method: string, params: JsonObject) => Promise<JsonObject>;
  watchRoots?: (listener: () => void) => () => void;
}

export interface Invocation {
  signal: AbortSignal;
  progress: (update: Progress) => void;
  sessionId?: string;
  /** The session, or the token where there is none. */
  owner?: string;
  peer?: Peer;
  /** Calls `pack/tool` of a dependency, through the pipeline. */
  call: (tool: string, args: unknown) => Promise<ToolResult>;
}

/** Where packs come from. It tells its host when `packs()` has a new answer. */
export interface Source {
  packs: () => readonly Pack[];
  /** Resolves once no pack is waiting to be indexed. */
  settled: () => Promise<void>;
  close: () => Promise<void>;
}

export function isPending(pack: Pack): boolean {
  return pack.problem?.code === "PACK_PENDING";
}
