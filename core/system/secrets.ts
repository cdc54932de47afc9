import type { Env } from "./paths.ts";

const SECRET_NAME = /key|token|secret|pass|pwd|auth|cred|cookie|session|private|dsn|(^|[_-])pat$/i;
/** Hiding a value such as "1" or "true" would garble a message and protect nothing. */
const SHORTEST_SECRET = 6;

export type Redact = (text: string) => string;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** The values among these variables that look like secrets, by their name or as a URL's password. */
export function secretsIn(env: Env): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) =>
    isSecretName(name) ? [value] : (/:\/\/[^:/@]*:([^@/]+)@/.exec(value)?.[1] ?? []),
  );
}

export function redactor(secrets: readonly string[]): Redact {
  const longestFirst = secrets
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}
