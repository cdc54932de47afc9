import * as z from "zod";
import { isObject } from "../common/json.ts";
import type { JsonObject } from "../pack/content.ts";
import { oauthEntry } from "./oauth-entry.ts";
import { choice, duration, flag, openSection, prefix, section, word, words } from "./values.ts";

/** Clients take numbers and booleans where a program gets text. */
const text = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);
const texts = z.record(z.string(), text.nullable());

const fields = openSection({
  /** By default it follows from `command` or `url`, and a URL is tried as `http` and then as `sse`. */
  type: choice(["stdio", "http", "sse"]).optional(),
  command: word.optional(),
  args: z.array(text).default([]),
  env: texts.default({}),
  envFile: word.optional(),
  cwd: word.optional(),
  url: word.optional(),
  headers: texts.default({}),
  oauth: oauthEntry.optional(),
  disabled: flag.default(false),
  timeout: duration.optional(),
  /** For starting, connecting and listing. By default `timeout`, but at most 50 s. */
  startTimeout: duration.optional(),
  /** Lists its tools as `<prefix>__<tool>`. By default its name. */
  prefix: prefix.optional(),
  /** One line, for the pack directory. */
  description: z.string().optional(),
  /** Globs over the server's own tool names. */
  include: words.optional(),
  exclude: words.default([]),
  tools: z
    .record(
      z.string(),
      section({ description: z.string().optional(), keywords: words.optional(), readOnly: flag.optional() }),
    )
    .default({}),
  /** Once started, it runs until packmux ends. */
  keepAlive: flag.default(false),
  /** With `false`, each session, or each token where there are no sessions, has its own. */
  shared: flag.default(true),
});

/** Checked under their own names, since a slip in one would silently lift it. */
const foreignLimits = openSection({
  enabled: flag.optional(),
  includeTools: z.unknown().optional(),
  excludeTools: z.unknown().optional(),
  disabledTools: z.unknown().optional(),
});

/** The keys of clients that `serverEntry` reads under another name. */
export const ALIASES: readonly string[] = [
  "auth",
  "transportType",
  "serverUrl",
  "httpUrl",
  "enabled",
  "includeTools",
  "excludeTools",
  "disabledTools",
];

/** An entry of `mcpServers` as users write it. */
export type ServerConfig = z.input<typeof fields>;
export type ServerEntry = z.output<typeof fields>;

export const serverEntry: z.ZodType<ServerEntry> = z
  .preprocess((entry, context) => {
    if (!isObject(entry)) return entry;
    const known = foreignLimits.safeParse(entry);
    for (const { message, path } of known.error?.issues ?? [])
      context.addIssue({ code: "custom", message, path });
    return respell(entry, known.data?.enabled === false);
  }, fields)
  .superRefine(({ type, command, url, disabled }, context) => {
    const wanted = type === undefined ? undefined : type === "stdio" ? "command" : "url";
    if (disabled) return;
    if (wanted && !{ command, url }[wanted]) context.addIssue(`type "${type}" needs a "${wanted}"`);
    else if (!wanted && !command === !url) context.addIssue('give either a "command" or a "url"');
  });

/** Clients' own spellings. Their filters and switches must hold here too, or pasting an entry would widen it. */
function respell(entry: JsonObject, isOff: boolean): JsonObject {
  const { auth, transportType, serverUrl, httpUrl, includeTools, excludeTools, disabledTools, ...own } =
    entry;
  const type = own.type ?? transportType ?? (httpUrl ? "http" : undefined);
  const isCline = "autoApprove" in entry || transportType !== undefined;
  const isToolList = Array.isArray(own.tools);
  return {
    ...own,
    type:
      typeof type === "string" ? type.replace(/^\s*streamable[-_]?/i, "").replace(/^local$/, "stdio") : type,
    url: own.url ?? httpUrl ?? serverUrl,
    oauth: own.oauth ?? (isObject(auth) ? auth : undefined),
    disabled: isOff || own.disabled,
    timeout: isCline && typeof own.timeout === "number" ? `${own.timeout}s` : own.timeout,
    include: own.include ?? includeTools ?? (isToolList ? own.tools : undefined),
    exclude: [own.exclude, excludeTools, disabledTools].flatMap((list): unknown => list ?? []),
    tools: isToolList ? undefined : own.tools,
  };
}
