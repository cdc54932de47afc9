import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { distPath } from "./paths.ts";
import { readText } from "./text.ts";

export interface ImportOptions {
  cacheDir: string;
  /** Evaluates the file again, and these files that it imports, even if this process has them already. */
  stale?: readonly string[];
}

/** The default export of a user's TypeScript or JavaScript file, which may import `packmux` and `zod` unaided. */
export async function importDefault(file: string, { cacheDir, stale }: ImportOptions): Promise<unknown> {
  // Importing it would have Node scan its whole bundle for exports first.
  const { createJiti } = createRequire(import.meta.url)("jiti") as typeof import("jiti");
  const jiti = createJiti(file, {
    fsCache: join(cacheDir, "jiti"),
    alias: { "packmux/pack": distPath("pack.js"), packmux: distPath("index.js"), ...zodAlias(file) },
  });
  for (const outdated of stale ?? []) delete jiti.cache[outdated];
  const module: unknown = stale
    ? await jiti.evalModule(readText(file), { filename: file, async: true, forceTranspile: true })
    : await jiti.import(file);
  return (module as { default?: unknown } | undefined)?.default ?? module;
}

function zodAlias(file: string): Record<string, string> {
  try {
    createRequire(file).resolve("zod");
    return {};
  } catch {
    return { zod: dirname(createRequire(import.meta.url).resolve("zod/package.json")) };
  }
}
