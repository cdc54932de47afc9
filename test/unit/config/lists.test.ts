import { expect, test } from "vitest";
import { environmentOf, profileChoice } from "../../../core/config/environment.ts";
import { parseConfig } from "../../../core/config/schema.ts";
import { project } from "../../support/project.ts";

test.for([
  "git, files/{read,write}_*",
  "git files/{read, write}_*",
  "git;\tfiles/{read,write}_*;",
  "git\r\nfiles/{read,write}_*\r\n",
  '["git", "files/{read,write}_*"]',
  `'[git, files/{read,write}_*]'`,
  `"git" "files/{read,write}_*"`,
])("%j is two selectors, in a config and in a variable", (text) => {
  const both = ["git", "files/{read,write}_*"];
  const { exclude, profiles } = parseConfig({ exclude: text, profiles: { a: { allow: text } } }, "test");
  expect([exclude, profiles.get("a").allow]).toEqual([both, both]);
  expect(profileChoice(undefined, { MCP_EXCLUDE_TOOLS: text }, "auto").remove).toEqual(both);
});

test("a space is kept where it may belong to a name", () => {
  expect(
    parseConfig({ exclude: ["a, b", "Get Weather"], core: "git / log", profile: "a auto: 5 %" }, "test"),
  ).toMatchObject({
    exclude: ["a", "b", "Get Weather"],
    core: ["git / log"],
    profile: "a,auto: 5 %",
  });
});

test("a blank of ours leaves .env in force, and a pack's blank does not", async () => {
  const root = project({ ".env": "MCP_EXCLUDE_TOOLS=a\nMCP_CUSTOM_TOOLS=b\nPACKMUX_HOME=c\nKEY=d\nURL=e" });
  const real = { MCP_EXCLUDE_TOOLS: '""', MCP_CUSTOM_TOOLS: "[]", PACKMUX_HOME: "", KEY: undefined, URL: "" };
  expect(await environmentOf(root, real)).toEqual({
    MCP_EXCLUDE_TOOLS: "a",
    MCP_CUSTOM_TOOLS: "[]",
    PACKMUX_HOME: "c",
    KEY: "d",
    URL: "",
  });
});
