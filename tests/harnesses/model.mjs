// A scripted stand-in for the models' APIs. Its requests show what a model would have read.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const TAG = /SCRIPT-\d+/g;
const event = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
const texts = (content) => (typeof content === "string" ? [content] : (content ?? []).map((part) => part.text ?? ""));

/** For each API: what the user has said, what tools have answered, and a reply as its stream. A reply is `{ text }` or `{ name, input }`. */
const APIS = {
  "/v1/messages": {
    said: (body) => body.messages.filter(({ role }) => role === "user").flatMap(({ content }) => texts(content)),
    results: (body) => body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result").map(({ content }) => texts(content).join("\n")),
    stream: ({ text, name, input, tokens = 10 }, id) =>
      [
        event("message_start", { message: { id, type: "message", role: "assistant", model: "m", content: [], usage: { input_tokens: tokens, output_tokens: 1 } } }),
        event("content_block_start", { index: 0, content_block: name ? { type: "tool_use", id: `toolu_${id}`, name, input: {} } : { type: "text", text: "" } }),
        event("content_block_delta", { index: 0, delta: name ? { type: "input_json_delta", partial_json: JSON.stringify(input) } : { type: "text_delta", text } }),
        event("content_block_stop", { index: 0 }),
        event("message_delta", { delta: { stop_reason: name ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } }),
        event("message_stop"),
      ].join(""),
  },
  "/v1/responses": {
    said: (body) => body.input.filter(({ role }) => role === "user").flatMap(({ content }) => texts(content)),
    results: (body) => body.input.filter(({ type }) => type === "function_call_output").map(({ output }) => texts(output).join("\n").replaceAll(/^(Chunk ID|Wall time):.*\n/gm, "")),
    stream: ({ text, name, namespace, input, tokens = 10 }, id) =>
      [
        event("response.created", { response: { id } }),
        event("response.output_item.done", {
          item: name ? { type: "function_call", call_id: id, name, namespace, arguments: JSON.stringify(input) } : { type: "message", role: "assistant", id, content: [{ type: "output_text", text }] },
        }),
        event("response.completed", { response: { id, usage: { input_tokens: tokens, output_tokens: 1, total_tokens: tokens + 1 } } }),
      ].join(""),
  },
  ":streamGenerateContent": {
    said: (body) => body.contents.filter(({ role }) => role === "user").flatMap(({ parts }) => texts(parts)),
    results: (body) => body.contents.flatMap(({ parts }) => parts).flatMap(({ functionResponse }) => (functionResponse ? [JSON.stringify(functionResponse.response).replace(/PGID: \d+/, "")] : [])),
    stream: ({ text, name, input }) => `data: ${JSON.stringify({ candidates: [{ content: { role: "model", parts: [name ? { functionCall: { name, args: input } } : { text }] }, finishReason: "STOP" }] })}\n\n`,
  },
};

export class Model {
  #scripts = new Map();
  #replies = 0;

  static async start(t) {
    const model = new Model();
    const server = createServer((request, response) => model.#answer(request, response).catch((error) => response.destroy((model.failure = error))));
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => (server.closeAllConnections(), server.close()));
    return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}` });
  }

  /** A step is a reply, or a function that gives one. Gives the prompt that starts the script, each request as text, and each tool's result. */
  script(...steps) {
    const script = { prompt: `SCRIPT-${this.#scripts.size}`, steps, requests: [], results: [] };
    this.#scripts.set(script.prompt, script);
    return script;
  }

  async #answer(request, response) {
    const [, api] = Object.entries(APIS).find(([path]) => request.url.split("?")[0].endsWith(path)) ?? [];
    if (!api || request.method !== "POST") return response.writeHead(404).end("{}");
    const body = await json(request);
    const said = api.said(body);
    const script = this.#scripts.get(said.join().match(TAG)?.at(-1));
    // A request for a title or a summary takes no step. A summary must keep the script's name.
    let reply = { text: `Going on with ${script?.prompt}.` };
    if (script && body.tools?.length > 0 && !/create a detailed summary|CHECKPOINT COMPACTION/.test(said.at(-1))) {
      script.requests.push(JSON.stringify(body));
      script.results = api.results(body);
      const step = script.steps.shift() ?? { text: "Finished." };
      reply = typeof step === "function" ? await step(script.requests.at(-1)) : step;
    }
    response.writeHead(200, { "content-type": "text/event-stream" }).end(api.stream(reply, `reply_${++this.#replies}`));
  }
}
