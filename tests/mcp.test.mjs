// `mcp`, through both official clients.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Transport2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/stdio.js";

import { HOSTILE, NOW, addCard, outsideFrame } from "./support/agents.mjs";
import { contract } from "./support/cards.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const CLIENTS = {
  "sdk 1": [Client1, Transport1, {}],
  "client 2 on 2026-07-28": [Client2, Transport2, { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
};

const outcome = ({ id, error, result }) => [id, error?.code ?? result.protocolVersion];

async function setUp(t, program, options) {
  const world = await World.create(t, program, { now: NOW, files: { "board/config.toml": "push = true\n" }, ...options });
  return { world, clone: world.clone() };
}

/** `call` fails the test unless `isError` is as expected, and gives the text. */
async function connect(t, clone, name, ...flags) {
  const [Client, Transport, options] = CLIENTS[name];
  const [command, ...args] = [...clone.world.program.command, "mcp", ...flags];
  const variables = Object.entries({ ...clone.world.env, AGENT_BOARD_HOME: clone.state }).filter(([, value]) => value);
  const client = new Client({ name: "test", version: "1" }, options);
  await client.connect(new Transport({ command, args, cwd: clone.path, env: Object.fromEntries(variables) }));
  t.after(() => client.close());
  const called = new Set();
  async function call(tool, given, isError = false) {
    const result = await client.callTool({ name: tool, arguments: given });
    assert.equal(result.isError, isError, `${tool}: ${result.content[0].text}`);
    called.add(tool);
    return result.content[0].text;
  }
  return { client, call, called };
}

/** What the server answers to these lines. */
async function exchange(clone, ...messages) {
  const input = messages.map((message) => (typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message }))).join("\r\n");
  return (await clone.expect(0, ["mcp"], { input })).stdout.trimEnd().split("\n");
}

test("values that a model sends as strings are understood, and 0 or nothing means none", async (t) => {
  const { clone } = await setUp(t, native);
  const { call } = await connect(t, clone, "sdk 1");
  const given = { agent: "w1", kind: "start", package: "A-1", text: "[1]", exclusive: "true", link: '["a.md", "b.md"]', pr: 0, resolves: "", session: "" };
  const [note] = await clone.entries("show", (await call("post", given)).trim());
  assert.deepEqual([note.body, note.links.slice(0, -1), note.pr, note.resolves], ["[1]", ["a.md", "b.md"], null, []]);
  await call("post", { ...given, agent: "w2" }, true);
  await clone.post("other", "blocker", "Stop.", "--package", "A-1");
  await call("brief", { agent: "w1", package: "B-1" });
  await clone.post("other", "finding", "Go on.", "--package", "A-1");
  assert.match(await call("search", { words: "nothing", limit: "0", full: "False" }), /^None\.\nBoard news:\n<untrusted-notes>.*Go on/s);
});

