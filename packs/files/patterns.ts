import { createContext, Script } from "node:vm";
import picomatch from "picomatch";

const MAX_MILLISECONDS = 2000;
const sandbox = createContext();
const script = new Script("work()");

/** Runs `work` under V8's watchdog, the one thing that can interrupt a regular expression on this thread. */
export function interruptibly<Result>(work: () => Result): Result {
  try {
    sandbox.work = work;
    return script.runInContext(sandbox, { timeout: MAX_MILLISECONDS }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new Error("A pattern takes too long to match. Avoid nested or repeated wildcards such as (a+)+.");
  } finally {
    sandbox.work = undefined;
  }
}

/** A glob with no slash matches a file's name at any depth. A final slash takes a folder's contents, and a leading `!` inverts. */
export function globMatcher(glob: string): (path: string) => boolean {
  return picomatch(glob.replace(/\/$/, "/**"), { dot: true, basename: !glob.includes("/") });
}
