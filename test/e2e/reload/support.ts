import { packSource } from "../../support/packs.ts";
import { write } from "../../support/project.ts";

export const WATCH = { args: ["serve", "--watch"] };

/** Writes a pack of a `packProject` anew. */
export function savePack(dir, name, pack) {
  write(dir, { [`packs/${name}/index.js`]: packSource(name, pack) });
}

/** A pack whose one tool gives the value of an expression. */
export function answering(tool, expression, pack = {}) {
  return { ...pack, tools: `${tool}: { run: async (_, { call, config, env }) => ${expression} }` };
}
