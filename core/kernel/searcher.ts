import type { ToolDetails } from "./manifest.ts";

/** What search may know of a tool. */
export interface Searchable {
  /** The listed name, unique in a catalog. */
  readonly name: string;
  /** The name that its pack gave it. */
  readonly ownName: string;
  readonly pack: { name: string; manifest: { description: string; instructions?: string } };
  details(): ToolDetails;
}

export interface SearchRequest<T extends Searchable> {
  query: string;
  /** The whole catalog. It is the same array until the catalog changes, so an index can be kept by it. */
  tools: readonly T[];
  /** Whether the session may see a tool. */
  accept: (tool: T) => boolean;
  limit: number;
}

export interface SearchOutcome<T extends Searchable> {
  /** Best first. */
  tools: T[];
  /** The ranking that was really used. */
  mode: "keyword" | "semantic" | "hybrid";
}

export interface Searcher {
  search<T extends Searchable>(request: SearchRequest<T>): Promise<SearchOutcome<T>>;
}
