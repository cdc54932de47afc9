import type { Catalog } from "../kernel/catalog.ts";
import { fault, messageOf } from "../kernel/errors.ts";
import { resolveProfile } from "../kernel/profiles.ts";
import { select } from "../kernel/selectors.ts";
import { profileChoice, splitList } from "./environment.ts";
import type { Setup } from "./load.ts";

/**
 * Refuses a wrong profile or selector before any session meets it, and names where it was written.
 * It needs the catalog, since a profile that extends its own name may mean a pack.
 */
export function checkProfiles({ settings, env, file }: Setup, catalog: Catalog, flag?: string): void {
  const { profiles, core, exclude, directOnly } = settings;
  const context = { profiles, core, isPack: (name: string) => !!catalog.pack(name), fits: () => true };
  const check = (source: string, names: readonly string[], selectors: readonly string[] = []): void => {
    try {
      resolveProfile({ profile: names.join(",") }, context);
      select(selectors, catalog);
    } catch (error) {
      throw fault("CONFIG_INVALID", source, messageOf(error));
    }
  };

  const inProfiles = [...profiles.values()].flatMap((spec) =>
    [spec.include, spec.allow, spec.exclude].flatMap((selectors) => selectors ?? []),
  );
  check(
    file ?? "createHost",
    [settings.profile, ...profiles.keys()],
    [...core, ...exclude, ...directOnly, ...inProfiles],
  );
  const { profile, add, remove } = profileChoice(flag, env, settings.profile);
  check(splitList(flag).length > 0 ? "--profile" : "MCP_PROFILE", [profile]);
  check("MCP_CUSTOM_TOOLS", [], add);
  check("MCP_EXCLUDE_TOOLS", [], remove);
}
