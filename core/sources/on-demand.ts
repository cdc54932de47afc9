import type { ConfiguredSource } from "./context.ts";

/** A source whose code is imported only once a config has a use for it. */
export function onDemand(isWanted: () => boolean, create: () => Promise<ConfiguredSource>): ConfiguredSource {
  let source: ConfiguredSource | undefined;
  return {
    async update() {
      if (isWanted()) source ??= await create();
      await source?.update();
    },
    packs: () => source?.packs() ?? [],
    paths: () => source?.paths() ?? [],
    settled: async () => source?.settled(),
    close: async () => source?.close(),
  };
}
