import { count, oneLine } from "../../system/text.ts";
import { parseYaml } from "../../system/yaml.ts";

const MAX_LENGTH = 32_000;
const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /^---[ \t]*$/m;
const KEY = /^(["']?)(\w[\w.-]*)\1[ \t]*:(?!\/)/;
/** Unlike YAML's, it needs a space after the mark too, which keeps "Fix issue #12" whole. */
const COMMENT = /(?:^|[ \t])#(?:[ \t].*)?$/gm;

/**
 * A SKILL.md. Much front matter is not quite YAML, so each field is read by itself: a slip spoils no other field,
 * and text without quotes is taken as it stands.
 */
export class SkillFile {
  readonly body: string;
  readonly #fields: Map<string, string>;

  constructor(content: string) {
    if (content.includes("\0")) throw new Error("it is not UTF-8 text");
    const text = content.replaceAll(/\r\n?/g, "\n");
    const opening = OPENING.exec(text);
    if (!opening) throw new Error('it does not begin with a "---" line and a description');
    const rest = text.slice(opening[0].length);
    const closing = CLOSING.exec(rest);
    if (!closing) throw new Error('no "---" line ends its front matter');
    if (closing.index > MAX_LENGTH)
      throw new Error(`its front matter has over ${count(MAX_LENGTH, "character")}`);
    // Text that was copied from a web page is indented with no-break spaces.
    this.#fields = fieldsOf(rest.slice(0, closing.index).replaceAll("\u00A0", " "));
    this.body = rest
      .slice(closing.index + closing[0].length)
      .replace(/^\n+/, "")
      .trimEnd();
  }

  /** On one line, and empty where the field is absent. */
  text(key: string): string {
    const written = this.written(key).trim();
    if (!/^["'|>]/.test(written)) return oneLine(written.replaceAll(COMMENT, "")).replace(/^(~|null)$/, "");
    try {
      return oneLine(String(this.data(key)));
    } catch {
      return oneLine(written.replace(/^[|>][+-]?\n/, "")).replace(/^(["'])(.*)\1$/, "$2");
    }
  }

  /** A field that holds no prose, so that `#` starts a comment as it does in YAML. */
  word(key: string): string {
    return this.text(key).replace(/(^| )#.*/, "");
  }

  /** Throws if the field is not YAML. */
  data(key: string): unknown {
    // Indented further, since JSON over several lines often is not indented at all.
    const indented = this.written(key).replaceAll(
      /\n(\t*)/g,
      (_, tabs: string) => `\n ${"  ".repeat(tabs.length)}`,
    );
    return (parseYaml(`value: ${indented}`) as { value: unknown }).value;
  }

  written(key: string): string {
    return this.#fields.get(key) ?? "";
  }
}

/** What is written after each top-level key. Of two equal keys, the later counts. */
function fieldsOf(frontMatter: string): Map<string, string> {
  const lines = frontMatter.split("\n").filter((line) => !line.startsWith("#"));
  const margin = lines.find((line) => line.trim())?.search(/\S/) ?? 0;
  const fields = new Map<string, string>();
  let key = "";
  let isJson = false;
  for (const whole of lines) {
    const line = whole.slice(Math.min(margin, Math.max(whole.search(/\S/), 0)));
    const [start, quote, name] = KEY.exec(line) ?? [];
    if (start && name && !(quote && isJson)) {
      key = name.toLowerCase().replaceAll("_", "-");
      fields.set(key, line.slice(start.length));
      isJson = false;
    } else fields.set(key, `${fields.get(key) ?? ""}\n${line}`);
    isJson ||= key === "metadata" && line.includes("{") && !line.includes("}");
  }
  return fields;
}
