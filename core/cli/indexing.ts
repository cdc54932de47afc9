import pLimit from "p-limit";
import { messageOf } from "../kernel/errors.ts";
import type { Pack } from "../kernel/pack.ts";
import { sumTokens } from "../kernel/tokens.ts";
import type { Runtime } from "../host.ts";
import { withProgress } from "./progress.ts";

const AT_ONCE = 4;

export interface IndexRow {
  name: string;
  kind: Pack["kind"];
  tools: number;
  tokens: number;
  error?: string;
}

/** Reads every pack's manifest afresh, starting each server once. */
export async function indexAll(runtime: Runtime): Promise<IndexRow[]> {
  const { kernel } = runtime;
  const errors = new Map<string, string>();
  const { packs } = kernel.catalog;
  await withProgress("indexing", packs.length, (advance) =>
    pLimit(AT_ONCE).map(packs, async (known) => {
      // One that was waiting at the start may have been indexed in the background since.
      const pack = kernel.catalog.pack(known.name);
      if (pack === known)
        await (pack.refresh ?? pack.retry)?.().catch((error: unknown) =>
          errors.set(pack.name, messageOf(error)),
        );
      advance(1, known.name);
    }),
  );
  await runtime.settled();
  const { catalog } = kernel;
  return catalog.packs.map((pack) => ({
    name: pack.name,
    kind: pack.kind,
    tools: catalog.toolsOf(pack).length,
    tokens: sumTokens(catalog.toolsOf(pack)),
    error: errors.get(pack.name) ?? catalog.resolve(pack).problem?.message,
  }));
}
