import fc from "fast-check";
import { expect, test } from "vitest";
import { schemaProblems } from "../../../core/common/validate.ts";
import { fitArguments } from "../../../core/kernel/arguments.ts";

const RUNS = { seed: 64, numRuns: 1_000 };
const key = fc.constantFrom("a", "b", "a/b", "é %", "constructor", "toString", "__proto__");
const fitted = (inputSchema, args) => fitArguments({ name: "t", inputSchema }, args);

const leaf = (type, values) =>
  fc.tuple(values, fc.boolean()).map(([value, asText]) => ({
    schema: { type },
    value,
    sent: asText && type !== "string" ? JSON.stringify(value) : value,
  }));
const perhapsAsText = (cases) =>
  fc
    .tuple(cases, fc.boolean())
    .map(([one, asText]) => (asText ? { ...one, sent: JSON.stringify(one.sent) } : one));

/** A schema, a value that it accepts, and that value as a careless client would send it. */
const { object } = fc.letrec((tie) => ({
  any: fc.oneof(
    { maxDepth: 3 },
    leaf("integer", fc.maxSafeInteger()),
    leaf("boolean", fc.boolean()),
    leaf("string", fc.oneof(fc.string(), fc.json({ maxDepth: 1 }))),
    tie("any").map((one) => ({ ...one, schema: { anyOf: [one.schema, { type: "null" }] } })),
    perhapsAsText(
      tie("any").map(({ schema, value, sent }) => ({
        schema: { type: "array", items: schema },
        value: [value],
        sent: [sent],
      })),
    ),
    tie("object"),
  ),
  object: perhapsAsText(
    fc
      .uniqueArray(fc.tuple(key, tie("any"), fc.boolean()), { selector: ([name]) => name, maxLength: 3 })
      .map((fields) => {
        const given = fields.filter(([, , isGiven]) => isGiven);
        const gather = (some, part) => Object.fromEntries(some.map(([name, one]) => [name, one[part]]));
        return {
          schema: {
            type: "object",
            properties: gather(fields, "schema"),
            required: given.map(([name]) => name),
          },
          value: gather(given, "value"),
          sent: gather(given, "sent"),
        };
      }),
  ),
}));

test("right arguments stay as they are, and those sent as text come back as they were meant", () => {
  const property = fc.property(object, ({ schema, value, sent }) => {
    expect(JSON.stringify(fitted(schema, value))).toBe(JSON.stringify(value));
    expect(JSON.stringify(fitted(schema, sent))).toBe(JSON.stringify(value));
  });
  fc.assert(property, RUNS);
});

test("under any schema, even a broken one, arguments are refused or pass it, and the caller's are left alone", () => {
  const junk = fc.jsonValue({ maxDepth: 1 });
  const { schema } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 3 }, junk, tie("schema"), tie("schema"));
    const several = fc.oneof(junk, fc.array(inner, { maxLength: 3 }));
    const keywords = {
      type: fc.oneof(fc.constantFrom("object", "array", "integer", "string", ["null", "boolean"]), junk),
      properties: fc.oneof(fc.dictionary(key, inner, { maxKeys: 3 }), junk),
      required: fc.oneof(fc.array(key, { maxLength: 2 }), junk),
      $ref: fc.constantFrom("#", "#/properties/a", "#/anyOf/0", "#/%", "#/missing", "other.json"),
      additionalProperties: inner,
      items: inner,
      anyOf: several,
      allOf: several,
      enum: junk,
      default: junk,
    };
    const one = fc.oneof(
      ...Object.entries(keywords).map(([name, values]) => fc.tuple(fc.constant(name), values)),
    );
    return { schema: fc.array(one, { maxLength: 4 }).map(Object.fromEntries) };
  });
  const args = fc.oneof(fc.dictionary(key, fc.oneof(junk, fc.json({ maxDepth: 1 })), { maxKeys: 3 }), junk);

  const property = fc.property(schema, args, (inputSchema, given) => {
    const before = JSON.stringify([inputSchema, given]);
    let problems;
    try {
      problems = schemaProblems(inputSchema, fitted(inputSchema, given));
    } catch (error) {
      if (error.code !== "ARGUMENTS_INVALID") throw error;
    }
    expect([problems, JSON.stringify([inputSchema, given])]).toEqual([undefined, before]);
  });
  fc.assert(property, RUNS);
});
