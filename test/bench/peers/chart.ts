const [LABELS, PANEL, BAR, ROW, TOP] = [230, 215, 140, 26, 62];

/** Three bar charts side by side, as SVG. */
export function chartOf(entries, median) {
  const middle = (key) => (entry) => median(entry.runs.map((run) => run[key]));
  const panels = [
    { title: "Tokens to reach one tool", valueOf: (entry) => entry.toReach },
    { title: "First result, ms", valueOf: middle("result") },
    { title: "Idle memory, MB", valueOf: middle("memory") },
  ];
  const text = (x, y, content, more = "") => `<text x="${x}" y="${y}"${more}>${content}</text>`;
  const names = entries.map(({ contestant }, row) =>
    text(LABELS - 10, TOP + row * ROW + 13, contestant.name, ' text-anchor="end"'),
  );
  const bars = panels.flatMap(({ title, valueOf }, column) => {
    const [x, values] = [LABELS + column * PANEL, entries.map(valueOf)];
    const rows = values.flatMap((value, row) => {
      const [y, width] = [TOP + row * ROW, Math.max(Math.round((BAR * value) / Math.max(...values)), 1)];
      const fill = entries[row].contestant.name.startsWith("packmux") ? "#2f6fde" : "#9aa3b2";
      return [
        `<rect x="${x}" y="${y}" width="${width}" height="18" rx="2" fill="${fill}"/>`,
        text(x + width + 6, y + 13, Math.round(value).toLocaleString("en")),
      ];
    });
    return [text(x, TOP - 12, title, ' font-weight="600"'), ...rows];
  });
  const size = `width="${LABELS + panels.length * PANEL}" height="${TOP + entries.length * ROW + 10}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="system-ui, sans-serif" font-size="12" fill="#1c2330">`,
    `<rect ${size} rx="8" fill="#fff"/>`,
    text(16, 24, "1,000 tools; less is better", ' font-size="14" font-weight="600"'),
    ...names,
    ...bars,
    "</svg>\n",
  ].join("\n");
}
