import { resolve } from "node:path";
import { definePack, type SetupContext } from "packmux/pack";
import { z } from "zod";
import { gitBlame } from "./blame.ts";
import { gitBranches } from "./branches.ts";
import { gitDiff, gitShow } from "./diff.ts";
import { gitLog } from "./log.ts";
import { gitStatus } from "./status.ts";

export default definePack({
  instructions:
    "Use to see what changed, when, why and by whom. Nothing here alters the repository. " +
    "For a large diff, ask for its summary and then for single paths.",
  config: z.strictObject({ folder: z.string().min(1).optional() }),
  setup: ({ config, configDir }: SetupContext<{ folder?: string }>) => ({
    folder: resolve(configDir, config.folder ?? process.cwd()),
  }),
  tools: {
    git_status: gitStatus,
    git_diff: gitDiff,
    git_log: gitLog,
    git_show: gitShow,
    git_blame: gitBlame,
    git_branches: gitBranches,
  },
});
