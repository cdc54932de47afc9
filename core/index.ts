import type { Config } from "./config/schema.ts";

export type { Config };

/** Gives a config its types. */
export function defineConfig(config: Config): Config {
  return config;
}
