import type { Setup } from "../config/load.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { reachUnder } from "../kernel/policy.ts";
import type { Tool } from "../kernel/tool.ts";
import type { Conversation, ConversationOptions } from "../protocol/conversation.ts";
import { costOf } from "../protocol/report.ts";
import { suggest, type Suggestions } from "./suggest.ts";
import type { Summary } from "./summary.ts";

interface ReviewedHost {
  readonly kernel: Kernel;
  readonly setup: Setup;
  converse: (options: ConversationOptions) => Conversation;
}

export function neverUsed(tools: readonly Tool[], summary: Summary): Tool[] {
  const called = new Set(summary.tools.map(({ tool }) => tool));
  return tools.filter(({ id }) => !called.has(id));
}

/** What a summary suggests for this host as it is configured today. */
export function suggestFor(host: ReviewedHost, summary: Summary): Suggestions | undefined {
  const { policy, catalog } = host.kernel;
  const dynamic = host.converse({ profile: "dynamic" });
  const dynamicTokens = costOf(dynamic).tokens;
  void dynamic.session.close();
  const reach = reachUnder(policy, catalog, []);
  return suggest(summary, { settings: host.setup.settings, reach, dynamicTokens });
}
