import { join } from "node:path";
import type { Setup } from "../config/load.ts";
import { messageOf } from "../kernel/errors.ts";
import { type Stamps, stampFiles, stampsHold } from "../sources/stamps.ts";
import type { Log } from "../system/log.ts";
import { FolderWatcher } from "./folder-watcher.ts";

/** Long enough for the steps of one save to pass. */
const SAVE_PAUSE = 20;

export interface ReloadTarget {
  setup: Setup;
  log: Log;
  /** Reads the config again, evaluating these files afresh. */
  reread: (stale: readonly string[]) => Promise<Setup>;
  /** The files and folders that the packs are made of. */
  paths: () => string[];
  /** Brings the packs up to date with their files, and with this config. */
  apply: (setup: Setup) => Promise<void>;
}

/** Turns saves into reloads, one at a time. */
export class Reloader {
  readonly #target: ReloadTarget;
  readonly #watcher: FolderWatcher;
  #setup: Setup;
  #configStamps: Stamps;
  #queue: Promise<void> = Promise.resolve();
  #isQueued = false;
  #isClosed = false;

  constructor(target: ReloadTarget) {
    this.#target = target;
    this.#setup = target.setup;
    this.#configStamps = stampFiles(configFiles(target.setup), Date.now());
    this.#watcher = new FolderWatcher(() => this.#request(), target.log);
    this.#request();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#queue;
    await this.#watcher.close();
  }

  #request(): void {
    if (this.#isQueued) return;
    this.#isQueued = true;
    const paused = new Promise((resolve) => setTimeout(resolve, SAVE_PAUSE));
    this.#queue = Promise.all([this.#queue, paused]).then(() => this.#reload());
  }

  async #reload(): Promise<void> {
    this.#isQueued = false;
    if (this.#isClosed) return;
    const { apply, paths, log } = this.#target;
    if (!stampsHold(this.#configStamps)) await this.#reloadConfig();
    await apply(this.#setup).catch((error: unknown) => log.error(messageOf(error)));
    if (await this.#watcher.follow([...Object.keys(this.#configStamps), ...paths()])) this.#request();
  }

  async #reloadConfig(): Promise<void> {
    const { reread, apply, log } = this.#target;
    const since = Date.now();
    try {
      const setup = await reread(this.#setup.imports);
      await apply(setup);
      this.#setup = setup;
      log.info("reloaded the config");
    } catch (error) {
      log.error(`The last good config stays in use. ${messageOf(error)}`);
    }
    this.#configStamps = stampFiles(configFiles(this.#setup), since);
  }
}

function configFiles({ imports, root }: Setup): string[] {
  return [...imports, join(root, ".env")];
}
