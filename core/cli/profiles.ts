import type { Runtime } from "../host.ts";
import { BUILT_IN_PROFILES } from "../kernel/names.ts";
import { sumTokens } from "../kernel/tokens.ts";
import { costOf, saving, warningsOf } from "../protocol/report.ts";
import { clip, oneLine } from "../system/text.ts";
import { print, printJson, printTable } from "./output.ts";

const BUILT_IN: Record<string, string> = {
  auto: "full while that is small, else dynamic",
  dynamic: "the core tools and the meta-tools",
  full: "every tool",
  deferred: "every tool, for a client with its own search",
};

/** `packmux list --profiles`. */
export function listProfiles(runtime: Runtime, json = false): void {
  const {
    kernel: { catalog, policy },
    log,
  } = runtime;
  const warnings = new Set<string>();
  const names = new Set([
    ...BUILT_IN_PROFILES,
    ...policy.profiles.keys(),
    ...catalog.packs.map(({ name }) => name),
  ]);
  const costs = [...names].map((name) => {
    const conversation = runtime.converse({ profile: name });
    const spec = policy.profiles.get(name);
    // That a pack or `dynamic` would list nothing is no fault until someone chooses it.
    if (spec || name === "full") for (const warning of warningsOf(conversation)) warnings.add(warning);
    const { profile, tokens } = costOf(conversation);
    return {
      name,
      kind: spec ? "configured" : BUILT_IN_PROFILES.includes(name) ? "built-in" : "pack",
      description:
        (spec ? spec.description : (BUILT_IN[name] ?? catalog.pack(name)?.manifest.description)) ?? "",
      actsAs: profile === name ? undefined : profile,
      tools: conversation.list().map((tool) => tool.name),
      tokens,
    };
  });
  const full = costs.find(({ name }) => name === "full")?.tokens ?? sumTokens(catalog.tools);
  const profiles = costs.map((cost) => ({ ...cost, saving: saving(cost.tokens, full) }));
  if (json) return printJson({ profiles, warnings: [...warnings] });

  printTable([
    ["profile", "kind", "tools", "~tokens", "saving %", ""],
    ...profiles.map(({ name, kind, tools, tokens, saving: percent, description, actsAs }) => [
      name,
      kind,
      tools.length,
      tokens,
      percent,
      clip(oneLine(description), 60) + (actsAs ? ` (now ${actsAs})` : ""),
    ]),
  ]);
  print("\nTokens are estimated from size, with the instructions; the saving is against full.");
  for (const warning of warnings) log.warn(warning);
}
