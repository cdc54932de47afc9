// The program of a pack's own process.
import { messageOf } from "../kernel/errors.ts";
import type { OpenPack } from "../kernel/pack.ts";
import { explainFailure } from "../system/failure.ts";
import { trackLoadedFiles } from "../system/loaded-files.ts";
import { createLog } from "../system/log.ts";
import { type Channel, type ChildFunctions, type HostFunctions, openChannel } from "./channel.ts";
import { importProgram } from "./inline.ts";

const opening = new AbortController();
const calls = new Map<number, AbortController>();
let started: Promise<OpenPack> | undefined;

const host: Channel<HostFunctions, ChildFunctions> = openChannel<HostFunctions, ChildFunctions>(process, {
  async describe(entry, cacheDir) {
    const files = new Set([entry]);
    const outcome = await trackLoadedFiles(files, async () =>
      (await importProgram(entry, { cacheDir })).describe(),
    ).then(
      (description) => ({ description }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    return { ...outcome, files: [...files] };
  },

  async start(entry, cacheDir, settings) {
    const program = await importProgram(entry, { cacheDir });
    const log = createLog((level, message) => void host.log.asEvent(level, message));
    started = program.start(settings, { log, signal: opening.signal, verify: host.verify });
    await started;
  },

  async call(id, tool, args, sessionId) {
    if (!started) throw new Error("The pack has not been started.");
    const controller = new AbortController();
    calls.set(id, controller);
    try {
      return await (
        await started
      ).call(tool, args, {
        signal: controller.signal,
        sessionId: sessionId ?? undefined,
        progress: (update) => void host.progress.asEvent(id, update),
        call: (other, otherArgs) => host.call(id, other, otherArgs),
      });
    } finally {
      calls.delete(id);
    }
  },

  cancel: (id) => calls.get(id)?.abort(),

  async dispose() {
    opening.abort();
    await started?.then((pack) => pack.close()).catch(() => {});
  },
});

process.on("disconnect", () => process.exit());
process.on("uncaughtException", (error) => {
  process.stderr.write(`Uncaught: ${explainFailure(error)}\n`, () => process.exit(1));
});
