import { project } from "./project.ts";

/** A SKILL.md, with `extra` lines of front matter. */
export function skill(
  name,
  { description = `Explains ${name}.`, extra = "", body = `Steps of ${name}.` } = {},
) {
  return `---\nname: ${name}\ndescription: ${description}\n${extra && `${extra}\n`}---\n\n${body}\n`;
}

/** A project that serves its `skills` folder, with these skills and other files. */
export function skillProject(skills, files = {}, config = {}) {
  const own = Object.entries(skills).map(([name, one]) => [
    `skills/${name}/SKILL.md`,
    typeof one === "string" || Buffer.isBuffer(one) ? one : skill(name, one),
  ]);
  return project({
    "mcp.config.json": { profile: "dynamic", skills: ["skills"], ...config },
    ...Object.fromEntries(own),
    ...files,
  });
}
