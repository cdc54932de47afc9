import { didYouMean } from "../kernel/nearest.ts";
import { isPending } from "../kernel/pack.ts";
import { allowOf } from "../kernel/profiles.ts";
import { Reach } from "../kernel/reach.ts";
import { estimateTokens, sumTokens } from "../kernel/tokens.ts";
import type { Conversation } from "./conversation.ts";

export interface Cost {
  profile: string;
  /** Meta-tools included. */
  listed: number;
  /** Estimated, for the list and the instructions. */
  tokens: number;
}

/** What a session costs a model on every request, as it stands. */
export function costOf(conversation: Conversation): Cost {
  const { session } = conversation;
  const instructions = estimateTokens(conversation.instructions() ?? "");
  // Without meta-tools the manifests' own figures serve, and no definition needs to be parsed.
  const tools =
    session.metaTools === "none"
      ? session.listed()
      : conversation.list().map((tool) => ({ tokens: estimateTokens(tool) }));
  return { profile: session.profile.name, listed: tools.length, tokens: sumTokens(tools) + instructions };
}

/** Whole percent saved against `full`, never rounded up to 100. */
export function saving(tokens: number, full: number): number {
  return full > 0 ? Math.floor((1 - tokens / full) * 100) : 0;
}

/** What is amiss in the catalog and in this session's profile, each as a sentence. */
export function warningsOf(conversation: Conversation): string[] {
  const { kernel, profile } = conversation.session;
  const { catalog, policy } = kernel;
  const broken = catalog.allPacks
    .filter((pack) => !isPending(pack))
    .flatMap((pack) => catalog.resolve(pack).problem?.message ?? []);
  const selectors = {
    core: policy.core,
    exclude: policy.exclude,
    directOnly: policy.directOnly,
    [`profile ${profile.name}`]: [...profile.include, ...allowOf(profile), ...profile.exclude].filter(
      (one) => !policy.core.includes(one),
    ),
  };
  return [
    ...new Set([
      ...conversation.warnings(),
      ...broken,
      ...catalog.warnings,
      ...driftIn(new Reach(catalog, []), selectors),
    ]),
  ];
}

/** Selectors that match nothing, since hand-kept lists drift. */
export function driftIn(everything: Reach, lists: Record<string, readonly string[]>): string[] {
  return Object.entries(lists).flatMap(([where, selectors]) =>
    [...everything.unmatched(selectors.filter((selector) => selector !== "*"))].map(
      ([selector, near]) => `${where}: "${selector}" matches nothing.${didYouMean(near.slice(0, 1))}`,
    ),
  );
}
