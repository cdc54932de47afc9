import type { Searchable, Searcher } from "../kernel/searcher.ts";
import { best } from "./best.ts";
import { buildIndex } from "./keyword-index.ts";
import { KeywordRanker } from "./keyword.ts";
import { NameTable } from "./names.ts";

/** Room for a hundred names; more would only cost time. */
const MAX_QUERY_LENGTH = 5000;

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
      const text = query.slice(0, MAX_QUERY_LENGTH);
      const scores = keywords.score(text);
      const ids = new Set([...names.find(text, acceptId, scores), ...best(scores, limit, acceptId)]);
      return { tools: [...ids].slice(0, limit).flatMap((id) => tools[id] ?? []), mode: "keyword" };
    },
  };
}
