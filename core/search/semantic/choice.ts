import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Setup } from "../../config/load.ts";
import type { SearchMode } from "../../kernel/searcher.ts";
import { userFolders } from "../../system/paths.ts";
import { findWeights } from "./model-files.ts";

const DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2";
const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;

export interface LocalModel {
  /** As the config gives it. */
  name: string;
  folder: string;
  /** It comes from Hugging Face, and the folder is ours. */
  isFromHub: boolean;
}

/** The config's mode. With none it is hybrid once a model was named or set up. */
export function searchMode(setup: Setup): SearchMode {
  const { mode, model, url } = setup.settings.search;
  return mode ?? (model || url || findWeights(localModel(setup).folder) ? "hybrid" : "keyword");
}

export function localModel({ settings, root, env }: Setup): LocalModel {
  const name = settings.search.model ?? DEFAULT_MODEL;
  const path = resolve(root, name.replace(/^~(?=[\\/])/, homedir));
  const isFromHub = HUB_NAME.test(name) && !existsSync(path);
  return { name, isFromHub, folder: isFromHub ? join(userFolders(env).models, name) : path };
}
