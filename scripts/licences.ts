import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { RolldownOutput } from "rolldown";

interface PackageJson {
  name: string;
  version: string;
  license?: string;
}

/** The licence of every package whose code is in a bundle, since those packages are not installed with it. */
export function licenceNotices(bundles: readonly RolldownOutput[]): string {
  const modules = bundles.flatMap(({ output }) =>
    output.flatMap((chunk) => (chunk.type === "chunk" ? chunk.moduleIds : [])),
  );
  const folders = modules.flatMap(
    (id) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id.replaceAll("\\", "/"))?.[0] ?? [],
  );
  return ["# Bundled software", ...[...new Set(folders)].sort().map(notice)].join("\n\n");
}

function notice(folder: string): string {
  const { name, version, license } = JSON.parse(
    readFileSync(join(folder, "package.json"), "utf8"),
  ) as PackageJson;
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`## ${name} ${version} (${license})`, ...texts].join("\n\n");
}
