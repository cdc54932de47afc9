import type { Searchable, Searcher } from "../kernel/searcher.ts";
import { buildIndex } from "./keyword-index.ts";
import { best, KeywordRanker } from "./keyword.ts";
import { NameTable } from "./names.ts";

interface Indexed {
  names: NameTable;
  keywords: KeywordRanker;
}

/** Tools that the query names come first, then those that its words fit best. */
export function createSearcher(): Searcher {
  const catalogs = new WeakMap<readonly Searchable[], Indexed>();
  const indexed = (tools: readonly Searchable[]): Indexed => {
    const entry = catalogs.get(tools) ?? {
      names: new NameTable(tools),
      keywords: new KeywordRanker(buildIndex(tools)),
    };
    catalogs.set(tools, entry);
    return entry;
  };

  return {
    async search({ query, tools, accept, limit }) {
      const { names, keywords } = indexed(tools);
      const acceptId = (id: number): boolean => tools[id] !== undefined && accept(tools[id]);
      const scores = keywords.score(query, acceptId);
      const ids = new Set([...names.find(query, acceptId, scores), ...best(scores, limit)]);
      return { tools: [...ids].slice(0, limit).flatMap((id) => tools[id] ?? []), mode: "keyword" };
    },
  };
}
