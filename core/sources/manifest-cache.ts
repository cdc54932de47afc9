import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { messageOf } from "../kernel/errors.ts";
import type { Manifest, ToolDetails } from "../kernel/manifest.ts";
import type { Log } from "../system/log.ts";
import { VERSION } from "../system/version.ts";

const FORMAT = 1;
const NEWLINE = 10;

export interface Cached<Note> {
  manifest: Manifest;
  /** What the source needs to tell whether the manifest still holds. */
  note: Note;
}

/**
 * A file has three lines: a seal over the rest, the summary, and the definitions. Start-up parses the summary
 * alone. The seal shows that this version wrote the file and that it is whole, so no schema has to.
 */
export class ManifestCache<Note> {
  readonly #dir: string;
  readonly #log: Log;
  #hasWarned = false;

  constructor(dir: string, log: Log) {
    this.#dir = dir;
    this.#log = log;
  }

  read(key: string): Cached<Note> | undefined {
    let bytes: Buffer;
    try {
      bytes = readFileSync(this.#fileOf(key));
    } catch {
      return undefined;
    }
    const body = bytes.subarray(bytes.indexOf(NEWLINE) + 1);
    if (bytes.toString("utf8", 0, bytes.length - body.length) !== sealOf(body)) return undefined;

    const summaryEnd = body.indexOf(NEWLINE);
    const cached = JSON.parse(body.toString("utf8", 0, summaryEnd)) as Cached<Note>;
    let details: Map<string, ToolDetails> | undefined;
    cached.manifest.details = () =>
      (details ??= new Map(JSON.parse(body.toString("utf8", summaryEnd)) as [string, ToolDetails][]));
    cached.manifest.detailsJson = () => body.subarray(summaryEnd + 1);
    return cached;
  }

  /** Never fails: a cache that cannot be written costs time, not function. */
  async write(key: string, cached: Cached<Note>): Promise<void> {
    const body = `${JSON.stringify(cached)}\n${JSON.stringify([...cached.manifest.details()])}`;
    try {
      const { writePrivate } = await import("../system/write-file.ts");
      await writePrivate(this.#fileOf(key), sealOf(body) + body);
    } catch (error) {
      if (!this.#hasWarned)
        this.#log.warn(`The cache cannot be written, so each start indexes again: ${messageOf(error)}`);
      this.#hasWarned = true;
    }
  }

  #fileOf(key: string): string {
    return join(this.#dir, `${digest(key)}.jsonl`);
  }
}

export function sameManifest(a: Manifest, b: Manifest): boolean {
  return digest([a, [...a.details()]]) === digest([b, [...b.details()]]);
}

export function digest(value: unknown): string {
  return hash("sha256", JSON.stringify(value)).slice(0, 32);
}

function sealOf(body: string | Buffer): string {
  return `${JSON.stringify({ format: FORMAT, host: VERSION, crc32: crc32(body) })}\n`;
}
