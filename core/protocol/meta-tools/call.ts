import type { ToolDefinition } from "../../kernel/manifest.ts";
import type { JsonObject } from "../../pack/content.ts";
import { type MetaTool, OPEN_OBJECT, objectOf, TEXT } from "./meta-tool.ts";

const DESTRUCTIVE = { destructiveHint: true };

export const callTool = callThrough("name", "through", {
  name: "call_tool",
  description: "Run any tool, loaded or not.",
  annotations: DESTRUCTIVE,
});

export const callReadonlyTool = callThrough("name", "readonly", {
  name: "call_readonly_tool",
  description: "call_tool for tools with readOnlyHint. Prefer it.",
  annotations: { readOnlyHint: true },
});

export const callExtendedTool = callThrough("tool_name", "through", {
  name: "call_extended_tool",
  description: "Run a tool from list_extended_tools.",
  annotations: DESTRUCTIVE,
});

/** A meta-tool that runs the tool named under `key`, and passes its result on unchanged. */
function callThrough(
  key: string,
  route: "through" | "readonly",
  definition: Omit<ToolDefinition, "inputSchema">,
): MetaTool {
  return {
    definition: { ...definition, inputSchema: objectOf({ [key]: TEXT, arguments: OPEN_OBJECT }, [key]) },
    // The inner arguments are checked against their own tool's schema, so that an error gives that one.
    // Models also put them beside the name, where dropping them would run the tool with its defaults.
    respell: ({ [key]: name, arguments: inner, ...beside }) => ({
      ...(name !== undefined && { [key]: name }),
      inner: inner ?? beside,
    }),
    run: ({ session }, args: JsonObject, options) =>
      session.call(String(args[key]).trim(), args.inner, { ...options, route }),
  };
}
