/** Not inside a glob's braces. */
const COMMAS = /[,;\n](?![^{]*\})/;
/** Not those of `git / log` or `auto: 5 %`. */
const SPACES = /(?<![\s/:])\s+(?![\s/:%])/;

/** The members of a list that was typed as one text: with commas, spaces or line breaks, or as JSON. */
export function splitList(value = ""): string[] {
  return splitAtCommas(unquote(value).replace(/^\[([^]*)\]$/, "$1"))
    .flatMap((part) => part.split(SPACES).map(unquote))
    .filter(Boolean);
}

/** For one member of a real list, where a space may belong to a tool's original name. */
export function splitAtCommas(value: string): string[] {
  return value
    .replaceAll(/\{[^{}]*\}/g, (braces) => braces.replaceAll(/\s/g, ""))
    .split(COMMAS)
    .map(unquote)
    .filter(Boolean);
}

/** A client's JSON and `docker --env-file` pass on the quotes that a shell would remove. */
export function unquote(value: string): string {
  return value.replace(/^[\s"']+/, "").replace(/[\s"']+$/, "");
}
