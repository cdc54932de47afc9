import { Writable } from "node:stream";
import { lazy } from "./lazy.ts";

/** The stream's own `write`, which `reserveStdout` takes from everyone else. */
const realWrite = lazy(() => {
  // A reader such as `head` may leave early. Whoever needs to know hears of it from the failed write.
  const real = process.stdout.on("error", () => {});
  return real.write.bind(real);
});

let reserved: Writable | undefined;

/** Takes standard output for the caller. Whatever else prints in this process goes to stderr from then on. */
export function reserveStdout(): Writable {
  if (reserved) return reserved;
  const write = realWrite();
  process.stdout.write = process.stderr.write.bind(process.stderr);
  // Loggers that write to `process.stdout.fd` are sent to stderr too.
  Object.defineProperty(process, "stdout", {
    configurable: true,
    enumerable: true,
    get: () => process.stderr,
  });
  return (reserved = new Writable({
    decodeStrings: false,
    write: (chunk: string | Uint8Array, _encoding, done) => void write(chunk, done),
  }));
}

/** Reserved or not. It passes by the reserved stream's queue, or a question on stderr would overtake the text. */
export function writeStdout(text: string): void {
  realWrite()(text);
}

/** Resolves when the process can exit without cutting its output short. */
export async function flushOutput(): Promise<void> {
  const streams = [reserveStdout().on("error", () => {}), { write: realWrite() }, process.stderr];
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write("", resolve))));
}
