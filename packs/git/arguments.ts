import { z } from "zod";

export const Text = z
  .string()
  .min(1)
  .max(4096)
  .refine((text) => !text.includes("\0"), "Cannot contain a NUL character");

export const Revision = Text.trim().refine(
  (text) => /^[^-]/.test(text),
  "A revision cannot be empty or start with -",
);

export const Offset = z.int().min(0).default(0);

export const READ_ONLY = { readOnlyHint: true, openWorldHint: false };

/** Ends a command, so that git takes neither a revision for an option nor a path for either. */
export function operands(revisions: readonly string[], paths: ReadonlyArray<string | undefined>): string[] {
  return ["--end-of-options", ...revisions, "--", ...paths.filter((path) => path !== undefined)];
}
