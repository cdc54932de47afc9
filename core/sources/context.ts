import type { Setup } from "../config/load.ts";
import type { Log } from "../system/log.ts";

/** What a host gives each source. */
export interface SourceContext {
  setup: Setup;
  cacheDir: string;
  log: Log;
  /** To be called when `packs()` has a new answer. */
  onChange: () => void;
}
