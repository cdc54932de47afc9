import { defineTool } from "packmux/pack";
import { z } from "zod";
import { Offset, operands, READ_ONLY, Revision, Text } from "./arguments.ts";
import { page, pageOfText, statusWord } from "./output.ts";
import { type Context, openRepository, type Repository } from "./repository.ts";

const DIFF = [
  "diff",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--find-renames",
  // Looking inside a submodule would run git under that submodule's config.
  "--ignore-submodules=dirty",
  "--submodule=short",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];

const View = z.object({
  path: Text.optional(),
  old_path: Text.optional().describe("The path before a rename"),
  summary: z.boolean().optional().describe("Only files and line counts"),
  context: z.int().min(0).max(1000).default(3),
  offset: Offset,
});
type View = z.infer<typeof View>;

interface Comparison {
  flags: string[];
  revisions: string[];
}

export const gitDiff = defineTool({
  description: "Diff the working tree against HEAD, or any two revisions. Omits untracked files.",
  keywords: ["changes", "compare", "patch", "difference", "staged", "uncommitted", "branches"],
  annotations: READ_ONLY,
  input: z.object({
    base: Revision.optional(),
    target: Revision.optional().describe("Default: the working tree"),
    staged: z.boolean().optional(),
    merge_base: z.boolean().optional().describe("Compare from where base forked"),
    ...View.shape,
  }),
  async run({ base, target, staged, merge_base: mergeBase, ...view }, context: Context) {
    const [, left, dots, right] = /^(.*?)(\.{2,3})(?!\/)(.*)$/.exec(base ?? "") ?? [];
    const [from, to] = dots ? [left || "HEAD", right || "HEAD"] : [base, target];
    if (staged && to) throw new Error("Give staged or a second revision, not both.");
    if (dots && target) throw new Error("Give a range or target, not both.");
    const repository = await openRepository(context);
    const comparison = {
      flags: [...(staged ? ["--cached"] : []), ...(mergeBase || dots === "..." ? ["--merge-base"] : [])],
      revisions: await sidesOf(repository, from, to),
    };
    if (view.summary) return summarize(repository, comparison, view);
    return pageOfText(await patch(repository, comparison, view), view.offset);
  },
});

export const gitShow = defineTool({
  description: "Show a commit's message and diff, or a file as it was (ref: COMMIT:./PATH).",
  keywords: ["revision", "details", "old version", "previous", "tag", "stash"],
  annotations: READ_ONLY,
  input: z.object({ ref: Revision.default("HEAD"), ...View.shape }),
  async run({ ref, ...view }, context: Context) {
    const repository = await openRepository(context);
    const { git, find } = repository;
    const object = await objectOf(repository, ref);
    const commit = await find(`${object}^{commit}`);
    if (!commit) {
      const content = await git("cat-file", "-p", `${object}^{}`);
      if (content.includes("\0")) throw new Error(`${ref} is a binary file.`);
      return pageOfText(content || "[The file is empty.]", view.offset);
    }

    // A merge is shown as what it brought to its first parent.
    const parent = (await find(`${commit}^`)) ?? (await emptyTree(repository));
    const comparison = { flags: [], revisions: [parent, commit] };
    if (view.summary) return summarize(repository, comparison, view);
    const header = await git("log", "-1", "--no-color", "--format=medium", "--date=iso", commit, "--");
    return pageOfText(`${header}\n${await patch(repository, comparison, view)}`, view.offset);
  },
});

async function sidesOf(repository: Repository, from?: string, to?: string): Promise<string[]> {
  const sides = [
    from
      ? await objectOf(repository, from)
      : ((await repository.find("HEAD")) ?? (await emptyTree(repository))),
    ...(to ? [await objectOf(repository, to)] : []),
  ];
  // git would compare a lone blob with any file on disk: an untracked one, or one beyond a link.
  const blobs = await Promise.all(sides.map((side) => repository.find(`${side}^{blob}`)));
  if (blobs.filter(Boolean).length === 1) {
    throw new Error(
      "COMMIT:PATH compares only with another COMMIT:PATH. Give the commit alone, and the file as path.",
    );
  }
  return sides;
}

/** Only hashes reach `git diff`, which would take a path outside the repository as a file to print. */
async function objectOf({ find }: Repository, revision: string): Promise<string> {
  const object = await find(revision);
  if (!object || !/^[\da-f]+$/.test(object))
    throw new Error(`${revision} is not a revision in this repository.`);
  return object;
}

/** What a first commit is compared with. Its hash depends on the repository's hash function. */
async function emptyTree({ git }: Repository): Promise<string> {
  return (await git("hash-object", "-t", "tree", "--stdin")).trim();
}

function diff(
  { git }: Repository,
  { flags, revisions }: Comparison,
  view: View,
  format: string[],
): Promise<string> {
  return git(...DIFF, ...flags, ...format, ...operands(revisions, [view.path, view.old_path]));
}

async function patch(repository: Repository, comparison: Comparison, view: View): Promise<string> {
  const text = await diff(repository, comparison, view, [`--unified=${view.context}`]);
  if (!text) return "[No differences.]";
  const { prefix } = repository;
  return prefix ? `[Paths below start at the repository's top; arguments start at ${prefix}]\n${text}` : text;
}

interface Change {
  path: string;
  from?: string;
  status?: string;
  binary?: true;
  added?: number;
  removed?: number;
}

async function summarize(repository: Repository, comparison: Comparison, view: View): Promise<object> {
  const output = await diff(repository, comparison, view, ["--raw", "--numstat", "-z"]);
  const records = output.split("\0").values();
  const nextPath = (): string => repository.local(records.next().value ?? "");
  const statuses = new Map<string, string | undefined>();
  const changes: Change[] = [];
  // The raw records also name files that were merely touched; the counts that follow them do not.
  for (const record of records) {
    const letter = /^:.* ([A-Z])\d*$/.exec(record)?.[1];
    if (letter === "R") nextPath();
    if (letter) statuses.set(nextPath(), statusWord(letter));

    const [, added, removed, name] = /^([\d-]+)\t([\d-]+)\t(.*)$/s.exec(record) ?? [];
    if (name === undefined) continue;
    const from = name ? undefined : nextPath();
    const path = name ? repository.local(name) : nextPath();
    const size =
      added === "-" ? { binary: true as const } : { added: Number(added), removed: Number(removed) };
    changes.push({ path, from, status: statuses.get(path), ...size });
  }
  const [files, rest] = page(changes, view.offset);
  return { total: changes.length, files, ...rest };
}
