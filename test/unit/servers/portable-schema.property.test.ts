import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { flatRoot, portableSchema } from "../../../core/sources/servers/portable-schema.ts";

const RUNS = { seed: 20_260_728, numRuns: 400 };
const TYPES = ["object", "array", "string", "integer", "null"];
const few = (item) => fc.array(item, { minLength: 1, maxLength: 2 });
const fields = (item) => fc.dictionary(fc.constantFrom("a", "b"), item);

// Names and values come from a small set, so that a value often fits a schema.
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, 0, 1, "", "x"),
    fields(tie("value")),
    fc.array(tie("value"), { maxLength: 2 }),
  ),
}));

/** A reference that stays on one value leads only to `flat`, so that no validator goes round for ever. */
function schemas(depth, references, deeper = references) {
  const leaves = [
    fc.record({ type: fc.constantFrom(...TYPES) }),
    fc.record({ type: fc.subarray(TYPES, { minLength: 1 }) }),
    fc.constantFrom({}, { required: ["a"] }, { minimum: 1 }, { enum: [0, "x"] }, { description: "d" }),
    ...references.map(($ref) => fc.constant({ $ref })),
  ];
  const joined = (parts) =>
    fc.array(fc.oneof(...parts), { minLength: 1, maxLength: 3 }).map((all) => Object.assign({}, ...all));
  if (depth === 0) return joined(leaves);
  const same = schemas(depth - 1, references, deeper);
  const inner = fc.oneof({ weight: 5, arbitrary: schemas(depth - 1, deeper) }, fc.boolean());
  const shapes = [
    { properties: fields(inner) },
    { additionalProperties: inner },
    { items: inner },
    { items: few(inner), additionalItems: inner },
    { dependencies: fields(fc.oneof(same, fc.constant(["a"]))) },
    { anyOf: few(same) },
    { oneOf: few(same) },
    { allOf: few(same) },
    { not: same },
    { if: same, else: same },
  ];
  return joined([...leaves, ...shapes.map((shape) => fc.record(shape))]);
}

const ANY = ["#", "#/$defs/flat", "#/$defs/List%3CT%3E"];
const schema = fc
  .tuple(schemas(2, ANY.slice(1), ANY), schemas(1, []), schemas(1, ["#/$defs/flat"], ANY))
  .map(([root, flat, list]) => ({ ...root, $defs: { flat, "List<T>": list } }));

const copy = (json) => JSON.parse(JSON.stringify(json));
function judge(given) {
  const validator = new Validator(copy(given), "2020-12");
  return (instance) => validator.validate(copy(instance)).valid;
}

function expectPortable(node) {
  expect(node).toBeTypeOf("object");
  const refused = ["$ref", "$defs", "definitions", "additionalItems", "dependencies"];
  const isOdd =
    Array.isArray(node.type) || Array.isArray(node.items) || (node.type === "array" && !node.items);
  if (isOdd || refused.some((key) => key in node)) throw new Error(JSON.stringify(node));
  const lists = ["anyOf", "oneOf", "allOf", "prefixItems", "items", "not", "if", "else"].map(
    (key) => node[key],
  );
  const maps = [node.properties, node.dependentSchemas].map((map) => Object.values(map ?? {}));
  const extra = typeof node.additionalProperties === "object" ? [node.additionalProperties] : [];
  for (const part of [...lists, ...maps, extra].flat()) if (part !== undefined) expectPortable(part);
}

test("a rewritten schema is portable, accepts all that the original did, and no more unless it says so", () => {
  const property = fc.property(
    schema,
    fc.array(value, { minLength: 20, maxLength: 20 }),
    (original, values) => {
      const rewritten = portableSchema(original);
      expectPortable(rewritten.schema);
      const [before, after] = [judge(original), judge(rewritten.schema)];
      return values.every((one) => before(one) === after(one) || (rewritten.isLooser && after(one)));
    },
  );
  fc.assert(property, RUNS);
});

test("a flat root is one plain object, which means what the original did unless it says otherwise", () => {
  const inputs = fc.array(fields(value), { minLength: 20, maxLength: 20 });
  const property = fc.property(schema, inputs, (given, values) => {
    const original = { ...given, type: "object" };
    const { schema: flat, isLooser } = flatRoot(portableSchema(original));
    expectPortable(flat);
    expect(flat).toMatchObject({ type: "object", properties: {} });
    expect(["anyOf", "oneOf", "allOf", "not", "enum"].filter((key) => key in flat)).toEqual([]);
    const [before, after] = [judge(original), judge(flat)];
    const hasRequired = (one) => (flat.required ?? []).every((name) => name in one);
    return values.every((one) => (isLooser ? !before(one) || hasRequired(one) : before(one) === after(one)));
  });
  fc.assert(property, RUNS);
});

test("no JSON in the place of a schema throws, or is changed", () => {
  const keys = "type $ref items prefixItems properties required anyOf oneOf allOf not dependencies __proto__";
  const { node } = fc.letrec((tie) => ({
    node: fc.dictionary(fc.constantFrom(...keys.split(" ")), tie("any"), { maxKeys: 4 }),
    any: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, 1, "array", "#", "#/items", "#/%", "#/constructor", "#name", "other.json"),
      tie("node"),
      fc.array(tie("any"), { maxLength: 3 }),
    ),
  }));
  const property = fc.property(node, (junk) => {
    const text = JSON.stringify(junk);
    const { schema: flat } = flatRoot(portableSchema(junk));
    return flat.type === "object" && JSON.stringify(junk) === text;
  });
  fc.assert(property, RUNS);
});

test("a reference is followed through percent signs, and an anchor is not taken for the root", () => {
  const properties = { list: { $ref: "#/$defs/List%3CT%3E" }, named: { $ref: "#word" } };
  const $defs = { "List<T>": { type: "array" }, word: { $anchor: "word", type: "string" } };
  expect(portableSchema({ type: "object", properties, $defs }).schema.properties).toEqual({
    list: { type: "array", items: {} },
    named: {},
  });
});
