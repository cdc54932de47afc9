import { setMaxListeners } from "node:events";
import type { Progress, ToolResult } from "../pack/content.ts";
import { fitArguments } from "./arguments.ts";
import { fault, PackmuxError } from "./errors.ts";
import type { EventMap, Route } from "./events.ts";
import type { Kernel } from "./kernel.ts";
import type { Invocation, OpenPack, Peer } from "./pack.ts";
import type { Reach } from "./reach.ts";
import { ownedBy } from "./resolver.ts";
import { select } from "./selectors.ts";
import { untilAborted, withTimeLimit } from "./time-limit.ts";
import type { Tool } from "./tool.ts";

/** Both SDKs close the connection on a message over 10 MiB. The rest is room for the envelope. */
const MAX_RESULT_BYTES = 10 * 1024 * 1024 - 128 * 1024;

export interface CallOptions {
  route: Route;
  signal?: AbortSignal;
  peer?: Peer;
  onProgress?: (update: Progress) => void;
  /** Cuts a result down to what a model should be shown. */
  shrink?: (result: ToolResult, tool: Tool, route: Route) => Promise<ToolResult>;
}

/** Who is calling. The reach, and so the catalog, stays the same for a call and all that it calls. */
export interface Caller {
  kernel: Kernel;
  reach: Reach;
  sessionId?: string;
  owner?: string;
}

type Target = Pick<Tool, "pack" | "name" | "id" | "readOnly">;

/** The one way to run a tool. A tool's own failure is a result; a refusal or a fault of the host is thrown. */
export async function runTool(
  caller: Caller,
  tool: Tool,
  args: unknown,
  options: CallOptions,
): Promise<ToolResult> {
  const { route } = options;
  const started = performance.now();
  let error: EventMap["call"]["error"];
  try {
    checkRoute(caller, tool, route);
    const { definition, exactInput } = tool.details();
    const fitted = fitArguments({ name: tool.name, inputSchema: exactInput ?? definition.inputSchema }, args);
    const result = await runInPack(caller, tool, options, async (open, invocation) => {
      // Opening can correct a manifest, and a tool that was let through as read-only has to be so still.
      if (tool.readOnly && caller.kernel.catalog.tool(tool.id)?.readOnly === false)
        throw fault("TOOL_CHANGED", tool.name);
      const whole = await open.call(tool.ownName, fitted, invocation);
      return options.shrink?.(whole, tool, route) ?? whole;
    });
    if (result.isError) error = "TOOL_FAILED";
    return result;
  } catch (thrown) {
    error = thrown instanceof PackmuxError ? thrown.code : "TOOL_FAILED";
    throw thrown;
  } finally {
    const ms = performance.now() - started;
    caller.kernel.events.emit("call", { owner: caller.owner, tool: tool.id, route, ms, error });
  }
}

function checkRoute({ kernel, reach }: Caller, tool: Tool, route: Route): void {
  if (route !== "through" && route !== "readonly") return;
  if (select(kernel.policy.directOnly, reach.catalog).hasTool(tool))
    throw fault("TOOL_DIRECT_ONLY", tool.name);
  if (route === "readonly" && !tool.readOnly) throw fault("TOOL_NOT_READ_ONLY", tool.name);
}

/** Opens a pack, holds it for one piece of work, and runs that under the time limit. */
export async function runInPack<Result extends object>(
  caller: Caller,
  target: Target,
  { route, signal, peer, onProgress }: CallOptions,
  work: (open: OpenPack, invocation: Invocation) => Promise<Result>,
): Promise<Result> {
  const { kernel, reach, sessionId, owner } = caller;
  const { pack, name } = target;
  const hold = kernel.loader.hold(
    ownedBy(owner, reach.catalog.resolve(pack)),
    route === "dependency" ? route : "call",
    peer,
  );
  try {
    const open = hold.open ?? (await untilAborted(signal, hold.ready));
    if (kernel.loader.isClosed) throw fault("CLOSED");
    const ms = pack.timeout ?? kernel.policy.timeout;
    const limit = { ms, signal, expired: () => fault("CALL_TIMEOUT", name, ms) };
    const result = await withTimeLimit(limit, (limited, extend) => {
      const call: Invocation["call"] = async (other, args) => {
        // A tool may make any number of calls at once, which Node would warn of as a leak.
        setMaxListeners(0, limited.signal);
        const nested = { route: "dependency", signal: limited.signal, onProgress: extend } as const;
        return runTool(caller, dependencyTool(reach, target, other), args, nested);
      };
      const progress = (update: Progress): void => {
        extend();
        onProgress?.(update);
      };
      return work(open, {
        get signal() {
          return limited.signal;
        },
        sessionId,
        owner,
        peer,
        progress,
        call,
      });
    });
    const bytes = route === "dependency" ? 0 : Buffer.byteLength(JSON.stringify(result));
    if (bytes > MAX_RESULT_BYTES) throw fault("RESULT_TOO_LARGE", name, bytes, MAX_RESULT_BYTES);
    return result;
  } finally {
    void hold.release();
  }
}

function dependencyTool(reach: Reach, from: Target, name: string): Tool {
  const refuse = (reason: string): PackmuxError => fault("DEPENDENCY_REFUSED", from.id, name, reason);
  // The author wrote the dependency's own name, and the user may have renamed it since.
  const target = reach.catalog
    .resolve(from.pack)
    .dependencies.flatMap(({ pack }) => reach.catalog.toolsOf(pack))
    .find(({ pack, ownName }) =>
      [pack.manifest.name, pack.name, pack.origin].some((as) => `${as}/${ownName}` === name),
    );
  if (!target) throw refuse('no pack in its "requires" has that "pack/tool".');
  if (reach.forbids(target)) throw refuse("the user's configuration excludes it.");
  if (from.readOnly && !target.readOnly) throw refuse("a read-only tool reaches only read-only tools.");
  return target;
}
