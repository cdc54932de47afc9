// Each asks by its result. On a connection of 2025-11-25 the SDK turns that into requests in mid-call.
import { randomUUID } from "node:crypto";
import { inputRequired } from "@modelcontextprotocol/server";
import { addTool, objectOf, reply, STRING, text } from "./tools.js";

const form = (fields, message = "Please fill this in.") =>
  inputRequired.elicit({ message, requestedSchema: objectOf(fields) });
const sample = (prompt) =>
  inputRequired.createMessage({ messages: [{ role: "user", content: text(prompt) }], maxTokens: 100 });
const titled = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));

const NAME = form({ name: STRING });
const CONFIRM = form({ ok: { type: "boolean" } });
const CAPITAL = sample("What is the capital of France?");
const ROOTS = inputRequired.listRoots();
const DEFAULTS = form({
  name: { type: "string", default: "John Doe" },
  age: { type: "integer", default: 30 },
  score: { type: "number", default: 95.5 },
  status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
  verified: { type: "boolean", default: true },
});
const OPTIONS = { type: "string", enum: ["option1", "option2", "option3"] };
const ENUMS = form({
  untitledSingle: OPTIONS,
  titledSingle: { type: "string", oneOf: titled("value1", "value2", "value3") },
  legacyEnum: { type: "string", enum: ["opt1", "opt2", "opt3"], enumNames: ["One", "Two", "Three"] },
  untitledMulti: { type: "array", items: OPTIONS },
  titledMulti: { type: "array", items: { anyOf: titled("value1", "value2", "value3") } },
});

/** The round that each state was given out in. */
const rounds = new Map();

export function verifyState(state) {
  if (!rounds.has(state)) throw new Error("This state was never given out.");
}

/** Asks each round's questions until they have their answers. */
function ask(request, ...questions) {
  const { inputResponses = {} } = request;
  const last = rounds.get(request.requestState()) ?? 0;
  const round = Object.keys(questions[last]).every((key) => key in inputResponses) ? last + 1 : last;
  if (round === questions.length) return reply(`state-ok ${JSON.stringify(inputResponses)}`);
  const requestState = randomUUID();
  rounds.set(requestState, round);
  return inputRequired({ inputRequests: questions[round], requestState });
}

export function addQuestions(server) {
  const add = addTool.bind(null, server);
  const asking = (name, ...questions) => add(name, (request) => ask(request, ...questions));

  add(
    "test_sampling",
    (request, { prompt }) => ask(request, { answer: sample(prompt) }),
    objectOf({ prompt: STRING }),
  );
  add(
    "test_elicitation",
    (request, { message }) => ask(request, { answer: form({ username: STRING, email: STRING }, message) }),
    objectOf({ message: STRING }),
  );
  asking("test_elicitation_sep1034_defaults", { answer: DEFAULTS });
  asking("test_elicitation_sep1330_enums", { answer: ENUMS });
  asking("test_missing_capability", { answer: CAPITAL });
  asking("test_streaming_elicitation", { answer: NAME });
  asking("test_input_required_result_elicitation", { user_name: NAME });
  asking("test_input_required_result_sampling", { capital_question: CAPITAL });
  asking("test_input_required_result_list_roots", { client_roots: ROOTS });
  asking("test_input_required_result_request_state", { confirm: CONFIRM });
  asking("test_input_required_result_tampered_state", { confirm: CONFIRM });
  asking("test_input_required_result_multiple_inputs", {
    user_name: NAME,
    greeting: CAPITAL,
    client_roots: ROOTS,
  });
  asking("test_input_required_result_multi_round", { step1: NAME }, { step2: form({ color: STRING }) });
  add("test_input_required_result_capabilities", (request) => {
    const { elicitation, sampling } = request.envelope["io.modelcontextprotocol/clientCapabilities"];
    return ask(request, { ...(elicitation && { name: NAME }), ...(sampling && { capital: CAPITAL }) });
  });
  server.registerPrompt("test_input_required_result_prompt", { description: "Asks first." }, ({ mcpReq }) => {
    const outcome = ask(mcpReq, { user_context: form({ context: STRING }) });
    return outcome.content ? { messages: [{ role: "user", content: outcome.content[0] }] } : outcome;
  });
}
