import type { Similarities } from "./semantic/ranker.ts";

/** One kind of evidence: what it adds to the score of each tool, in the catalog's order. */
export interface Signal {
  name: string;
  points: Float32Array;
}

export interface Evidence {
  /** BM25F scores. */
  keywords?: Float32Array;
  similarities?: Similarities;
}

export interface Fused {
  signals: Signal[];
  /** The sum of the signals; 0 for a tool that does not fit. */
  scores: Float32Array;
}

const WEIGHT = { meaning: 1, packMeaning: 0.2, keywords: 0.4 };
/** The BM25F score, about that of two rare words, at which the best match gets half of the keywords' weight. */
const HALF_CONVINCING = 20;
/** Below this similarity a tool fits only if it shares a word with the query. */
const LEAST_SIMILARITY = 0.2;

/** Brings the evidence to one scale, that of similarity, and adds it up. */
export function fuse({ keywords, similarities }: Evidence, accepted: Uint8Array): Fused {
  const signals: Signal[] = [];
  if (keywords) {
    const top = keywords.reduce((most, score, id) => (accepted[id] && score > most ? score : most), 0);
    signals.push(scaled("keywords", keywords, WEIGHT.keywords / (top + HALF_CONVINCING)));
  }
  if (similarities) {
    signals.push(scaled("meaning", similarities.tools, WEIGHT.meaning));
    signals.push(scaled("pack meaning", similarities.packs, WEIGHT.packMeaning));
  }

  const scores = new Float32Array(accepted.length);
  for (let id = 0; id < scores.length; id++) {
    const similarity = Math.max(similarities?.tools[id] ?? 0, similarities?.packs[id] ?? 0);
    if (!accepted[id] || (!keywords?.[id] && similarity < LEAST_SIMILARITY)) continue;
    for (const { points } of signals) scores[id] = (scores[id] ?? 0) + (points[id] ?? 0);
  }
  return { signals, scores };
}

function scaled(name: string, scores: Float32Array, factor: number): Signal {
  return { name, points: scores.map((score) => Math.max(score, 0) * factor) };
}
