import * as z from "zod";
import { amount, duration, section, word, words } from "./values.ts";

/** People paste whole addresses where a part is meant. */
function partOfUrl(
  help: string,
  part: (url: URL) => string,
  base = "",
): z.ZodType<string[], string | readonly string[]> {
  return words.transform((list, context) =>
    list.map((typed) => {
      const url = URL.parse(typed.includes("://") ? typed : base + typed);
      if (!url?.host || typed.includes("*")) context.addIssue(`"${typed}" is not ${help}`);
      return url ? part(url) : typed;
    }),
  );
}

export const httpSection = section({
  /** Bearer tokens by name. Each reaches no further than its profile. */
  tokens: z.record(z.string().min(1), section({ token: word, profile: word })).default({}),
  /** The names under which clients reach this server. */
  allowedHosts: partOfUrl('a host name such as "mcp.example.com"', (url) => url.hostname, "http://").default(
    [],
  ),
  /** The web pages that may call it. */
  allowedOrigins: partOfUrl(
    'an origin such as "https://chat.example.com"',
    (url) => `${url.protocol}//${url.host}`,
  ).default([]),
  maxSessions: amount.default(1_000),
  /** How long a session lasts with no request or stream open. */
  sessionTimeout: duration.prefault("30m"),
  /** Calls in flight, of all clients together. */
  maxCalls: amount.default(1_000),
  maxBodyBytes: amount.default(4 * 1024 * 1024),
  /** How long running calls get after SIGTERM. */
  drainTimeout: duration.prefault("30s"),
  /** Where stateless replicas share large results. */
  resultsDir: word.optional(),
});

export type HttpSettings = z.output<typeof httpSection>;
