import { distance } from "fastest-levenshtein";
import type { KeywordIndex } from "./keyword-index.ts";

const MIN_LENGTH = { typo: 4, twoTypos: 8, prefix: 4, compoundPart: 3 };

/** The words of an index, by stem and by spelling. */
export class Lexicon {
  readonly #index: KeywordIndex;
  readonly #byStem = new Map<string, number[]>();
  readonly #byInitial = new Map<string, number[]>();

  constructor(index: KeywordIndex) {
    this.#index = index;
    index.stems.forEach((stem, id) => append(this.#byStem, stem, id));
    index.words.forEach((word, id) => append(this.#byInitial, word.charAt(0), id));
  }

  /** The ids of the words that have a stem. */
  formsOf(stem: string): readonly number[] {
    return this.#byStem.get(stem) ?? [];
  }

  has(stem: string): boolean {
    return this.#byStem.has(stem);
  }

  /** The stems of the words that a slip of the fingers would turn into this one. The first letter is trusted. */
  corrections(word: string): string[] {
    if (word.length < MIN_LENGTH.typo) return [];
    const allowed = word.length < MIN_LENGTH.twoTypos ? 1 : 2;
    const near = (edits: number): string[] =>
      this.#stemsWhere(
        word,
        (known) => Math.abs(known.length - word.length) <= edits && slips(word, known) <= edits,
      );
    const nearest = near(1);
    return nearest.length > 0 || allowed === 1 ? nearest : near(allowed);
  }

  /** The stems of the words that begin with this one: `mongodb` for `mongo`. */
  completions(word: string): string[] {
    if (word.length < MIN_LENGTH.prefix) return [];
    return this.#stemsWhere(word, (known) => known.length > word.length && known.startsWith(word));
  }

  /** The two known words that were run together in this one, if there are such. */
  halves(word: string): string[] {
    const isKnown = (part: string): boolean =>
      this.#byInitial.get(part.charAt(0))?.some((id) => this.#index.words[id] === part) ?? false;
    for (let cut = word.length - MIN_LENGTH.compoundPart; cut >= MIN_LENGTH.compoundPart; cut--) {
      const parts = [word.slice(0, cut), word.slice(cut)];
      if (parts.every(isKnown)) return parts;
    }
    return [];
  }

  #stemsWhere(word: string, test: (known: string) => boolean): string[] {
    const { words, stems } = this.#index;
    const ids = this.#byInitial.get(word.charAt(0))?.filter((id) => test(words[id] ?? "")) ?? [];
    return [...new Set(ids.map((id) => stems[id] ?? ""))];
  }
}

/** Edit distance, except that two letters which changed places are one slip. */
function slips(a: string, b: string): number {
  const edits = distance(a, b);
  if (edits !== 2 || a.length !== b.length) return edits;
  let at = 0;
  while (a[at] === b[at]) at++;
  return a[at] === b[at + 1] && a[at + 1] === b[at] && a.endsWith(b.slice(at + 2)) ? 1 : 2;
}

function append(lists: Map<string, number[]>, key: string, id: number): void {
  const list = lists.get(key);
  if (list) list.push(id);
  else lists.set(key, [id]);
}
