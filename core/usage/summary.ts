import { DAY, dayOf, logFiles, readRecords } from "./files.ts";
import { type UsageRecord, usageRecord } from "./records.ts";

export interface ToolUse {
  /** `pack/tool`. */
  tool: string;
  calls: number;
  errors: number;
  /** How often each code came. A tool's own failure is `TOOL_FAILED`. */
  errorCodes: Record<string, number>;
  medianMs: number;
  p95Ms: number;
}

export interface DayUse {
  /** In UTC. */
  day: string;
  calls: number;
  errors: number;
  searches: number;
}

/** Estimated, and summed over the model requests that the log shows. */
export interface TokenUse {
  /** Had everything in reach been listed. */
  full: number;
  listed: number;
  /** The answers to searches and loads, for as long as their sessions went on. */
  searching: number;
  saved: number;
}

export interface Summary {
  events: number;
  sessions: number;
  calls: number;
  errors: number;
  searches: number;
  tokens: TokenUse;
  /** Most called first. */
  tools: ToolUse[];
  /** Queries none of whose hits was called, commonest first. */
  unanswered: { query: string; times: number }[];
  /** Packs that failed to open, and how often. */
  failedPacks: Record<string, number>;
  days: DayUse[];
  /** For each session with a call, the tools that it called. */
  toolSets: Set<string>[];
  /** The mean of a search's answer. */
  searchTokens: number | undefined;
}

export interface SummaryOptions {
  days: number;
  /** Leaves out all but the calls of these tools. */
  only?: (tool: string) => boolean;
}

export async function summarize(folder: string, { days, only }: SummaryOptions): Promise<Summary> {
  const since = Math.max(Date.now() - days * DAY, 0);
  const tally = new Tally();
  const paths = (await logFiles(folder, "events")).flatMap(({ path, day }) =>
    day < dayOf(since) ? [] : path,
  );
  await readRecords(paths, usageRecord, (record) => {
    if (record.t >= since && (!only || (record.type === "call" && only(record.tool)))) tally.add(record);
  });
  return tally.summary();
}

interface SessionState {
  listed: number;
  full: number;
  /** Answers that are still in the model's context. */
  carried: number;
  /** Whether the model has been seen to do anything. */
  isActive: boolean;
  tools: Set<string>;
}

class Tally {
  readonly #sessions = new Map<string, SessionState>();
  readonly #tools = new Map<string, { times: number[]; errorCodes: Map<string, number> }>();
  readonly #days = new Map<number, DayUse>();
  readonly #openSearches = new Map<string, string>();
  readonly #failedPacks = new Map<string, number>();
  readonly #tokens = { full: 0, listed: 0, searching: 0 };
  #events = 0;
  #searchTokens = 0;

  add(record: UsageRecord): void {
    this.#events++;
    if (record.type === "pack") {
      if (record.state === "failed") increase(this.#failedPacks, record.pack);
      return;
    }
    const day = entryOf(this.#days, Math.floor(record.t / DAY), () => ({
      day: dayOf(record.t),
      calls: 0,
      errors: 0,
      searches: 0,
    }));
    if (record.type === "call") {
      const { times, errorCodes } = entryOf(this.#tools, record.tool, () => ({
        times: [],
        errorCodes: new Map<string, number>(),
      }));
      times.push(record.ms);
      day.calls++;
      if (record.error) day.errors++;
      if (record.error) increase(errorCodes, record.error);
      if (record.after) this.#openSearches.delete(record.after);
    } else if (record.type === "search") {
      day.searches++;
      this.#searchTokens += record.tokens;
      if (record.query) this.#openSearches.set(record.id, record.query);
    }
    if (record.session !== undefined) this.#addToSession(record.session, record);
  }

  /** Each step of a model is followed by a request that carries the list. Under `full`, only its calls would be. */
  #addToSession(label: string, record: Exclude<UsageRecord, { type: "pack" }>): void {
    const session = entryOf(this.#sessions, label, () => ({
      listed: 0,
      full: 0,
      carried: 0,
      isActive: false,
      tools: new Set<string>(),
    }));
    if (record.type === "list")
      return void Object.assign(session, { listed: record.tokens, full: record.full });
    if (record.type === "call" && record.route === "dependency") return;
    if (record.type === "call") session.tools.add(record.tool);
    // Such as a program's, which lists nothing for any model.
    if (session.full === 0) return;

    const isShared = label.startsWith("token:");
    const first = session.isActive || isShared ? 0 : 1;
    session.isActive = true;
    session.carried = (isShared ? 0 : session.carried) + (record.type === "call" ? 0 : record.tokens);
    this.#tokens.full += session.full * (first + (record.type === "call" ? 1 : 0));
    this.#tokens.listed += session.listed * (first + 1);
    this.#tokens.searching += session.carried;
  }

  summary(): Summary {
    const days = [...this.#days.values()].sort((a, b) => a.day.localeCompare(b.day));
    const total = (key: "calls" | "errors" | "searches"): number =>
      days.reduce((sum, day) => sum + day[key], 0);
    const tools = [...this.#tools].map(([tool, { times, errorCodes }]): ToolUse => {
      const sorted = Float64Array.from(times).sort();
      const percentile = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
      const errors = [...errorCodes.values()].reduce((sum, times) => sum + times, 0);
      return {
        tool,
        calls: times.length,
        errors,
        errorCodes: Object.fromEntries(errorCodes),
        medianMs: percentile(0.5),
        p95Ms: percentile(0.95),
      };
    });
    const unanswered = new Map<string, number>();
    for (const query of this.#openSearches.values()) increase(unanswered, query.toLowerCase());
    const { full, listed, searching } = this.#tokens;
    const searches = total("searches");
    return {
      events: this.#events,
      sessions: this.#sessions.size,
      calls: total("calls"),
      errors: total("errors"),
      searches,
      tokens: { full, listed, searching, saved: full - listed - searching },
      tools: tools.sort((a, b) => b.calls - a.calls),
      unanswered: [...unanswered].sort(([, a], [, b]) => b - a).map(([query, times]) => ({ query, times })),
      failedPacks: Object.fromEntries(this.#failedPacks),
      days,
      toolSets: [...this.#sessions.values()].map((session) => session.tools).filter(({ size }) => size > 0),
      searchTokens: searches > 0 ? Math.round(this.#searchTokens / searches) : undefined,
    };
  }
}

function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, create: () => NoInfer<Value>): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

export function increase<Key>(counts: Map<Key, number>, key: Key): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}