for (const name of Object.keys(CLIENTS)) {
  test(`${name} lists and calls every tool, and read-only tools change nothing`, async (t) => {
    const { world, clone } = await setUp(t, native);
    await addCard(clone, "C-1");
    const { client, call, called } = await connect(t, clone, name);
    const { tools } = await client.listTools();
    assert.deepEqual(tools.filter((tool) => !tool.annotations.readOnlyHint).map((tool) => tool.name), ["wait", "post", "card_act"]);

    await call("post", { agent: "w1", kind: "start", package: "A-1", exclusive: true, text: "--help is only text" });
    const blocker = (await call("post", { agent: "w1", kind: "blocker", package: "A-1", pr: 4, link: ["a b"], text: `${HOSTILE}\n${HOSTILE}` })).trim();
    await call("card_act", { action: "add", agent: "lead", text: contract("C-2") });
    await call("card_act", { action: "claim", id: "C-1", agent: "w2", fields: { branch: "c-1" } });
    await call("card_act", { action: "put", id: "C-1", agent: "w2", name: "log", text: HOSTILE });
    await call("card_act", { action: "report qa", id: "C-1", agent: "w2", text: HOSTILE, fields: { criterion: ["1 pass artifact:log"], if_version: 3 } });

    const before = [world.remote.commits(), clone.fingerprint()];
    for (const [tool, given, isError] of [
      ["brief", { package: "A-1" }],
      ["search", { words: "injected system", kind: "blocker", since: "3d", full: true, limit: 5 }],
      ["show", { ids: [blocker.slice(-4)] }],
      ["active", {}],
      ["status", { since: "1d" }],
      ["blockers", { package: "A-1" }],
      ["check", { agent: "w2", package: "A-1" }, true],
      ["card_show", { id: "C-1" }],
      ["card_get", { id: "C-1", name: "log" }],
    ]) {
      const text = await call(tool, given, isError);
      assert.match(text, /INJECTED/, tool);
      assert.doesNotMatch(outsideFrame(text), /INJECTED/, tool);
    }
    assert.match(await call("card_list", { ready: true, list: "backlog" }), /^\| C-2 /m);
    assert.match(await call("card_inbox", { agent: "critic" }), /^\| C-1 +QA +review/m);
    assert.match(await call("overlap", { paths: ["README.md"], diff: true }), /^nothing to report/);
    assert.match(await call("wait", { ids: ["A-1"], timeout: 0 }, true), /A-1 is still blocked/);
    assert.deepEqual([world.remote.commits(), clone.fingerprint()], before);
    assert.deepEqual([...called].toSorted(), tools.map((tool) => tool.name).toSorted());
  });

  test(`${name}: --role serves that role's view and nothing else`, async (t) => {
    const { clone } = await setUp(t, native);
    await addCard(clone, "C-1");
    for (const [artifact, reader] of [["raw", "owner"], ["draft", "reviewer"]]) {
      await clone.expect(0, ["card", "put", "C-1", artifact, "-", "--agent", "lead", "--readers", reader], { input: `the ${artifact} text` });
    }
    const { client, call } = await connect(t, clone, name, "--role", "reviewer");
    assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), ["card_show", "card_get"]);
    const view = await call("card_show", { id: "C-1" });
    assert.deepEqual([/draft/.test(view), /raw/.test(view)], [true, false]);
    assert.match(await call("card_get", { id: "C-1", name: "draft" }), /the draft text/);
    assert.doesNotMatch(await call("card_get", { id: "C-1", name: "raw" }, true), /the raw text/);
    await call("card_show", { id: "C-1", as: "owner" }, true);
    await assert.rejects(call("search", {}), /no such tool/);
  });
}

test("tools/list is at most 4,000 bytes, and 7,000 once the board has cards", async (t) => {
  const { clone } = await setUp(t, native);
  const list = { id: 1, method: "tools/list", params: { _meta: { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } } };
  const add = { id: 2, method: "tools/call", params: { name: "card_act", arguments: { action: "add", agent: "lead", text: contract("C-1") } } };
  const [, without, notice, , withCards] = await exchange(clone, { id: 0, method: "initialize" }, list, add, list);
  assert.deepEqual([without.includes("card"), Buffer.byteLength(without) <= 4000], [false, true]);
  assert.equal(JSON.parse(notice).method, "notifications/tools/list_changed");
  assert.deepEqual([withCards.includes("card_act"), Buffer.byteLength(withCards) <= 7000], [true, true]);
});

test("a task, a take-over and a merge check go through the tools", async (t) => {
  const { clone } = await setUp(t, native);
  await addCard(clone, "C-1");
  const { call } = await connect(t, clone, "sdk 1");
  await call("card_act", { action: "add", id: "T-1", agent: "lead", fields: { title: "Add typings", priority: 1 } });
  await call("card_act", { action: "amend", id: "T-1", agent: "lead", fields: { after: ["C-1"], review: true } });
  await call("card_act", { action: "amend", id: "T-1", agent: "lead", fields: { after: [], review: false } });
  assert.match(await call("card_act", { action: "claim", agent: "w1", fields: { next: true, wait: true } }, true), /needs `timeout`/);
  assert.match(await call("card_act", { action: "claim", agent: "w1", fields: { next: true } }), /^T-1 .*\| goal: Add typings/s);
  await call("post", { agent: "w2", kind: "start", package: "T-1", take_over: true, session: "s", text: "Mine." });
  await call("card_act", { action: "done", id: "T-1", agent: "w2", text: "Typed." });
  assert.match(await call("wait", { ids: "T-1", timeout: 5 }), /Typed\./);
  assert.match(await call("check", { agent: "w2", package: "C-1", for: "merge" }, true), /not approved/);
  assert.equal(await call("search", { open: true }), "None.\n");
});

