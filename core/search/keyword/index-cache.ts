import { createHash } from "node:crypto";
import type { Searchable } from "../../kernel/searcher.ts";
import { VERSION } from "../../system/version.ts";
import type { SearchContext } from "../context.ts";
import { Stored } from "../stored.ts";
import { buildIndex, type KeywordIndex } from "./inverted-index.ts";

/** A smaller catalog is indexed in a few milliseconds, which is not worth a file. */
const FEWEST_TOOLS = 200;

/** The index of a catalog: the stored one if that still holds, else a new one, which is then `saved`. */
export function keywordIndex(
  tools: readonly Searchable[],
  context: SearchContext,
): { index: KeywordIndex; saved?: Promise<void> } {
  if (tools.length < FEWEST_TOOLS) return { index: buildIndex(tools) };
  const stored = new Stored<KeywordIndex>(context, "keywords", context.setup.file ?? context.setup.root);
  const stamp = fingerprint(tools);
  const known = stored.read(stamp);
  if (known) return { index: known };
  const index = buildIndex(tools);
  return { index, saved: stored.write(stamp, index) };
}

/** Covers all that is indexed, without parsing a definition. */
function fingerprint(tools: readonly Searchable[]): string {
  const hash = createHash("sha256").update(VERSION);
  hash.update(JSON.stringify(tools.map(({ pack, ownName }) => `${pack.name}/${ownName}`)));
  for (const { manifest } of new Set(tools.map((tool) => tool.pack)))
    hash.update(JSON.stringify([manifest.description, manifest.instructions])).update(manifest.detailsJson());
  return hash.digest("hex");
}
