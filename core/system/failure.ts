import { fileURLToPath } from "node:url";
import { messageOf } from "../kernel/errors.ts";
import { distPath } from "./paths.ts";
import { oneLine } from "./text.ts";

const FRAME = /^\s+at (?:.*? \()?(?:async )?((?:file:\/\/|\/|[A-Za-z]:\\).*?):(\d+):\d+\)?$/gm;

/** What user code threw, with the file and line where it did and no stack trace. */
export function explainFailure(error: unknown): string {
  const message = oneLine(messageOf(error).replace(/\nRequire stack:\n- (.*)[^]*/, " (imported by $1)"));
  if (!(error instanceof Error) || /:\d+:\d+/.test(message)) return message;
  for (const [, place = "", line] of (error.stack ?? "").matchAll(FRAME)) {
    const file = place.startsWith("file:") ? fileURLToPath(place) : place;
    if (!file.includes("node_modules") && !file.startsWith(distPath())) return `${message} (${file}:${line})`;
  }
  return message;
}

/** fetch says only "fetch failed", and keeps the reason in its cause. */
export function withCause(error: unknown): string {
  let root = error;
  while (root instanceof Error && root.cause instanceof Error) root = root.cause;
  const [message, reason] = [messageOf(error), messageOf(root)];
  return message.includes(reason) ? message : `${message} (${reason})`;
}
