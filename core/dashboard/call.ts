import { messageOf } from "../kernel/errors.ts";
import type { ToolResult } from "../pack/content.ts";
import { inert } from "../system/text.ts";
import type { CallOutcome } from "./shapes.ts";
import type { Viewer } from "./viewer.ts";

/** Runs a tool through the one pipeline. A refusal is an outcome too, for the form to show. */
export async function tryTool(
  viewer: Viewer,
  name: string,
  args: unknown,
  signal: AbortSignal,
): Promise<CallOutcome> {
  const started = performance.now();
  const result = await viewer
    .everything(viewer.ownership)
    .session.call(name, args, { route: "direct", signal })
    .catch((error: unknown): ToolResult => ({
      content: [{ type: "text", text: inert(messageOf(error)) }],
      isError: true,
    }));
  return { result, ms: performance.now() - started };
}
