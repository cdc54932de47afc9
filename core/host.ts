import { checkProfiles } from "./config/check-profiles.ts";
import { profileChoice } from "./config/environment.ts";
import type { Setup } from "./config/load.ts";
import { messageOf } from "./kernel/errors.ts";
import { Kernel } from "./kernel/kernel.ts";
import type { Pack, Source } from "./kernel/pack.ts";
import type { Searcher } from "./kernel/searcher.ts";
import { Session, type SessionOptions } from "./kernel/session.ts";
import { waitAtMost } from "./kernel/time-limit.ts";
import { Conversation } from "./protocol/conversation.ts";
import { ModuleSource } from "./sources/modules/source.ts";
import type { Log } from "./system/log.ts";
import { userFolders } from "./system/paths.ts";

/** Start-up waits this long for module packs that the cache lacks. The rest follow in the background. */
const COLD_START_PATIENCE = 8_000;

export interface RuntimeOptions {
  log: Log;
  /** Goes before the environment's and the config's. */
  profile?: string;
}

/** The parts, wired together. The command line uses it as it is, and `createHost` puts a small face on it. */
export interface Runtime {
  readonly setup: Setup;
  readonly kernel: Kernel;
  readonly log: Log;
  /** With no `profile`, the session gets the host's own. */
  converse: (options?: Omit<SessionOptions, "choice"> & { profile?: string }) => Conversation;
  /** Resolves when no pack is waiting to be indexed. */
  settled: () => Promise<void>;
  close: () => Promise<void>;
}

export async function startRuntime(setup: Setup, { log, profile }: RuntimeOptions): Promise<Runtime> {
  const { settings, env } = setup;
  const kernel = new Kernel(settings, []);
  const sources: Source[] = [];
  const packs = (): Pack[] => sources.flatMap((source) => source.packs());
  const settled = async (): Promise<void> => {
    await Promise.all(sources.map((source) => source.settled()));
  };
  let isServing = false;

  const close = async (): Promise<void> => {
    isServing = false;
    await Promise.all([kernel.loader.close(), ...sources.map((source) => source.close())]);
  };
  const onChange = (): void => {
    try {
      if (isServing) kernel.setPacks(packs());
    } catch (error) {
      log.error(messageOf(error));
    }
  };

  try {
    sources.push(await ModuleSource.start({ setup, log, onChange, cacheDir: userFolders(env).cache }));
    await waitAtMost(COLD_START_PATIENCE, settled());
    kernel.setPacks(packs());
    checkProfiles(setup, kernel.catalog, profile);
    isServing = true;
  } catch (error) {
    await close();
    throw error;
  }

  const searcher = lazySearcher();
  const converse: Runtime["converse"] = (options) => {
    const choice = profileChoice(options?.profile ?? profile, env, settings.profile);
    const session = new Session(kernel, { choice, fixed: settings.listing === "fixed", ...options });
    return new Conversation(session, { searcher, settled });
  };
  return { setup, kernel, log, converse, settled, close };
}

function lazySearcher(): Searcher {
  let searcher: Promise<Searcher> | undefined;
  return {
    async search(request) {
      searcher ??= import("./search/searcher.ts").then(({ createSearcher }) => createSearcher());
      return (await searcher).search(request);
    },
  };
}
