import { expect, test } from "vitest";
import { CLIENTS, connect, textOf } from "../../support/client.ts";
import { project, write } from "../../support/project.ts";
import { answerQuestions, ASKABLE, remoteWorkshop, workshopServer } from "../../support/servers.ts";

test.for(CLIENTS)("a 2026-07-28 server's question reaches %s, or fails at once", async (kind) => {
  const dir = project();
  const { url } = await remoteWorkshop(dir, "v2", "http");
  const mcpServers = { near: workshopServer("modern-only"), far: { url } };
  write(dir, { "mcp.config.json": { profile: "dynamic", mcpServers } });

  const able = await connect(dir, { client: kind, capabilities: ASKABLE });
  answerQuestions(able.client, kind);
  expect(await able.text("near__order", {})).toBe("two planks of oak");
  expect(await able.text("call_tool", { name: "far__order" })).toBe("two planks of oak");

  const unable = await connect(dir, { client: kind });
  const refusal = await unable.call("far__order", {}).then(textOf, ({ message }) => message);
  expect(refusal).toMatch(/elicitation/);
});
