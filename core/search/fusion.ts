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
  /** From 0 to 1, by what was called after like queries. */
  learned?: Float32Array;
}

export interface Fused {
  signals: Signal[];
  /** The sum of the signals; 0 for a tool that does not fit. */
  scores: Float32Array;
  /** No tool is nearer in meaning than chance explains, so any that fits only shares a word with the query. */
  isDoubtful: boolean;
}

const WEIGHT = { meaning: 1, packMeaning: 0.1, keywords: 0.7, learned: 1.5 };
/** The BM25F score, about that of four rare words, at which the best match gets half of the keywords' weight. */
const HALF_CONVINCING = 40;
/** The standard deviation of the similarity of unrelated texts. */
const NOISE = 0.06;
/** Below this similarity a tool fits only if it shares a word with the query. */
const LEAST_SIMILARITY = 2 * NOISE;

/** Brings the evidence to one scale, that of similarity, and adds it up. Only `accepted` tools count. */
export function fuse(
  { keywords, similarities, learned }: Evidence,
  accepted: readonly number[],
  size: number,
): Fused {
  const highest = (values: Float32Array): number =>
    accepted.reduce((most, id) => Math.max(most, values[id] ?? 0), 0);
  const signals: Signal[] = [];
  let isDoubtful = false;
  if (keywords)
    signals.push(scaled("keywords", keywords, WEIGHT.keywords / (highest(keywords) + HALF_CONVINCING)));
  if (similarities) {
    signals.push(scaled("meaning", similarities.tools, WEIGHT.meaning));
    signals.push(scaled("pack meaning", similarities.packs, WEIGHT.packMeaning));
    isDoubtful =
      Math.max(highest(similarities.tools), highest(similarities.packs)) < bestByChance(accepted.length);
  }
  if (learned) signals.push(scaled("use", learned, WEIGHT.learned));
  isDoubtful &&= !learned || highest(learned) === 0;

  const scores = new Float32Array(size);
  for (const id of accepted) {
    const similarity = Math.max(similarities?.tools[id] ?? 0, similarities?.packs[id] ?? 0);
    const fits = keywords?.[id] || learned?.[id] || (!isDoubtful && similarity >= LEAST_SIMILARITY);
    if (fits) for (const { points } of signals) scores[id] = (scores[id] ?? 0) + (points[id] ?? 0);
  }
  return { signals, scores, isDoubtful };
}

/** The more tools there are, the nearer the nearest is to any query at all. */
function bestByChance(tools: number): number {
  return Math.max(NOISE * Math.sqrt(2 * Math.log(tools + 1)), LEAST_SIMILARITY);
}

function scaled(name: string, scores: Float32Array, factor: number): Signal {
  const points = new Float32Array(scores.length);
  for (let id = 0; id < points.length; id++) points[id] = Math.max(scores[id] ?? 0, 0) * factor;
  return { name, points };
}
