import type { JsonObject } from "../../../../pack/content.ts";

/** One argument of a tool, as a form asks for it. */
export interface Field {
  name: string;
  type: string;
  isRequired: boolean;
  description?: string;
  /** The values that it may have, as JSON. */
  options?: string[];
  fallback?: string;
}

export function fieldsOf(schema: JsonObject): Field[] {
  const required = listOf(schema.required);
  const fields = Object.entries(objectOf(schema.properties)).map(([name, given]): Field => {
    const spec = objectOf(given);
    const types = [spec, ...listOf(spec.anyOf ?? spec.oneOf)]
      .flatMap((one) => objectOf(one).type)
      .filter((type) => typeof type === "string" && type !== "null");
    const type = [...new Set(types)].join(" or ") || "JSON";
    const options = type === "boolean" ? [true, false] : listOf(spec.enum);
    return {
      name,
      type,
      isRequired: required.includes(name),
      description: typeof spec.description === "string" ? spec.description : undefined,
      options: options.length > 0 ? options.map((option) => JSON.stringify(option)) : undefined,
      fallback: spec.default === undefined ? undefined : textOf(spec.default),
    };
  });
  return fields.sort((a, b) => Number(b.isRequired) - Number(a.isRequired));
}

/** An empty field is left out. What does not parse goes as text, and the server says what is wrong with it. */
export function argumentsOf(fields: readonly Field[], typed: ReadonlyMap<string, string>): JsonObject {
  return Object.fromEntries(
    fields.flatMap(({ name, type, options }) => {
      const text = typed.get(name) ?? "";
      if (type === "string" && !options) return text ? [[name, text]] : [];
      return text.trim() ? [[name, parsedOr(text)]] : [];
    }),
  );
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function parsedOr(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function objectOf(value: unknown): JsonObject {
  return typeof value === "object" && value !== null ? (value as JsonObject) : {};
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
