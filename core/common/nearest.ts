import { distance } from "fastest-levenshtein";

const LONGEST_COMPARED = 128;

/** The candidates that someone who wrote `name` may have meant, best first. */
export function nearest(name: string, candidates: Iterable<string>, count = 3): string[] {
  const typed = bare(name.slice(0, LONGEST_COMPARED));
  return [...new Set(candidates)]
    .map((candidate) => ({ candidate, gap: gapBetween(typed, bare(candidate)) }))
    .filter(({ gap }) => gap <= 0.5)
    .sort((a, b) => a.gap - b.gap)
    .slice(0, count)
    .map(({ candidate }) => candidate);
}

export function didYouMean(names: readonly string[]): string {
  return names.length > 0 ? ` Did you mean ${names.map((name) => `"${name}"`).join(" or ")}?` : "";
}

export function bare(name: string): string {
  return name.toLowerCase().replaceAll(/[\s_.-]/g, "");
}

/** From 0 for the same name to 1 for nothing in common. A dropped prefix or swapped letters count half. */
function gapBetween(a: string, b: string): number {
  const edits = distance(a, b);
  const gap = edits / Math.max(a.length, b.length, 1);
  const contained = Math.min(a.length, b.length) >= 3 && (a.includes(b) || b.includes(a));
  const swapped = edits === 2 && sorted(a) === sorted(b);
  return contained || swapped ? gap / 2 : gap;
}

function sorted(name: string): string {
  return name.split("").sort().join("");
}
