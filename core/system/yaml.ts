import { LineCounter, parseDocument } from "yaml";

/** The error gives the line but none of the text, which may be secret. */
export function parseYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replaceAll(/\r\n?/g, "\n"), {
    lineCounter,
    prettyErrors: false,
    merge: true,
  });
  const [first] = document.errors;
  if (!first) return document.toJS();
  const { line, col } = lineCounter.linePos(first.pos[0]);
  const hint = first.code === "BAD_ALIAS" ? " (put quotes around a value that starts with *)" : "";
  throw new Error(`line ${line}, column ${col}: ${first.message}${hint}`);
}
