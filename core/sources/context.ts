import type { Setup } from "../config/load.ts";
import type { Source } from "../kernel/pack.ts";
import type { Log } from "../system/log.ts";

/** What a host gives each source. */
export interface SourceContext {
  /** Replaced when the config is reloaded. */
  setup: Setup;
  cacheDir: string;
  log: Log;
  /** With `"watch"` files are followed as they change. `"dev"` also lists what a pack requires. */
  mode: "serve" | "watch" | "dev";
  /** To be called when `packs()` has a new answer. */
  onChange: () => void;
}

export interface ConfiguredSource extends Source {
  /** Catches up with the context's setup and with the files. What has to be indexed follows in the background. */
  update: () => Promise<void>;
  /** The files and folders in which a change calls for `update`. */
  paths: () => string[];
}
