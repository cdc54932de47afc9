import { fault, PackmuxError } from "./errors.ts";

/** Past this a timer fires at once. */
export const LONGEST_TIMER: number = 2 ** 31 - 1;

export interface TimeLimit {
  ms: number;
  /** Makes the error for when time runs out. */
  expired: () => Error;
  signal?: AbortSignal;
}

/**
 * Rejects as soon as time runs out or the limit's signal aborts, whether or not the work heeds its own signal.
 * The work can `extend` its time by a full period. Its signal is costly, and made only if it is read.
 */
export function withTimeLimit<T>(
  { ms, expired, signal }: TimeLimit,
  work: (limit: { readonly signal: AbortSignal }, extend: () => void) => Promise<T>,
): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    if (signal?.aborted) return reject(abortError(signal));
    const controller = new AbortController();
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
    };
    const stop = (reason: Error): void => {
      finish();
      reject(reason);
      controller.abort(reason);
    };
    const cancel = (): void => stop(abortError(signal));
    const timer = setTimeout(() => stop(expired()), ms);
    signal?.addEventListener("abort", cancel);
    void work(controller, () => void timer.refresh())
      .finally(finish)
      .then(resolve, reject);
  });
}

/** Waits for a promise, but no longer than `ms`. Tells whether it settled in time. */
export function waitAtMost(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const settle = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settle, settle);
  });
}

/** Settles as the promise does, or rejects when the signal aborts. */
export function untilAborted<T>(signal: AbortSignal | undefined, promise: Promise<T>): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const cancel = (): void => reject(abortError(signal));
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    void promise.finally(() => signal.removeEventListener("abort", cancel)).then(resolve, reject);
  });
}

export function abortError(signal: AbortSignal | undefined): PackmuxError {
  const reason: unknown = signal?.reason;
  return reason instanceof PackmuxError ? reason : fault("CALL_CANCELLED");
}
