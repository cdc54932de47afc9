import type { ChildProcess, SpawnOptions } from "node:child_process";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import spawn from "cross-spawn";
import { waitAtMost } from "../kernel/time-limit.ts";

const IS_WINDOWS = process.platform === "win32";
const TERM_GRACE = 1_000;
const POLL = 10;

/** Waits on a pipe from us. If that ends without a word we were killed, and the group has to follow. */
const WATCHDOG = '(read _ <&3 || { kill -TERM -"$1" && sleep 1 && kill -KILL -"$1"; }) &';

export interface ProcessTree {
  child: ChildProcess;
  /** Resolves, with the cause in words, when the child has exited or could not start. */
  exited: Promise<string>;
  /** Gives the child `grace` ms to leave by itself, then ends it and all that it started. */
  stop: (grace?: number) => Promise<void>;
}

/** Starts a child whose descendants end with it, and which ends with this process, however that ends. */
export function spawnTree(command: string, args: readonly string[], options: SpawnOptions): ProcessTree {
  const child = spawn(command, args, { ...options, detached: !IS_WINDOWS, windowsHide: true });
  const exited = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(`could not start (${error.message})`));
    child.once("exit", (code, signal) =>
      resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`),
    );
  });
  const { pid } = child;
  if (pid === undefined) return { child, exited, stop: async () => {} };

  const dismissWatchdog = IS_WINDOWS ? undefined : startWatchdog(pid);
  let ending: Promise<void> | undefined;
  const end = (): Promise<void> =>
    (ending ??= (IS_WINDOWS ? endTree(child) : endGroup(pid)).then(dismissWatchdog));
  void exited.then(end);
  return {
    child,
    exited,
    async stop(grace = 0) {
      if (grace > 0) await waitAtMost(grace, exited);
      await end();
      await exited;
    },
  };
}

function startWatchdog(group: number): () => void {
  const shell = spawn("/bin/sh", ["-c", WATCHDOG, "packmux-watchdog", String(group)], {
    detached: true,
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  // Without a shell the tree still ends on every exit but SIGKILL.
  shell.on("error", () => {});
  const pipe = shell.stdio[3] as Socket;
  pipe.on("error", () => {}).unref();
  return () => void pipe.end("\n");
}

async function endGroup(group: number): Promise<void> {
  if (!signalGroup(group, "SIGTERM")) return;
  for (let waited = 0; waited < TERM_GRACE && signalGroup(group, 0); waited += POLL) await sleep(POLL);
  signalGroup(group, "SIGKILL");
}

/** Tells whether the group still had a member. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** Windows has no process groups. Node's job object ends the child when this process dies. */
function endTree({ pid, exitCode }: ChildProcess): Promise<void> {
  if (exitCode !== null) return Promise.resolve();
  return new Promise((resolve) => {
    const taskkill = spawn("taskkill", ["/pid", String(pid), "/t", "/f"], {
      stdio: "ignore",
      windowsHide: true,
    });
    taskkill.on("error", () => resolve()).on("exit", () => resolve());
  });
}
