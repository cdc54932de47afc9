import { statSync } from "node:fs";
import { join } from "node:path";
import { fault } from "../kernel/errors.ts";
import type { ProfileChoice } from "../kernel/profiles.ts";
import type { Env } from "../system/paths.ts";
import { readText } from "../system/text.ts";

const MODES = { webui: "full", "claude-code": "dynamic" };
const TOOLS_MODES = { extended: "full", core: "dynamic" };
const SWITCH = { true: true, yes: true, on: true, 1: true, false: false, no: false, off: false, 0: false };

/** The real environment, over the `.env` in a folder. */
export async function environmentOf(root: string, real: Env = process.env): Promise<Env> {
  return { ...(await readEnvFile(join(root, ".env"))), ...real };
}

/** The variables of a dotenv file, or none if there is no such file. (A Python virtualenv is often a `.env` folder.) */
export async function readEnvFile(file: string): Promise<Env> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return {};
  const { parse } = await import("dotenv");
  return parse(readText(file));
}

/** The profile that a flag, else the variables, else the config asks for, and what the variables add and remove. */
export function profileChoice(flag: string | undefined, env: Env, configured: string): ProfileChoice {
  const named = [flag, env.MCP_PROFILE].map((value) => splitList(value).join(",")).find(Boolean);
  const toolsMode = named ? undefined : lookUp(env, "MCP_TOOLS_MODE", TOOLS_MODES);
  return {
    profile: named ?? toolsMode ?? lookUp(env, "MCP_MODE", MODES) ?? configured,
    extended: toolsMode === TOOLS_MODES.core,
    lazyLoad: lookUp(env, "MCP_LAZY_LOAD", SWITCH),
    add: splitList(env.MCP_CUSTOM_TOOLS),
    remove: splitList(env.MCP_EXCLUDE_TOOLS),
  };
}

/** Splits at commas and line breaks, but not inside a glob's braces. */
export function splitList(value = ""): string[] {
  return value
    .split(/[,\n](?![^{]*\})/)
    .map(unquote)
    .filter(Boolean);
}

/** A client's JSON and `docker --env-file` pass on the quotes that a shell would remove. */
function unquote(value: string): string {
  return value.replace(/^[\s"']+/, "").replace(/[\s"']+$/, "");
}

function lookUp<Value>(env: Env, name: string, meanings: Record<string, Value>): Value | undefined {
  const typed = unquote(env[name] ?? "");
  const key = typed.toLowerCase().replaceAll(/[\s_]+/g, "-");
  if (!key || Object.hasOwn(meanings, key)) return meanings[key];
  throw fault("CONFIG_INVALID", name, `"${typed}" is none of ${Object.keys(meanings).join(", ")}.`);
}
