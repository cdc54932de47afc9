import { Session } from "node:inspector";
import { createRequire } from "node:module";
import { isAbsolute, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { distPath } from "./paths.ts";

const PACKAGES = `${sep}node_modules${sep}`;

/**
 * Adds to `files` every file that is loaded while `work` runs. V8 is asked, since it alone sees ES modules,
 * CommonJS and transpiled TypeScript alike. `earlier` gets those that were loaded before.
 */
export async function trackLoadedFiles<T>(
  files: Set<string>,
  work: () => Promise<T>,
  earlier?: Set<string>,
): Promise<T> {
  const { cache } = createRequire(import.meta.url);
  const requiredBefore = new Set(Object.keys(cache));
  let found = earlier;
  const note = (place: string): void => {
    const file = place.startsWith("file:") ? fileURLToPath(place) : place;
    if (isAbsolute(file) && !file.startsWith(distPath())) found?.add(file);
  };

  const inspector = new Session();
  inspector.connect();
  inspector.on("Debugger.scriptParsed", ({ params }) => note(params.url));
  inspector.on("Debugger.scriptFailedToParse", ({ params }) => note(params.url));
  // Enabling replays the scripts loaded so far.
  inspector.post("Debugger.enable");
  inspector.post("Debugger.setSkipAllPauses", { skip: true });
  requiredBefore.forEach(note);
  found = files;
  try {
    return await work();
  } finally {
    inspector.disconnect();
    // JSON files and addons are no scripts.
    for (const file of Object.keys(cache)) if (!requiredBefore.has(file)) note(file);
  }
}

export function isOwnFile(file: string): boolean {
  return !file.includes(PACKAGES);
}

/** An installed package's package.json stands for all of its files. */
export function stampedInPlaceOf(file: string): string {
  if (isOwnFile(file)) return file;
  const start = file.lastIndexOf(PACKAGES) + PACKAGES.length;
  const steps = file.slice(start).split(sep);
  return join(file.slice(0, start), ...steps.slice(0, steps[0]?.startsWith("@") ? 2 : 1), "package.json");
}
