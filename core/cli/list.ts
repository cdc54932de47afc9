import type { Pack } from "../kernel/pack.ts";
import { Reach } from "../kernel/reach.ts";
import { select } from "../kernel/selectors.ts";
import type { Session } from "../kernel/session.ts";
import { sumTokens } from "../kernel/tokens.ts";
import { costOf, driftIn, warningsOf } from "../protocol/report.ts";
import { clip, count, firstSentence, oneLine } from "../system/text.ts";
import { print, printJson, printTable } from "./output.ts";
import { listProfiles } from "./profiles.ts";
import { type CommonFlags, withRuntime } from "./runtime.ts";

interface ToolRow {
  name: string;
  ownName: string;
  description: string;
  tokens: number;
  readOnly: boolean;
  listed: boolean;
  inReach: boolean;
}

interface PackRow extends Pick<Pack, "name" | "kind"> {
  version: string;
  description: string;
  tokens: number;
  problem?: string;
  tools: ToolRow[];
  hidden?: Pack["withheld"];
}

export function run(selectors: string[], flags: CommonFlags & { profiles?: boolean }): Promise<void> {
  if (flags.profiles) return withRuntime(flags, async (runtime) => listProfiles(runtime, flags.json));
  return withRuntime(flags, async (runtime) => {
    const {
      kernel: { catalog },
      log,
    } = runtime;
    const conversation = runtime.converse();
    const packs = packRows(conversation.session, selectors.length > 0 ? selectors : ["*"]);
    const cost = costOf(conversation);
    const full = { tools: catalog.tools.length, tokens: sumTokens(catalog.tools) };
    const warnings = [...warningsOf(conversation), ...driftIn(new Reach(catalog, []), { list: selectors })];
    if (flags.json) return printJson({ ...cost, full, packs, warnings });

    packs.forEach(printPack);
    print(
      `Profile ${cost.profile} lists ${count(cost.listed, "tool")} at start (* and any meta-tools): ~${count(cost.tokens, "token")}.`,
    );
    print(
      `All ${count(full.tools, "tool")}: ~${count(full.tokens, "token")}. Tokens are estimated from size.`,
    );
    const shown = packs.map(({ problem }) => problem);
    for (const warning of warnings) if (!shown.includes(warning)) log.warn(warning);
  });
}

function packRows(session: Session, selectors: readonly string[]): PackRow[] {
  const { catalog } = session.kernel;
  const { hasTool, hasAllOf, mentions } = select(selectors, catalog);
  const listed = new Set(session.listed());
  return catalog.packs.flatMap((pack) => {
    const tools = catalog.toolsOf(pack).filter(hasTool);
    if (tools.length === 0 && !mentions(pack)) return [];
    return {
      name: pack.name,
      kind: pack.kind,
      version: pack.manifest.version,
      description: pack.manifest.description,
      tokens: sumTokens(tools),
      problem: catalog.resolve(pack).problem?.message,
      hidden: hasAllOf(pack) ? pack.withheld : undefined,
      tools: tools.map((tool) => ({
        name: tool.name,
        ownName: tool.ownName,
        description: firstSentence(tool.details().definition.description ?? ""),
        tokens: tool.tokens,
        readOnly: tool.readOnly,
        listed: listed.has(tool),
        inReach: session.reach.has(tool),
      })),
    };
  });
}

function printPack({ name, version, description, tokens, problem, tools, hidden = [] }: PackRow): void {
  const size = `${count(tools.length, "tool")}, ~${count(tokens, "token")}`;
  print(
    `${name}${version === "0.0.0" ? "" : ` ${version}`} (${size})${description && `: ${clip(oneLine(description), 100)}`}`,
  );
  if (problem) print(`  ! ${problem.replaceAll("\n", "\n    ")}`);
  const rows = tools.map((tool) => [
    `${tool.listed ? "*" : " "} ${tool.name}`,
    tool.tokens,
    tool.inReach ? clip(tool.description, 70) : "(out of this profile's reach)",
  ]);
  printTable(rows, " ");
  for (const one of hidden) print(`   ${oneLine(`${one.name} is hidden: ${one.reason}.`)}`);
  print();
}
