import { readFileSync } from "node:fs";

/** A process that has exited counts as gone even if nobody has reaped it, as happens in containers. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
