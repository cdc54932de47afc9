import { format, type OutputUnit, Validator } from "@cfworker/json-schema";
import type { JsonObject } from "../pack/content.ts";
import { isObject } from "./json.ts";

const MAX_PROBLEMS = 5;

// `format` is an annotation. Enforcing it would refuse values that the tool itself takes.
for (const name of Object.keys(format)) delete format[name];

const validators = new WeakMap<JsonObject, Validator>();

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
