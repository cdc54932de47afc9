import { existsSync } from "node:fs";
import { join } from "node:path";
import packlist from "npm-packlist";
import * as z from "zod";
import { locate } from "../sources/modules/locate.ts";
import type { PackFile } from "../sources/modules/pack-file.ts";
import { MANIFEST_FILE, readJson } from "../sources/modules/pack-folder.ts";
import type { Finding } from "./finding.ts";

const ranges = z.record(z.string(), z.string()).optional();

const packageJson = z.object({
  name: z.string().optional(),
  private: z.unknown().optional(),
  main: z.string().optional(),
  files: z.array(z.string()).optional(),
  dependencies: ranges,
  peerDependencies: ranges,
  optionalDependencies: ranges,
});

type PackageJson = z.output<typeof packageJson>;

/** What would keep a built pack from working once npm has installed it elsewhere. */
export async function auditPackage(dir: string, packFile: PackFile): Promise<Finding[]> {
  const file = join(dir, "package.json");
  if (!existsSync(file)) return [];
  const found = readJson(file, packageJson);
  return [...undeclaredPacks(dir, found, packFile), ...(await unpublishedFiles(dir, found, packFile))];
}

function undeclaredPacks(dir: string, found: PackageJson, { requires = {} }: PackFile): Finding[] {
  const declared = { ...found.dependencies, ...found.peerDependencies, ...found.optionalDependencies };
  const isFromNpm = (wanted: string): boolean => {
    const { kind, missing } = locate(wanted, dir);
    // In a pack that stays at home, a plain name that is not installed means a local pack.
    return kind === "npm" && (isPublishable(found) || wanted.startsWith("@") || !missing);
  };
  return Object.entries(requires)
    .filter(([wanted]) => !Object.hasOwn(declared, wanted) && isFromNpm(wanted))
    .map(([wanted, range]) => ({
      rule: "undeclared-dependency",
      problem: `The pack requires "${wanted}", which npm will not install along with it.`,
      advice: `Add "${wanted}": "${range}" to "dependencies" in package.json.`,
    }));
}

async function unpublishedFiles(dir: string, found: PackageJson, { files }: PackFile): Promise<Finding[]> {
  if (!isPublishable(found) && !found.files) return [];
  const packed = await packlist({ path: dir, package: found, isProjectRoot: true, edgesOut: new Map() });
  // npm writes "./" before a name that starts with "@".
  const published = new Set(packed.map((path) => path.replace(/^\.\//, "")));
  const remedy = found.files
    ? 'Add it to "files" in package.json.'
    : 'Take it out of .npmignore or .gitignore, or list what to publish as "files" in package.json.';
  return [MANIFEST_FILE, ...Object.keys(files)]
    .filter((path) => !published.has(path))
    .map((path) => ({
      rule: "unpublished-file",
      problem: `npm would leave out ${path}, which an installed pack needs.`,
      advice: path.startsWith("../") ? "Move it into the pack's folder, or depend on its package." : remedy,
    }));
}

function isPublishable(found: PackageJson): boolean {
  return Boolean(found.name) && !found.private;
}
