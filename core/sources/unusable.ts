import type { PackmuxError } from "../kernel/errors.ts";
import { createManifest } from "../kernel/manifest.ts";
import type { Pack } from "../kernel/pack.ts";

type Known = Pick<Pack, "name" | "kind" | "origin" | "place" | "prefix" | "hidden"> & {
  description?: string;
};

/** Stands in the catalog for a pack whose manifest is not to be had, or not yet. */
export function unusablePack(
  { description = "", ...known }: Known,
  problem: PackmuxError,
  retry: Pack["retry"],
): Pack {
  return {
    ...known,
    manifest: createManifest({ name: known.name, version: "0.0.0", description }, []),
    revision: problem.code,
    problem,
    retry,
    open: () => Promise.reject(problem),
  };
}
