import { format, type OutputUnit, Validator } from "@cfworker/json-schema";
import type { JsonObject } from "../pack/content.ts";
import { fault, type PackmuxError } from "./errors.ts";
import { fit, isObject } from "./fit.ts";
import type { ToolDefinition } from "./manifest.ts";
import { bare, didYouMean } from "./nearest.ts";

const MAX_DEPTH = 64;
const MAX_PROBLEMS = 5;

// `format` is an annotation. Enforcing it would refuse values that the tool itself takes.
for (const name of Object.keys(format)) delete format[name];

const validators = new WeakMap<JsonObject, Validator>();

type Target = Pick<ToolDefinition, "name" | "inputSchema">;

/** The arguments as the tool's schema wants them, or an error that names the field and gives the schema. */
export function fitArguments(tool: Target, given: unknown): JsonObject {
  const { inputSchema } = tool;
  const args = readArguments(tool, given);
  refuseMisspelt(tool, args);
  if (!schemaProblems(inputSchema, args)) return args;

  const fitted = readArguments(tool, fit(args, inputSchema, inputSchema));
  const problems = schemaProblems(inputSchema, fitted);
  if (problems) throw wrongArguments(tool, problems);
  return fitted;
}

/** Most tools drop a field that they do not know, and `dryRun` for `dry_run` must not end in a real run. */
function refuseMisspelt(tool: Target, args: JsonObject): void {
  const { properties, additionalProperties } = tool.inputSchema;
  if (!isObject(properties) || additionalProperties) return;
  for (const given of Object.keys(args).filter((key) => !(key in properties))) {
    const meant = Object.keys(properties).find((key) => !(key in args) && bare(key) === bare(given));
    if (meant) throw wrongArguments(tool, `${given}: There is no such field.${didYouMean([meant])}`);
  }
}

/** An object from an object, its JSON text, or nothing. */
export function readArguments(tool: Target, given: unknown): JsonObject {
  const args = (typeof given === "string" ? parseText(tool, given) : given) ?? {};
  if (!isObject(args)) throw wrongArguments(tool, "they must be a JSON object.");
  if (isTooDeep(args, MAX_DEPTH)) throw wrongArguments(tool, `they nest deeper than ${MAX_DEPTH} levels.`);
  return args;
}

export function wrongArguments({ name, inputSchema }: Target, problems: string): PackmuxError {
  return Object.assign(fault("ARGUMENTS_INVALID", name, problems), { data: { inputSchema } });
}

/** What is wrong with a value, field by field, if anything is. */
export function schemaProblems(schema: JsonObject, value: unknown): string | undefined {
  let errors: OutputUnit[];
  try {
    errors = validatorOf(schema).validate(value).errors;
  } catch {
    // A schema that cannot be applied, such as one with a dangling reference, leaves the verdict to the tool.
    return undefined;
  }
  const problems = errors.filter((error) => isCause(error, errors)).map(describe);
  return [...new Set(problems)].slice(0, MAX_PROBLEMS).join(" ") || undefined;
}

function validatorOf(schema: JsonObject): Validator {
  let validator = validators.get(schema);
  if (!validator) {
    const draft = String(schema.$schema).includes("draft-04") ? "4" : "2020-12";
    const copy: unknown = JSON.parse(JSON.stringify(schema), admitNullable);
    validators.set(schema, (validator = new Validator(copy as JsonObject, draft, false)));
  }
  return validator;
}

/** Schemas made from OpenAPI 3.0 say `nullable: true`, and their tools mean it. */
function admitNullable(_key: string, node: unknown): unknown {
  return isObject(node) && node.nullable === true && typeof node.type === "string"
    ? { ...node, type: [node.type, "null"] }
    : node;
}

/** The validator also reports each parent of a fault, and calls a known but faulty field "additional". */
function isCause(error: OutputUnit, all: readonly OutputUnit[]): boolean {
  if (/^(properties|additionalProperties|items|prefixItems|\$ref|allOf|anyOf)$/.test(error.keyword))
    return false;
  const sharesPlace = (other: OutputUnit): boolean =>
    other.keyword !== "false" && `${other.instanceLocation}/`.startsWith(`${error.instanceLocation}/`);
  return error.keyword !== "false" || !all.some(sharesPlace);
}

function describe({ instanceLocation, keyword, error }: OutputUnit): string {
  const field = decodeURI(instanceLocation).split("/").slice(1).join(".");
  const problem = keyword === "false" ? "There is no such field." : error.replace(/^Instance/, "The value");
  return field
    ? `${field}: ${problem}`
    : problem.replace(/^The value does not have required/, "Missing required");
}

function parseText(tool: Target, text: string): unknown {
  try {
    return text.trim() ? JSON.parse(text) : undefined;
  } catch {
    throw wrongArguments(tool, "they are text, but not valid JSON.");
  }
}

export function isTooDeep(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isTooDeep(member, levels - 1));
}
