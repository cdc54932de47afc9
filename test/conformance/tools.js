import { setTimeout as sleep } from "node:timers/promises";
import { fromJsonSchema } from "@modelcontextprotocol/server";

export const text = (words) => ({ type: "text", text: words });
export const reply = (words) => ({ content: [text(words)] });
// Only the signatures of the two formats.
export const IMAGE = { type: "image", mimeType: "image/png", data: btoa("\x89PNG\r\n\x1a\n") };
const AUDIO = { type: "audio", mimeType: "audio/wav", data: btoa("RIFF\x04\0\0\0WAVE") };
const RESOURCE = {
  type: "resource",
  resource: { uri: "test://embedded-resource", mimeType: "text/plain", text: "Plain words." },
};

export const STRING = { type: "string" };
export const objectOf = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

const CONTACT = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: { address: { $anchor: "addressDef", ...objectOf({ city: STRING }) } },
  properties: {
    address: { $ref: "#/$defs/address" },
    urgent: { type: "boolean" },
    phone: STRING,
    email: STRING,
  },
  allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
  if: { required: ["urgent"] },
  // oxlint-disable-next-line unicorn/no-thenable -- a keyword of JSON Schema
  then: { required: ["phone"] },
  else: { required: ["email"] },
  additionalProperties: false,
};

export function addTool(server, name, run, input = objectOf({})) {
  const definition = { description: `Try ${name}.`, inputSchema: fromJsonSchema(input) };
  server.registerTool(name, definition, (args, { mcpReq }) => run(mcpReq, args));
}

export function addTools(server) {
  const add = addTool.bind(null, server);
  const inSteps = (report) => async (request) => {
    for (const step of [0, 50, 100]) await report(request, step).then(() => sleep(50));
    return reply("Done.");
  };
  const logging = inSteps((request, step) => request.log("info", `At ${step}%.`));
  let added = 0;

  add("test_simple_text", () => reply("Plain words."));
  add("test_image_content", () => ({ content: [IMAGE] }));
  add("test_audio_content", () => ({ content: [AUDIO] }));
  add("test_embedded_resource", () => ({ content: [RESOURCE] }));
  add("test_multiple_content_types", () => ({ content: [text("Three kinds."), IMAGE, RESOURCE] }));
  add("test_error_handling", () => Promise.reject(new Error("It always fails.")));
  add("test_tool_with_logging", logging);
  add("test_logging_tool", logging);
  add(
    "test_tool_with_progress",
    inSteps(({ notify, _meta: { progressToken } }, progress) =>
      notify({ method: "notifications/progress", params: { progressToken, progress, total: 100 } }),
    ),
  );
  add("test_reconnection", () => sleep(100, reply("Done.")));
  add("json_schema_2020_12_tool", () => reply("Noted."), CONTACT);
  add(
    "test_custom_header",
    (_request, { region }) => reply(region),
    objectOf({ region: { ...STRING, "x-mcp-header": "Region" } }),
  );
  add("test_trigger_tool_change", () => {
    add(`added_${++added}`, () => reply("New."));
    return reply("Added.");
  });
  add("test_trigger_prompt_change", () => {
    server.registerPrompt(`added_${++added}`, { description: "New." }, () => ({ messages: [] }));
    return reply("Added.");
  });
}
