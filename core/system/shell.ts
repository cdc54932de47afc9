/** A word as the user's shell has to be given it. */
export function quote(word: string): string {
  if (/^[\w./:=,@+-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", `'\\''`)}'`;
}
