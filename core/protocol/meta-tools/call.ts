import { readArguments } from "../../kernel/arguments.ts";
import type { ToolDefinition } from "../../kernel/manifest.ts";
import type { Tool } from "../../kernel/tool.ts";
import type { JsonObject } from "../../pack/content.ts";
import { type MetaTool, OPEN_OBJECT, objectOf, TEXT } from "./meta-tool.ts";

/** What models write for `arguments`. */
const WRAPPERS = ["args", "parameters", "params", "input"];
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
    respell: ({ [key]: name, arguments: inner, ...beside }) => ({
      ...(name !== undefined && { [key]: name }),
      inner,
      beside,
    }),
    run({ session }, args: JsonObject & { beside: JsonObject }, options) {
      const name = String(args[key]).trim();
      const given = gather(session.reach.tool(name), args.inner, args.beside);
      return session.call(name, given, { ...options, route });
    },
  };
}

/**
 * Models also put arguments beside the name, where dropping them would run the tool with its defaults.
 * Clients add fields of their own there too, so next to real arguments only those that the tool declares count.
 */
function gather(tool: Tool, inner: unknown, beside: JsonObject): unknown {
  const { inputSchema } = tool.details().definition;
  const declared = Object.keys(inputSchema.properties ?? {});
  if (inner === undefined || inner === null) {
    const wrapper = WRAPPERS.find((key) => key in beside && !declared.includes(key));
    return wrapper ? gather(tool, beside[wrapper] ?? {}, beside) : beside;
  }
  const strays = Object.entries(beside).filter(([field]) => declared.includes(field));
  if (strays.length === 0) return inner;
  return { ...Object.fromEntries(strays), ...readArguments({ name: tool.name, inputSchema }, inner) };
}
