import type { Runtime } from "../host.ts";
import { fault } from "../kernel/errors.ts";
import { search } from "../protocol/meta-tools/search.ts";
import { searchMode } from "../search/semantic/choice.ts";
import { firstSentence } from "../system/text.ts";
import { explain, printExplanations } from "./explain.ts";
import { print, printJson, printTable } from "./output.ts";
import { withProgress } from "./progress.ts";
import { type CommonFlags, withRuntime } from "./runtime.ts";

interface Flags extends CommonFlags {
  pack?: string;
  limit?: string;
  explain?: boolean;
}

export async function run(words: string[], flags: Flags): Promise<void> {
  const limit = flags.limit === undefined ? undefined : Number(flags.limit);
  if (limit !== undefined && (!Number.isInteger(limit) || limit < 1))
    throw fault("USAGE", `--limit needs a whole number above zero, not "${flags.limit}".`);

  return withRuntime(flags, async (runtime) => {
    await awaitModel(runtime);
    const conversation = runtime.converse();
    const query = words.join(" ").trim();
    const answer = await search(conversation, { query, pack: flags.pack, limit });
    const explanations = flags.explain ? await explain(conversation, query, flags.pack, answer) : undefined;
    if (flags.json) return printJson({ ...answer, explanations });
    if (explanations) printExplanations(explanations, answer.mode);
    else
      printTable(
        answer.tools.map(({ name, pack, description }) => [name, pack, firstSentence(description, 90)]),
      );
    if (answer.notice) runtime.log.warn(answer.notice);
    if (answer.packs) {
      const packs = answer.packs.map(({ name }) => name).join(", ");
      print(`No tool fits${answer.tools.length > 0 ? " well" : ""}. The packs are: ${packs}.`);
    }
    if (answer.notSearched) runtime.log.warn(`Not searched: ${answer.notSearched.join(", ")}.`);
  });
}

/** A single search would always come before the model is ready. A failure shows in the answer. */
async function awaitModel(runtime: Runtime): Promise<void> {
  if (searchMode(runtime.setup) === "keyword") return;
  const { semantics } = await runtime.search.load();
  await semantics.index(runtime.kernel.catalog.tools, withProgress).catch(() => {});
}
