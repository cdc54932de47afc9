import { findConfig, loadConfig } from "../config/load.ts";
import { createDashboard } from "../dashboard/dashboard.ts";
import { parseAddress } from "../protocol/http/listen.ts";
import { serveHttp } from "../protocol/http/service.ts";
import { logServing } from "../protocol/serving-log.ts";
import { jsonLog, writeJsonLine } from "../system/json-log.ts";
import { NO_CONFIG, type ServeFlags, startGuarded } from "./runtime.ts";

export async function run(flags: ServeFlags & { http: string }): Promise<void> {
  const address = parseAddress(flags.http, "--http");
  const file = findConfig(flags.config);
  const isCollected = !process.stderr.isTTY;
  const runtime = await startGuarded((stale) => loadConfig(file, stale), {
    ...flags,
    mode: flags.watch ? "watch" : "serve",
    log: isCollected ? jsonLog(flags.verbose) : undefined,
  });
  try {
    if (!file) runtime.log.warn(NO_CONFIG);
    logServing(runtime.converse(), runtime.log);
    if (isCollected)
      runtime.kernel.events.on("call", ({ ms, ...call }) =>
        writeJsonLine("info", "call", { ...call, ms: Math.round(ms) }),
      );
    await serveHttp(runtime, address, {
      ...flags,
      annex(endpoint, isExposed) {
        const { routes, urlAt } = createDashboard(runtime, endpoint, isExposed);
        return { routes, announce: (origin) => runtime.log.info(`dashboard at ${urlAt(origin)}`) };
      },
    });
  } finally {
    await runtime.close();
  }
}
