import { stemmer } from "stemmer";
import type { Lexicon } from "./lexicon.ts";
import { synonymsOf } from "./synonyms.ts";
import { isStopWord, wordsOf } from "./words.ts";

/** One thing that a query asks for. */
export interface Concept {
  /** As it was written, folded. */
  word: string;
  stem: string;
  weight: number;
  /** The catalog's stems that may express it, each with how far it is trusted, up to 1. */
  readings: Map<string, number>;
}

const TRUST = {
  same: 0.9,
  alike: 0.5,
  joined: 0.9,
  correction: 0.7,
  completion: 0.5,
  half: 0.6,
  number: 0.5,
  repeat: 0.3,
};
const MAX_WORDS = 256;

/** The concepts of a query, in order. */
export function parseQuery(query: string, lexicon: Lexicon): Concept[] {
  const words = wordsOf(query).slice(0, MAX_WORDS);
  const concepts = new Map<string, Concept>();
  const add = (word: string, weight: number): Concept => {
    const stem = stemmer(word);
    const concept = concepts.get(stem) ?? { word, stem, weight, readings: new Map<string, number>() };
    if (concepts.has(stem)) concept.weight += TRUST.repeat;
    concepts.set(stem, concept);
    return concept;
  };
  const offer = ({ readings }: Concept, stems: readonly string[], trust: number): void => {
    for (const stem of stems) {
      if (lexicon.has(stem) && trust > (readings.get(stem) ?? 0)) readings.set(stem, trust);
    }
  };
  const offerSynonyms = (concept: Concept, key: string, trust = 1): void => {
    for (const { stems, isSame } of synonymsOf(key)) {
      if (stems.length === 1) offer(concept, stems, trust * (isSame ? TRUST.same : TRUST.alike));
      else if (isSame && stems.every((s) => lexicon.has(s))) offer(concept, stems, trust * TRUST.alike);
    }
  };

  words.forEach((word, at) => {
    if (isStopWord(word)) return;
    const concept = add(word, /^\d+$/.test(word) ? TRUST.number : 1);
    offer(concept, [concept.stem], 1);
    offerSynonyms(concept, concept.stem);
    const next = words[at + 1];
    if (next) {
      offerSynonyms(concept, `${concept.stem} ${stemmer(next)}`);
      if (next.length > 1) offer(concept, [stemmer(word + next)], TRUST.joined);
    }
    const isUnknown = concept.readings.size === 0 && !/\d/.test(word) && word.length < 40;
    if (!isUnknown) return;
    offer(concept, lexicon.corrections(word), TRUST.correction);
    offer(concept, lexicon.completions(word), TRUST.completion);
    if (concept.readings.size > 0) return;
    for (const half of lexicon.halves(word)) offer(add(half, 1), [stemmer(half)], TRUST.half);
  });
  return [...concepts.values()];
}
