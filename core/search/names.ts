import type { Searchable } from "../kernel/searcher.ts";
import { fold, isStopWord, runsOf, wordsOf } from "./words.ts";

/** What may be a name in a query: `read_file`, `files/read_file`, `Acl.add-rule`. */
const MENTION = /[\p{L}\p{N}\p{M}_$-]+(?:[./]+[\p{L}\p{N}\p{M}_$-]+)*/gu;
/** Chinese and Japanese put no space around a Latin name. */
const ASCII_MENTION = /[\w$-]+(?:[./]+[\w$-]+)*/g;
/** What a client puts before the names that we list. */
const CLIENT_PREFIX = /^mcp__.+?__/;

/** Finds the tools that a query names. Tools are known by their place in the catalog. */
export class NameTable {
  readonly #tools: readonly Searchable[];
  readonly #byLetters = new Map<string, number[]>();

  constructor(tools: readonly Searchable[]) {
    this.#tools = tools;
    tools.forEach((tool, id) => {
      const own = lettersOf(tool.ownName);
      for (const letters of new Set([own, lettersOf(tool.name), lettersOf(tool.pack.name) + own])) {
        const ids = this.#byLetters.get(letters);
        if (ids) ids.push(id);
        else if (letters) this.#byLetters.set(letters, [id]);
      }
    });
  }

  /** The best bearer of each name in the query, then the other bearers. `scores` choose among equals. */
  find(query: string, accept: (id: number) => boolean, scores: Float32Array): number[] {
    const bearersOf = (name: string): number[] =>
      (
        this.#byLetters.get(lettersOf(name)) ??
        this.#byLetters.get(lettersOf(name.replace(CLIENT_PREFIX, ""))) ??
        []
      )
        .filter(accept)
        .sort((a, b) => this.#fit(b, name) - this.#fit(a, name) || (scores[b] ?? 0) - (scores[a] ?? 0));

    const whole = bearersOf(query.trim());
    const mentions = [
      ...new Set([...(query.match(MENTION) ?? []), ...(query.match(ASCII_MENTION) ?? [])]),
    ].map((text) => ({ text, bearers: bearersOf(text) }));
    const isList = mentions.every(({ text, bearers }) => bearers.length > 0 || isStopWord(fold(text)));
    const named = mentions
      .filter(({ text, bearers }) => isList || this.#isMeantAsName(text, bearers, query))
      .map(({ bearers }) => bearers);
    const groups = [whole, ...named];
    return [...new Set([...groups.flatMap((ids) => ids.slice(0, 1)), ...groups.flat()])];
  }

  /** In a sentence, `search` is only a word unless it is quoted or called a tool; `read_file` is always a name. */
  #isMeantAsName(text: string, bearers: readonly number[], query: string): boolean {
    if (bearers.length === 0) return false;
    if (wordsOf(text).length > 1) return true;
    if (bearers.some((id) => wordsOf(this.#tools[id]?.ownName ?? "").length > 1 && this.#fit(id, text) > 0))
      return true;
    return [`\`${text}\``, `"${text}"`, `'${text}'`, `${text}(`, `the ${text} tool`].some((form) =>
      query.includes(form),
    );
  }

  /** How closely a text spells a tool's name; 0 where only the letters agree. */
  #fit(id: number, text: string): number {
    const tool = this.#tools[id];
    if (!tool) return 0;
    const forms = [tool.name, `${tool.pack.name}/${tool.ownName}`, tool.ownName];
    const exact = forms.indexOf(text);
    if (exact >= 0) return 2 * forms.length - exact;
    const folded = forms.map(fold).indexOf(fold(text));
    return folded >= 0 ? forms.length - folded : 0;
  }
}

/** `get_issue`, `getIssue` and `Get issue` are one name. */
function lettersOf(name: string): string {
  return fold(runsOf(name).join(""));
}
