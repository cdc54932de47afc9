import { Writable } from "node:stream";

let reserved: Writable | undefined;

/** Takes standard output for the caller. Whatever else prints in this process goes to stderr from then on. */
export function reserveStdout(): Writable {
  if (reserved) return reserved;
  const real = process.stdout;
  const write = real.write.bind(real);
  const ours = new Writable({
    decodeStrings: false,
    write: (chunk: string | Uint8Array, _encoding, done) => void write(chunk, done),
  });
  // The failed write reports the same error on `ours`.
  real.on("error", () => {});
  real.write = process.stderr.write.bind(process.stderr);
  // Loggers that write to `process.stdout.fd` are sent to stderr too.
  Object.defineProperty(process, "stdout", {
    configurable: true,
    enumerable: true,
    get: () => process.stderr,
  });
  return (reserved = ours);
}
