import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { writeFile } from "atomically";

/** Replaces a file whole or not at all. An existing file keeps its mode, and a symlink its target. */
export async function writeAtomic(file: string, data: string | Uint8Array): Promise<void> {
  await writeFile(file, data);
}

/** As `writeAtomic`, readable by the owner alone. */
export async function writePrivate(file: string, data: string | Uint8Array): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  // `atomically` would keep trying a folder that refuses us for seconds.
  await writeFile(file, data, { mode: 0o600, timeout: 250 });
}
