import { append } from "../../system/lists.ts";
import type { KeywordIndex } from "./inverted-index.ts";
import { corrections } from "../spelling.ts";

const MIN_LENGTH = { abbreviation: 4, root: 5, half: 3 };

/** The words of an index, by stem and by spelling. Each look-up by spelling trusts the first letter. */
export class Lexicon {
  readonly #index: KeywordIndex;
  readonly #ids = new Map<string, number>();
  readonly #byStem = new Map<string, number[]>();
  readonly #byInitial = new Map<string, string[]>();
  readonly #stemsByRoot = new Map<string, string[]>();

  constructor(index: KeywordIndex) {
    this.#index = index;
    index.words.forEach((word, id) => {
      this.#ids.set(word, id);
      append(this.#byStem, index.stems[id] ?? word, id);
      append(this.#byInitial, word.charAt(0), word);
    });
    for (const stem of this.#byStem.keys()) append(this.#stemsByRoot, stem.slice(0, MIN_LENGTH.root), stem);
  }

  has(stem: string): boolean {
    return this.#byStem.has(stem);
  }

  idOf(word: string): number | undefined {
    return this.#ids.get(word);
  }

  /** The ids of the words that have a stem. */
  formsOf(stem: string): readonly number[] {
    return this.#byStem.get(stem) ?? [];
  }

  /** Stems that the stemmer left apart, one being the start of the other: `financ` and `financi`. */
  relatives(stem: string): string[] {
    const stems = this.#stemsByRoot.get(stem.slice(0, MIN_LENGTH.root)) ?? [];
    return stems.filter((other) => other !== stem && (other.startsWith(stem) || stem.startsWith(other)));
  }

  /** The stems of the words that this one may be a typo for. */
  corrections(word: string): string[] {
    return this.#stemsOf(corrections(word, this.#withInitialOf(word)));
  }

  /** The stems of the words that begin with this one: `calendar` for `cale`. */
  completions(word: string): string[] {
    if (word.length < MIN_LENGTH.abbreviation) return [];
    return this.#stemsOf(this.#withInitialOf(word).filter((known) => known.startsWith(word)));
  }

  /** The two known words that were run together in this one, if there are such. */
  halves(word: string): string[] {
    for (let cut = word.length - MIN_LENGTH.half; cut >= MIN_LENGTH.half; cut--) {
      const parts = [word.slice(0, cut), word.slice(cut)];
      if (parts.every((part) => this.#ids.has(part))) return parts;
    }
    return [];
  }

  #withInitialOf(word: string): readonly string[] {
    return this.#byInitial.get(word.charAt(0)) ?? [];
  }

  #stemsOf(words: readonly string[]): string[] {
    return words.map((word) => this.#index.stems[this.#ids.get(word) ?? -1] ?? word);
  }
}