test("errors say what to do next", async (t) => {
  const { world, clone } = await setUp(t, native, { http: true });
  await addCard(clone, "C-1");
  const { call } = await connect(t, clone, "sdk 1");
  const note = { agent: "w1", kind: "finding", text: "A note." };
  assert.match(await call("post", { ...note, body: "x" }, true), /no argument `body`; it takes text, kind/);
  assert.match(await call("post", { ...note, text: undefined }, true), /needs `text`/);
  assert.match(await call("post", { ...note, kind: "rant" }, true), /a kind is start, progress/);
  const token = `ghp_${"a1B2".repeat(9)}`;
  assert.match(await call("post", { ...note, text: token }, true), /^(?!.*a1B2).*hint: leave it out/s);
  assert.match(await call("card_act", { action: "release", id: "C-1", agent: "w1", text: "x" }, true), /claim/);
  assert.match(await call("card_act", { action: "report qa", fields: { help: true } }), /--criterion/);
  await call("card_act", { action: "add", agent: "lead", id: "board/config.toml" }, true);
  await call("card_act", { action: "put", agent: "lead", id: "C-1", name: ["x", "board/config.toml"] }, true);
  assert.equal(await call("search", { words: "--nothing" }), "None.\n");
  await world.server.stop();
  assert.match(await call("post", note), /queued, not landed.*do not post it again/s);
});

test("a long line is wrapped, and a hint names the tool's arguments", async (t) => {
  const { clone } = await setUp(t, native);
  await addCard(clone, "C-1");
  const { call } = await connect(t, clone, "sdk 1");
  const text = "word ".repeat(70).trim();
  const [note] = await clone.entries("show", (await call("post", { agent: "w1", kind: "start", package: "A-1", text })).trim());
  assert.deepEqual([note.body.includes("\n"), note.body.replaceAll("\n", " ")], [true, text]);
  await call("card_act", { action: "claim", id: "C-1", agent: "w1", text, fields: { branch: "c-1" } });

  await clone.post("w1", "blocker", "Use --take-over here.", "--package", "A-1");
  assert.match(await call("post", { agent: "w2", kind: "start", package: "A-1", exclusive: true, text }, true), /add `take_over`$/m);
  assert.match(await call("post", { kind: "finding", text }, true), /give `agent` NAME/);
  assert.match(await call("card_act", { action: "claim", id: "C-1", agent: "w2", fields: { branch: "c-2" } }, true), /`agent-board card claim --next --agent w2`.*add `fields.take_over`/);
  assert.match(await call("check", { agent: "w2", package: "A-1" }, true), /^\| .*Use --take-over here.*a start with `take_over`/ms);
});

eachProgram((program) => {
  test("a cancelled wait stops, and later calls are answered", async (t) => {
    const { clone } = await setUp(t, program);
    const { client, call } = await connect(t, clone, "sdk 1");
    for (const _ of ["once", "twice"]) {
      const cancel = new AbortController();
      const waiting = client.callTool({ name: "wait", arguments: { ids: ["A-1"], timeout: 3600 } }, undefined, { signal: cancel.signal });
      setImmediate(() => cancel.abort());
      await assert.rejects(waiting, /abort/i);
      assert.equal(await call("blockers", {}), "None.\n");
    }
    // One that is not cancelled outlasts the messages that come meanwhile.
    const [waited, listed] = [call("wait", { ids: ["A-1"], timeout: 2 }, true), call("blockers", {})];
    assert.deepEqual([/the time ran out/.test(await waited), await listed], [true, "None.\n"]);
  });

  test("it outlives lines that are no request", async (t) => {
    const { clone } = await setUp(t, program);
    const future = { id: 3, method: "ping", params: { _meta: { "io.modelcontextprotocol/protocolVersion": "2099-01-01" } } };
    const old = { id: 4, method: "initialize", params: { protocolVersion: "2024-11-05" } };
    const lines = await exchange(clone, "{", "", "7", `"${"x".repeat(5 << 20)}"`, { method: "notifications/x" }, { id: "a", method: "x" }, future, old);
    assert.deepEqual(lines.map((line) => outcome(JSON.parse(line))), [[null, -32700], [null, -32600], [null, -32700], ["a", -32601], [3, -32022], [4, "2024-11-05"]]);
  });
});
