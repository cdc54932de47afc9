import type { JsonObject, Progress, ToolAnnotations, ToolResult } from "./content.ts";
import type { Accepted, Parsed, Schema } from "./schema.ts";

export type Log = Record<"debug" | "info" | "warn" | "error", (message: string) => void>;

interface PackContext<Config> {
  /** The pack's `config` from the user's file, parsed by the pack's own schema. */
  config: Config;
  /** The variables that the pack declared in `env`. */
  env: Record<string, string | undefined>;
  /** Aborts when the work is no longer wanted: cancelled, or out of time. */
  signal: AbortSignal;
  log: Log;
}

export interface SetupContext<Config = unknown> extends PackContext<Config> {
  /** Registers clean-up. Disposers run in reverse, also when `setup` fails halfway. */
  onDispose: (dispose: () => unknown) => void;
  /** The folder of the user's config file, to which paths in `config` are relative. */
  configDir: string;
  /** The files and folders from which this host takes code or settings. A pack that writes should spare them. */
  hostPaths: readonly string[];
}

export interface ToolContext<State = unknown, Config = unknown> extends PackContext<Config> {
  state: State;
  /** Reports to the client, if it asked, and restarts the call's time limit. */
  progress: (update: Progress) => void;
  sessionId?: string;
  /**
   * Calls `"pack/tool"` of a declared dependency. Resolves to the tool's structured value, else its text,
   * and throws if the tool failed.
   */
  call: (tool: string, args?: JsonObject) => Promise<unknown>;
}

/** A whole MCP result, made by `result()`. */
export interface FullResult {
  readonly packmux: "result";
  readonly result: ToolResult;
}

type Returned<Output> = Accepted<Output> | FullResult;

export interface ToolSpec<Input = Schema, Output = Schema, State = unknown, Config = unknown> {
  description: string;
  title?: string;
  input?: Input;
  output?: Output;
  annotations?: ToolAnnotations;
  /** Further words by which search finds the tool. A model never pays for them. */
  keywords?: readonly string[];
  /** Requests that the tool answers, in a user's words. Searched like `keywords`. */
  examples?: readonly string[];
  /** Tools that are listed along with this one: a name in this pack, or `pack/tool`. */
  needs?: readonly string[];
  /** A key of the pack's config. The tool exists only where that key is `true`. */
  enabledBy?: string;
  _meta?: JsonObject;
  run: (
    args: Parsed<Input>,
    context: ToolContext<State, Config>,
  ) => Returned<Output> | Promise<Returned<Output>>;
}

/** A tool whose argument types have done their work, so that one record can hold many. */
export interface Tool<State = unknown, Config = unknown> extends Omit<ToolSpec, "run"> {
  run: (args: never, context: ToolContext<State, Config>) => unknown;
}

export type ToolFactory<State, Config> = <
  Input extends Schema = JsonObject,
  Output extends Schema = JsonObject,
>(
  spec: ToolSpec<Input, Output, State, Config>,
) => Tool<State, Config>;

type Tools<State, Config> = Record<string, Tool<State, Config>>;

export interface PackInfo {
  /** `[a-z0-9_-]+`. Name (without its scope), version and description default to package.json's. */
  name?: string;
  version?: string;
  /** One line, for the pack directory. */
  description?: string;
  /** When and how to use the pack. Searched, and shown with the pack's first load. */
  instructions?: string;
  /** Higher comes first in the directory and the tool list. The default is 0. */
  priority?: number;
}

export interface PackSpec<ConfigSchema = Schema, State = unknown> extends PackInfo {
  /** A semver range for each pack that this one calls: a local pack's name, `packmux:<name>` or an npm package. */
  requires?: Record<string, string>;
  /** The environment variables that the pack reads. */
  env?: readonly string[];
  config?: ConfigSchema;
  /** Runs when the pack opens. What it returns is the tools' `state`. Write it above `tools`, for inference. */
  setup?: (context: SetupContext<Parsed<ConfigSchema>>) => State | Promise<State>;
  tools:
    | Tools<NoInfer<State>, Parsed<NoInfer<ConfigSchema>>>
    | ((
        tool: ToolFactory<State, Parsed<ConfigSchema>>,
      ) => Tools<NoInfer<State>, Parsed<NoInfer<ConfigSchema>>>);
}

/** Plain data with a tag, so that a pack and its host need not share a copy of this module. */
export interface PackDefinition extends Omit<PackSpec, "setup" | "tools"> {
  readonly packmux: "pack";
  setup?: (context: SetupContext<never>) => unknown;
  tools: Tools<never, never>;
}
