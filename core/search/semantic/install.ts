import { createWriteStream } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Setup } from "../../config/load.ts";
import { fault } from "../../kernel/errors.ts";
import { drainOutput } from "../../system/child-output.ts";
import { withCause } from "../../system/failure.ts";
import type { Env } from "../../system/paths.ts";
import { spawnTree } from "../../system/process-tree.ts";
import { redactor, secretsIn } from "../../system/secrets.ts";
import { localModel } from "./choice.ts";
import {
  findRuntime,
  findWeights,
  RUNTIME,
  runtimeFolder,
  TOKENIZER_FILES,
  WEIGHTS_FILES,
} from "./model-files.ts";
import type { ShowProgress } from "./ranker.ts";

const HUB = "https://huggingface.co";

/** Fetches what a local model still lacks: its files, and the runtime. Nothing else in search downloads. */
export async function install(setup: Setup, show: ShowProgress, say: (news: string) => void): Promise<void> {
  const { env } = setup;
  const { name, folder, isFromHub } = localModel(setup);
  const isThere = findWeights(folder) !== undefined;
  // A wrong folder is reported when the model starts, and is no reason for a large download first.
  if (!isThere && !isFromHub) return;
  if (!isThere) {
    say(`Downloading ${name} to ${folder}.`);
    await downloadModel(name, folder, env, show).catch(failureOf(name));
  }
  if (!findRuntime(env)) {
    say(`Installing ${RUNTIME.name} (300 MB) in ${runtimeFolder(env)}.`);
    await installRuntime(env).catch(failureOf(RUNTIME.name));
  }
}

const failureOf = (what: string) => (error: unknown) => {
  throw fault("DOWNLOAD_FAILED", what, withCause(error));
};

/** `path` appears whole or not at all, so that an interrupted download never passes for a finished one. */
async function viaDraft(path: string, write: (draft: string) => Promise<void>): Promise<void> {
  const draft = `${path}.${process.pid}.part`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await write(draft);
    await rm(path, { recursive: true, force: true });
    await rename(draft, path);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

function installRuntime(env: Env): Promise<void> {
  return viaDraft(runtimeFolder(env), async (cwd) => {
    const manifest = { private: true, dependencies: { [RUNTIME.name]: RUNTIME.version } };
    await mkdir(cwd, { recursive: true });
    await writeFile(join(cwd, "package.json"), JSON.stringify(manifest));
    // The package has its binaries in it. Its script would only add those for CUDA.
    const args = [
      "install",
      "--prefix",
      cwd,
      "--ignore-scripts",
      "--no-audit",
      "--no-fund",
      "--loglevel=error",
    ];
    const { child, exited } = spawnTree("npm", args, { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
    const tail = drainOutput([child.stderr], redactor(secretsIn(env)), () => {});
    const cause = await exited;
    if (child.exitCode !== 0) throw new Error(`npm ${cause}. ${tail()}`);
  });
}

async function downloadModel(name: string, folder: string, env: Env, show: ShowProgress): Promise<void> {
  const hub = (env.HF_ENDPOINT?.trim() || HUB).replace(/\/+$/, "");
  const downloadOneOf = async (files: readonly string[]): Promise<void> => {
    let status = 404;
    for (const file of files) {
      const response = await fetch(`${hub}/${name}/resolve/main/${file}`);
      if (response.ok) return save(response, join(folder, file), show);
      ({ status } = response);
      if (status !== 404) break;
    }
    const advice = status < 500 ? ' "search.model" has to name a public model with ONNX weights.' : "";
    throw new Error(`${new URL(hub).host} answered HTTP ${status} for ${files[0]}.${advice}`);
  };
  await downloadOneOf(WEIGHTS_FILES);
  for (const file of TOKENIZER_FILES) await downloadOneOf([file]);
}

/** Holds on to the response: once that is garbage, fetch empties its body without an error. */
function save(response: Response, path: string, show: ShowProgress): Promise<void> {
  return show(basename(path), Number(response.headers.get("content-length")), (advance) => {
    async function* counted(): AsyncIterable<Uint8Array> {
      for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
        advance(chunk.length);
        yield chunk;
      }
    }
    return viaDraft(path, (draft) => pipeline(counted, createWriteStream(draft)));
  });
}
