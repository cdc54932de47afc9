import { type KeywordIndex, listAt, type Postings } from "./keyword-index.ts";
import { Lexicon } from "./lexicon.ts";
import { type Concept, parseQuery } from "./query.ts";

const W = { k1: 2, form: 0.3, pack: 0.3, pair: 0.2, cover: 0.3, others: 0.2, cap: 1, idf: 1 };
const SHORTLIST = 50;

/** Scores tools against a query by BM25F. */
export class KeywordRanker {
  readonly #index: KeywordIndex;
  readonly #lexicon: Lexicon;

  constructor(index: KeywordIndex) {
    this.#index = index;
    this.#lexicon = new Lexicon(index);
  }

  /** A score for each tool of the catalog: 0 where nothing fits, or where `accept` refuses it. */
  score(query: string, accept: (tool: number) => boolean): Float32Array {
    const { tools, packs, packOfTool } = this.#index;
    const concepts = parseQuery(query, this.#lexicon);
    const scores = this.#bm25(tools, concepts);
    const packScores = this.#bm25(packs, concepts);
    for (let tool = 0; tool < scores.length; tool++) {
      const score = (scores[tool] ?? 0) + W.pack * (packScores[packOfTool[tool] ?? 0] ?? 0);
      scores[tool] = score > 0 && accept(tool) ? score : 0;
    }
    const trust = new Map<string, number>();
    for (const c of concepts) for (const [s, t] of c.readings) trust.set(s, Math.max(t, trust.get(s) ?? 0));
    const pairs = new Set(concepts.slice(1).map((c, at) => `${concepts[at]?.stem} ${c.stem}`));
    for (const tool of best(scores, SHORTLIST)) {
      const stemsOf = (ids: Uint32Array): string[] => Array.from(ids, (id) => this.#index.stems[id] ?? "");
      const name = stemsOf(listAt(this.#index.names, tool));
      const text = [...name, "", ...stemsOf(listAt(this.#index.descriptions, tool))];
      const found = new Set(
        text.map((s, at) => (trust.has(s) ? `${s} ${text[at + 1]}` : "")).filter((p) => pairs.has(p)),
      );
      const cover = name.reduce((sum, s) => sum + (trust.get(s) ?? 0), 0) / (name.length || 1);
      scores[tool] = (scores[tool] ?? 0) * (1 + W.cover * cover * cover) + W.pair * found.size;
    }
    return scores;
  }

  #bm25(postings: Postings, concepts: readonly Concept[]): Float32Array {
    const { documents, starts, items, frequencies } = postings;
    const scores = new Float32Array(documents);
    const counts = new Float32Array(documents);
    const strongest = new Float32Array(documents);
    for (const { word, weight, readings } of concepts) {
      const matched: number[] = [];
      let ceiling = Infinity;
      for (const [stem, trust] of readings) {
        const holders: number[] = [];
        for (const form of this.#lexicon.formsOf(stem)) {
          const start = starts[form] ?? 0;
          const end = starts[form + 1] ?? 0;
          const bonus =
            this.#index.words[form] === word ? W.form * weight * rarity(end - start, documents) : 0;
          for (let at = start; at < end; at++) {
            const document = items[at] ?? 0;
            const frequency = frequencies[at] ?? 0;
            if (counts[document] === 0) holders.push(document);
            counts[document] = (counts[document] ?? 0) + frequency;
            if (bonus) scores[document] = (scores[document] ?? 0) + bonus * saturate(frequency);
          }
        }
        if (trust === 1) ceiling = W.cap * rarity(holders.length, documents);
        const worth =
          weight * trust * Math.min(trust === 1 ? Infinity : ceiling, rarity(holders.length, documents));
        for (const document of holders) {
          const score = worth * saturate(counts[document] ?? 0);
          const before = strongest[document] ?? 0;
          if (before === 0) matched.push(document);
          strongest[document] = Math.max(score, before) + W.others * Math.min(score, before);
          counts[document] = 0;
        }
      }
      for (const document of matched) {
        scores[document] = (scores[document] ?? 0) + (strongest[document] ?? 0);
        strongest[document] = 0;
      }
    }
    return scores;
  }
}

function rarity(holders: number, documents: number): number {
  return Math.log(1 + (documents - holders + 0.5) / (holders + 0.5)) ** W.idf;
}

function saturate(frequency: number): number {
  return (frequency * (W.k1 + 1)) / (frequency + W.k1);
}

/** The places of the highest scores above 0, best first; of equals, the earlier. */
export function best(scores: Float32Array, limit: number): number[] {
  const top: number[] = [];
  let floor = 0;
  for (let id = 0; id < scores.length; id++) {
    const score = scores[id] ?? 0;
    if (score <= floor) continue;
    top.splice(top.findLastIndex((other) => (scores[other] ?? 0) >= score) + 1, 0, id);
    if (top.length > limit) floor = scores[top.pop() ?? 0] ?? 0;
  }
  return top;
}
