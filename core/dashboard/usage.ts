import { saving } from "../protocol/report.ts";
import { usageFolder } from "../usage/files.ts";
import { neverUsed, suggestFor } from "../usage/review.ts";
import { summarize } from "../usage/summary.ts";
import type { UsageView } from "./shapes.ts";
import type { Viewer } from "./viewer.ts";

const MAX_QUERIES = 100;

export async function usageView(viewer: Viewer, span: number): Promise<UsageView> {
  const { host, isTied } = viewer;
  const reach = viewer.reach();
  const ids = new Set(reach.tools.map(({ id }) => id));
  await host.usage.flush();
  const only = isTied ? (id: string) => ids.has(id) : undefined;
  const summary = await summarize(usageFolder(host.setup), { days: span, only });
  const { events, calls, errors, tools, days, sessions, searches, tokens, unanswered } = summary;
  const view = {
    events,
    calls,
    errors,
    tools,
    days,
    isRecording: host.setup.settings.usage,
    neverUsed: neverUsed(reach.tools, summary).map(({ id }) => id),
  };
  if (isTied) return view;
  return {
    ...view,
    whole: {
      sessions,
      searches,
      tokens,
      saving: saving(tokens.full - tokens.saved, tokens.full),
      unanswered: unanswered.slice(0, MAX_QUERIES),
      suggestions: suggestFor(host, summary),
    },
  };
}
