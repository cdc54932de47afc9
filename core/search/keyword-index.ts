import { stemmer } from "stemmer";
import type { Searchable } from "../kernel/searcher.ts";
import { type Field, PACK_FIELDS, TOOL_FIELDS } from "./fields.ts";
import { isStopWord, runsOf, wordsOfRun } from "./words.ts";

/** Lists laid end to end: list `n` is `items` from `starts[n]` up to `starts[n + 1]`. */
export interface Lists {
  starts: Uint32Array;
  items: Uint32Array;
}

/** For each word, the documents that hold it. */
export interface Postings extends Lists {
  documents: number;
  /** Beside each item, the word's count there, weighted by field and by length. */
  frequencies: Float32Array;
}

/** Plain data, which can be stored. A tool is known by its place in the catalog, a word by its place in `words`. */
export interface KeywordIndex {
  words: string[];
  /** The stem of each word. */
  stems: string[];
  tools: Postings;
  packs: Postings;
  packOfTool: Uint32Array;
  /** The words of each tool's name, in order. */
  names: Lists;
  /** The words of each tool's description, in order. */
  descriptions: Lists;
}

const NO_LISTS: Lists = { starts: new Uint32Array(1), items: new Uint32Array() };

export function listAt({ starts, items }: Lists, at: number): Uint32Array {
  return items.subarray(starts[at], starts[at + 1]);
}

export function buildIndex(tools: readonly Searchable[]): KeywordIndex {
  const packs = [...new Map(tools.map(({ pack }) => [pack.name, pack])).values()];
  const packIds = new Map(packs.map((pack, id) => [pack.name, id]));
  const vocabulary = new Vocabulary();
  const toolTexts = TOOL_FIELDS.map((field) => vocabulary.encode(tools, field));
  const packTexts = PACK_FIELDS.map((field) => vocabulary.encode(packs, field));
  const words = [...vocabulary.ids.keys()];
  const [names, descriptions] = toolTexts;
  return {
    words,
    stems: words.map((word) => stemmer(word)),
    tools: invert(toolTexts, tools.length, words.length),
    packs: invert(packTexts, packs.length, words.length),
    packOfTool: Uint32Array.from(tools, (tool) => packIds.get(tool.pack.name) ?? 0),
    names: names?.words ?? NO_LISTS,
    descriptions: descriptions?.words ?? NO_LISTS,
  };
}

/** One field of every document, as word ids. */
interface EncodedField {
  words: Lists;
  /** What one word of this field counts for in each document. */
  worth: Float32Array;
}

class Vocabulary {
  readonly ids = new Map<string, number>();
  /** A catalog repeats a few thousand runs of letters, so each is split and folded once. */
  readonly #runs = new Map<string, number[]>();

  encode<Document>(
    documents: readonly Document[],
    { text, weight, dilution }: Field<Document>,
  ): EncodedField {
    const items: number[] = [];
    const starts = new Uint32Array(documents.length + 1);
    const lengths = documents.map((document, at) => {
      const start = items.length;
      this.#append(text(document), items);
      starts[at + 1] = items.length;
      return items.length - start;
    });
    const usual = items.length / lengths.filter(Boolean).length;
    return {
      words: { starts, items: new Uint32Array(items) },
      worth: new Float32Array(lengths.map((length) => weight / (1 - dilution + (dilution * length) / usual))),
    };
  }

  #append(text: string, items: number[]): void {
    for (const run of runsOf(text)) for (const id of this.#runs.get(run) ?? this.#learn(run)) items.push(id);
  }

  #learn(run: string): number[] {
    const ids: number[] = [];
    for (const word of wordsOfRun(run)) {
      if (isStopWord(word)) continue;
      const id = this.ids.get(word) ?? this.ids.size;
      this.ids.set(word, id);
      ids.push(id);
    }
    this.#runs.set(run, ids);
    return ids;
  }
}

/** Turns the words of each document into the documents of each word, by a counting sort. */
function invert(fields: readonly EncodedField[], documents: number, words: number): Postings {
  const lastSeenIn = new Int32Array(words);
  const eachWord = (
    visit: (word: number, document: number, worth: number, isFirst: boolean) => void,
  ): void => {
    lastSeenIn.fill(-1);
    for (let document = 0; document < documents; document++) {
      for (const field of fields) {
        const { starts, items } = field.words;
        const worth = field.worth[document] ?? 0;
        for (let at = starts[document] ?? 0, end = starts[document + 1] ?? 0; at < end; at++) {
          const word = items[at] ?? 0;
          visit(word, document, worth, lastSeenIn[word] !== document);
          lastSeenIn[word] = document;
        }
      }
    }
  };

  const starts = new Uint32Array(words + 1);
  eachWord((word, _document, _worth, isFirst) => {
    if (isFirst) starts[word + 1] = (starts[word + 1] ?? 0) + 1;
  });
  for (let word = 0; word < words; word++) starts[word + 1] = (starts[word + 1] ?? 0) + (starts[word] ?? 0);

  const items = new Uint32Array(starts[words] ?? 0);
  const frequencies = new Float32Array(items.length);
  const ends = starts.slice();
  eachWord((word, document, worth, isFirst) => {
    if (isFirst) ends[word] = (ends[word] ?? 0) + 1;
    const at = (ends[word] ?? 0) - 1;
    items[at] = document;
    frequencies[at] = (frequencies[at] ?? 0) + worth;
  });
  return { documents, starts, items, frequencies };
}
