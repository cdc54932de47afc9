import { statSync } from "node:fs";
import { join } from "node:path";
import type { ProfileChoice } from "../kernel/profiles.ts";
import type { Env } from "../system/paths.ts";
import { readText } from "../system/text.ts";
import { splitList, unquote } from "./lists.ts";

const MODES = { webui: "full", "claude-code": "dynamic" };
const TOOLS_MODES = { extended: "full", core: "dynamic" };
const SWITCH = { true: true, yes: true, on: true, 1: true, false: false, no: false, off: false, 0: false };

/** The real environment, over the `.env` in a folder. */
export async function environmentOf(root: string, real: Env = process.env): Promise<Env> {
  const given = Object.entries(real).filter(([name, value]) => !isUnset(name, value));
  return { ...real, ...(await readEnvFile(join(root, ".env"))), ...Object.fromEntries(given) };
}

/** Templates pass on blanks for what the user left out. To a pack's own variable, though, a blank may be a value. */
function isUnset(name: string, value: string | undefined): boolean {
  return value === undefined || (/^(MCP|PACKMUX)_/.test(name) && /^[\s"',]*$/.test(value));
}

/** The variables of a dotenv file, or none if there is no such file. (A Python virtualenv is often a `.env` folder.) */
export async function readEnvFile(file: string): Promise<Env> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return {};
  const { parse } = await import("dotenv");
  return parse(readText(file));
}

/**
 * The profile that a flag, else the variables, else the config asks for, and what the variables add and remove.
 * Other programs use these names too (`MCP_MODE=stdio`), so an unknown value only earns a warning.
 */
export function profileChoice(
  flag: string | undefined,
  env: Env,
  configured: string,
  warn?: (warning: string) => void,
): ProfileChoice {
  const lookUp = <Value>(name: string, meanings: Record<string, Value>): Value | undefined => {
    const typed = unquote(env[name] ?? "");
    const key = typed.toLowerCase().replaceAll(/[\s_]+/g, "-");
    if (Object.hasOwn(meanings, key)) return meanings[key];
    if (key) warn?.(`${name}: "${typed}" is none of ${Object.keys(meanings).join(", ")}, so it is ignored.`);
    return undefined;
  };
  const named = [flag, env.MCP_PROFILE].map((value) => splitList(value).join(",")).find(Boolean);
  const toolsMode = named ? undefined : lookUp("MCP_TOOLS_MODE", TOOLS_MODES);
  return {
    profile: named ?? toolsMode ?? lookUp("MCP_MODE", MODES) ?? configured,
    extended: toolsMode === TOOLS_MODES.core,
    lazyLoad: lookUp("MCP_LAZY_LOAD", SWITCH),
    add: splitList(env.MCP_CUSTOM_TOOLS),
    remove: splitList(env.MCP_EXCLUDE_TOOLS),
  };
}
