import { followReference, isObject } from "../../kernel/fit.ts";
import type { JsonObject } from "../../pack/content.ts";

/** References that share others grow without bound when written out. Past this many, they stand for anything. */
const MAX_EXPANSIONS = 200;
const MAX_DEPTH = 40;

const ONE_SCHEMA =
  "items additionalProperties unevaluatedProperties unevaluatedItems contains propertyNames not if then else".split(
    " ",
  );
const SCHEMA_LISTS = ["anyOf", "oneOf", "allOf", "prefixItems"];
const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas"];
/** With every reference written out, and the dialect converted, these say nothing. */
const DROPPED = ["$schema", "$id", "$anchor", "$defs", "definitions", "$comment"];

export interface Rewritten {
  schema: JsonObject;
  /** It accepts more than the original does. */
  isLooser: boolean;
}

/**
 * A schema in the part of JSON Schema 2020-12 that every model API takes: no references, type lists, boolean
 * schemas or arrays without `items`. One shape outside it can make a client refuse its whole tool list.
 */
export function portableSchema(root: JsonObject): Rewritten {
  let expansions = 0;
  let isLooser = false;

  function rewrite(node: unknown, path: readonly unknown[]): JsonObject {
    if (node === false) return { not: {} };
    if (!isObject(node)) return {};
    const { $ref, ...own } = node;
    const here = [...path, node];
    if (typeof $ref === "string") return { ...expand($ref, here), ...keywords(own, here) };
    if (path.length <= MAX_DEPTH) return withPlainType(keywords(own, here));
    isLooser = true;
    return {};
  }

  function expand(reference: string, path: readonly unknown[]): JsonObject {
    const target = followReference(reference, root);
    if (target !== undefined && !path.includes(target) && ++expansions <= MAX_EXPANSIONS)
      return rewrite(target, path);
    isLooser = true;
    return isObject(target) && target.type === "object" ? { type: "object" } : {};
  }

  function keywords(node: JsonObject, path: readonly unknown[]): JsonObject {
    const entries = Object.entries(inCurrentDialect(node)).flatMap(([key, value]): [string, unknown][] => {
      if (DROPPED.includes(key) || (value === null && key !== "default" && key !== "const")) return [];
      if (key === "additionalProperties" && typeof value === "boolean") return [[key, value]];
      if (ONE_SCHEMA.includes(key)) return [[key, rewrite(value, path)]];
      if (SCHEMA_LISTS.includes(key))
        return Array.isArray(value) ? [[key, value.map((one) => rewrite(one, path))]] : [];
      if (!SCHEMA_MAPS.includes(key)) return [[key, value]];
      const members = Object.entries(isObject(value) ? value : {});
      return [[key, Object.fromEntries(members.map(([name, member]) => [name, rewrite(member, path)]))]];
    });
    return Object.fromEntries(entries);
  }

  return { schema: rewrite(root, []), isLooser };
}

/** Says in 2020-12 what drafts 3 to 7 said otherwise. */
function inCurrentDialect(node: JsonObject): JsonObject {
  const current = { ...node };
  if (Array.isArray(node.items))
    Object.assign(current, { prefixItems: node.items, items: node.additionalItems ?? {} });
  delete current.additionalItems;
  if (!Array.isArray(node.required)) delete current.required;
  for (const [exclusive, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (typeof node[exclusive] !== "boolean") continue;
    delete current[exclusive];
    if (node[exclusive] && bound in node) [current[exclusive], current[bound]] = [node[bound], null];
  }
  return current;
}

function withPlainType(node: JsonObject): JsonObject {
  const { type, items, ...rest } = node;
  const typed = (name: unknown): JsonObject =>
    name === "array" ? { type: name, items: items ?? {} } : { type: name };
  if (!Array.isArray(type)) return type === "array" ? { ...node, ...typed(type) } : node;
  if (type.length === 1) return { ...rest, ...typed(type[0]) };
  const anyOf = type.map(typed);
  return rest.anyOf ? { ...rest, allOf: [{ anyOf }, ...[rest.allOf ?? []].flat()] } : { ...rest, anyOf };
}

/** Model APIs want a plain object at the top, so alternatives there become one object with all of their fields. */
export function flatRoot({ schema, isLooser }: Rewritten): Rewritten {
  const { anyOf, oneOf, allOf, not, enum: options, ...own } = schema;
  const parts = (list: unknown): JsonObject[] =>
    (Array.isArray(list) ? list : [])
      .filter(isObject)
      .map((part) => flatRoot({ schema: part, isLooser }).schema);
  const [all, choices] = [
    [own, ...parts(allOf)],
    [...parts(anyOf), ...parts(oneOf)],
  ];

  const variants = new Map<string, Map<string, unknown>>();
  for (const [name, field] of [...all, ...choices].flatMap(({ properties }) =>
    Object.entries(isObject(properties) ? properties : {}),
  ))
    variants.set(name, (variants.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(field), field));
  const fields = [...variants].map(([name, seen]) => [
    name,
    seen.size > 1 ? { anyOf: [...seen.values()] } : [...seen.values()][0],
  ]);

  const requiredBy = ({ required }: JsonObject): unknown[] => (Array.isArray(required) ? required : []);
  const byEvery = choices
    .flatMap(requiredBy)
    .filter((name) => choices.every((one) => requiredBy(one).includes(name)));
  const required = [...new Set([...all.flatMap(requiredBy), ...byEvery])];
  return {
    schema: {
      ...own,
      type: "object",
      properties: Object.fromEntries(fields) as JsonObject,
      ...(required.length > 0 && { required }),
    },
    isLooser: isLooser || [anyOf, oneOf, allOf, not, options].some((keyword) => keyword !== undefined),
  };
}
