const ALTERNATIVES = /\{([^{}]*,[^{}]*)\}/;

/** The globs that `{a,b}` spells out, or nothing if there are more than `most`. */
export function expandBraces(glob: string, most: number): string[] | undefined {
  const globs = [glob];
  for (let at = 0; at < globs.length && globs.length <= most;) {
    const one = globs[at] ?? "";
    const options = ALTERNATIVES.exec(one)?.[1]?.split(",");
    if (options) globs.splice(at, 1, ...options.map((option) => one.replace(ALTERNATIVES, () => option)));
    else at++;
  }
  return globs.length <= most ? globs : undefined;
}

/**
 * Matches `*` and `?` in any letter case. Glob libraries are for paths, and pass `(a+)+` on to a regular expression.
 * Here the text between two stars stays at its first match, so no pattern that a model sends can stall the host.
 */
export function wildcardPattern(glob: string): RegExp {
  const [first, ...others] = glob
    .split("*")
    .map((text) => text.replaceAll(/[$()+.[\\\]^{|}]/g, "\\$&").replaceAll("?", "."));
  const last = others.length > 0 ? `.*${others.pop()}` : "";
  const middle = others.map((text, at) => `(?=(.*?${text}))\\${at + 1}`);
  return new RegExp(`^${first}${middle.join("")}${last}$`, "is");
}
