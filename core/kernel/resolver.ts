import { createHash } from "node:crypto";
import satisfies from "semver/functions/satisfies.js";
import { fault, PackmuxError } from "./errors.ts";
import type { Pack } from "./pack.ts";

/** A pack with the packs that it requires. */
export interface Resolved {
  pack: Pack;
  /** Equal in two catalogs only if neither the pack nor anything beneath it has changed. */
  key: string;
  dependencies: readonly Resolved[];
  /** Why it cannot be opened. */
  problem?: PackmuxError;
}

/** The same pack as one owner has it. */
export function ownedBy(owner: string | undefined, resolved: Resolved): Resolved {
  return resolved.pack.shared === false && owner
    ? { ...resolved, key: `${resolved.key}/${owner}` }
    : resolved;
}

/** The pack that an entry of `requires` means. */
export function findRequired(packs: readonly Pack[], wanted: string): Pack | undefined {
  return (
    packs.find((pack) => pack.origin === wanted) ??
    packs.find((pack) => !pack.hidden && pack.name === wanted) ??
    packs.find((pack) => !pack.hidden && pack.manifest.name === wanted)
  );
}

/** Resolves from manifests alone, each pack once and only when asked. */
export function createResolver(packs: readonly Pack[]): (pack: Pack) => Resolved {
  const known = new Map<Pack, Resolved>();

  function resolve(pack: Pack, dependents: readonly Pack[]): Resolved {
    const earlier = known.get(pack);
    if (earlier) return earlier;

    const dependencies: Resolved[] = [];
    let problem = pack.problem;
    for (const [wanted, range] of Object.entries(pack.manifest.requires ?? {})) {
      const dependency = follow(pack, wanted, range, [...dependents, pack]);
      if (dependency instanceof PackmuxError) {
        problem ??= dependency;
        continue;
      }
      dependencies.push(dependency);
      const cause = dependency.problem;
      if (cause)
        problem ??=
          cause.code === "DEPENDENCY_CYCLE" ? cause : fault("DEPENDENCY_FAILED", pack.name, cause.message);
    }
    const parts = [pack.name, pack.origin, pack.revision, dependencies.map(({ key }) => key)];
    const key = createHash("sha256").update(JSON.stringify(parts)).digest("base64url");
    const resolved = { pack, key, dependencies, problem };
    known.set(pack, resolved);
    return resolved;
  }

  function follow(pack: Pack, wanted: string, range: string, path: readonly Pack[]): Resolved | PackmuxError {
    const found = findRequired(packs, wanted);
    if (!found) return fault("DEPENDENCY_MISSING", pack.name, wanted, range);
    if (path.includes(found)) {
      const cycle = [...path.slice(path.indexOf(found)), found].map(({ name }) => name);
      return fault("DEPENDENCY_CYCLE", cycle);
    }
    const { version } = found.manifest;
    if (!found.problem && !satisfies(version, range, { includePrerelease: true })) {
      return fault("DEPENDENCY_CONFLICT", pack.name, wanted, range, version);
    }
    return resolve(found, path);
  }

  return (pack) => resolve(pack, []);
}
