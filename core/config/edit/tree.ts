export type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json };

/** How the members of a collection are written. Each function gives the file's new text. */
export interface Layout {
  /** With no `key` in a list. */
  append: (text: string, parent: Collection, key: string | undefined, value: Json) => string;
  replace: (text: string, member: Member, value: Json) => string;
  remove: (text: string, parent: Collection, member: Member) => string;
}

export interface Span {
  start: number;
  end: number;
}

/** A value as it stands in a file's text, the same for every format. */
export type Node = Collection | Scalar | Computed;

export interface Collection extends Span {
  kind: "object" | "list";
  members: Member[];
  /** Laid out by indentation, as YAML allows, and not between brackets. */
  isBlock?: boolean;
  /** In YAML, the position of the colon after its key. */
  colon?: number;
}

interface Scalar extends Span {
  kind: "scalar";
  value: Json;
}

/** Known only by running the file, or shared with another place in it. */
interface Computed extends Span {
  kind: "computed";
}

/** A key with its value, or a list's item. In an object, one with no `key` may stand for any keys. */
export interface Member extends Span {
  key?: string;
  /** It lies outside the member where the member names a constant. */
  node: Node;
}

/** What the text says of a value. The parts that are computed are undefined. */
export function valueOf(node: Node): unknown {
  if (node.kind === "computed") return undefined;
  if (node.kind === "scalar") return node.value;
  if (node.kind === "list") return node.members.map((member) => valueOf(member.node));
  return Object.fromEntries(node.members.map(({ key = "", node: child }) => [key, valueOf(child)]));
}

export function splice(text: string, { start, end }: Span, replacement = ""): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

export function insertAt(text: string, at: number, addition: string): string {
  return splice(text, { start: at, end: at }, addition);
}

/** The part of its line that stands before a position. */
export function lineBefore(text: string, at: number): string {
  return text.slice(text.slice(0, at).lastIndexOf("\n") + 1, at);
}

export function lineBreakOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

/** Takes a span out, and its line too if that leaves it blank. */
export function cut(text: string, { start, end }: Span): string {
  const before = lineBefore(text, start);
  const [, spaces = "", lineEnd] = /^([ \t]*)(\r?\n|$)?/.exec(text.slice(end)) ?? [];
  const after = end + spaces.length;
  if (lineEnd === undefined) return splice(text, { start, end: after });
  if (before.trim() === "")
    return splice(text, { start: start - before.length, end: after + lineEnd.length });
  return splice(text, { start: start - (before.length - before.trimEnd().length), end: after });
}
