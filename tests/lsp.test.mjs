import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { connect } from "./support/lsp.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const now = "2026-10-05T12:00:00Z";
const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const OPEN = entry({ agent: "worker-1", kind: "blocker", packages: ["API-7"], body: "The key has expired." });
const CLOSED = entry({ agent: "worker-2", kind: "blocker", packages: ["CI-3"], body: "No runners." });
const DONE = entry({ ts: "2026-10-05T10:00:00Z", agent: "worker-2", kind: "done", packages: ["CI-3"], body: "Merged." });
const draft = (fields) => entry({ ts: "2026-10-05T11:00:00Z", ...fields });
const codes = async (file) => (await file.diagnostics()).map(({ code }) => code);
const frame = (text) => `Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`;

async function edit(t, files = {}, program = native) {
  const world = await World.create(t, program, { now, files: { ...filesOf(OPEN, CLOSED, DONE), ...files } });
  const clone = world.clone();
  // Not in the clone, since an editor starts its servers wherever it likes.
  const server = world.folder({ beside: clone }).start(["lsp", "--stdio"], { input: null });
  const editor = await connect(t, server);
  return { world, clone, server, ...editor, open: ({ path, text }) => editor.open(join(clone.path, path), text) };
}

test("a problem shows as it is typed, on the right text past emoji, in any spelling of the file", async (t) => {
  const file = await (await edit(t)).open(draft());
  assert.deepEqual(await file.diagnostics(), []);
  const { text } = draft({ body: `🎉👩‍💻 é use ${TOKEN} now` });
  for (const spelling of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}`]) {
    await file.type(spelling);
    const [found, ...others] = await file.diagnostics();
    assert.deepEqual([found.code, found.severity, found.marked, others], ["forbidden-pattern", 1, TOKEN, []]);
    assert.ok(!found.message.includes(TOKEN));
  }
  await file.tell("didClose");
  assert.deepEqual(await file.diagnostics(), []);
});

test("the quick fix and formatting heal as rewrap does, and leave a content problem alone", async (t) => {
  const { clone, open } = await edit(t);
  const long = draft({ body: "🎉 word ".repeat(40).trim() });
  const file = await open(long);
  clone.write(long.path, long.text);
  await clone.ok("rewrap");
  const healed = clone.read(long.path);
  assert.notEqual(healed, long.text);

  const diagnostics = await file.diagnostics();
  const [fix] = await file.ask("codeAction", { range: diagnostics[0].range, context: { diagnostics } });
  assert.deepEqual([file.applied(fix.edit.changes[file.uri]), fix.diagnostics.length], [healed, 1]);
  assert.equal(file.applied(await file.ask("formatting")), healed);
  for (const text of [healed, healed.replaceAll("\n", "\r\n"), `${long.text}${TOKEN}\n`]) {
    await file.type(text);
    assert.deepEqual(await file.ask("formatting"), []);
  }
});

test("kinds, work items and open blockers complete in the front matter alone", async (t) => {
  const file = await (await edit(t)).open(draft());
  await file.type(draft({ packages: ["A"], body: "pr: 1\nkind: text" }).text.replace("[]\n---", "[]\nresolves: []\n---"));
  const labels = async (marker) => (await file.askAfter("completion", marker))?.map(({ label }) => label);
  assert.deepEqual(await labels("kind: f"), ["start", "progress", "finding", "blocker", "handoff", "done"]);
  assert.deepEqual(await labels("packages: [A"), ["CI-3", "API-7"]);
  assert.deepEqual(await labels("resolves: ["), [OPEN.id]);
  assert.equal(await labels("kind: t"), undefined);
  const [start] = await file.askAfter("completion", "kind: f");
  assert.match(file.applied([start.textEdit]), /\nkind: start\n/);
});

test("an id shows its note and leads to it, even where the checkout lacks it", async (t) => {
  const { world, clone, open } = await edit(t);
  const later = entry({ agent: "worker-3", body: `See ![it](https://example.com/x.png) ${TOKEN}` });
  world.remote.commit(filesOf(later));
  await clone.ok("sync");
  const file = await open(draft({ body: `🎉 after ${OPEN.id} and ${later.id}.` }));
  const hover = async (id) => (await file.askAfter("hover", id.slice(0, -3))).contents;
  const target = async (id) => fileURLToPath((await file.askAfter("definition", id.slice(0, -3))).uri);

  assert.equal((await hover(OPEN.id)).value, "open blocker by worker-1 on API-7, 2026-10-05T09:00:00Z\n\nThe key has expired.");
  assert.equal(await target(OPEN.id), join(clone.path, OPEN.path));
  const shown = await hover(later.id);
  assert.deepEqual([shown.kind, shown.value.endsWith("x.png) [redacted]")], ["plaintext", true]);
  assert.equal(readFileSync(await target(later.id), "utf8"), later.text.replace(TOKEN, "[redacted]"));
  assert.equal(clone.git("status", "--porcelain"), "");
  assert.equal(await file.askAfter("hover", "aft"), null);
});

test("editing the digest or a landed entry is a warning, and reading them is not", async (t) => {
  const { open } = await edit(t, { "AGENT-BOARD.md": "# Board\n" });
  for (const [path, changed, code] of [
    ["AGENT-BOARD.md", "# Mine\n", "generated-changed"],
    [OPEN.path, OPEN.text.replace("expired", "gone"), "entry-altered"],
  ]) {
    const file = await open({ path });
    assert.deepEqual(await file.diagnostics(), []);
    await file.type(changed);
    assert.deepEqual((await file.diagnostics()).map((found) => [found.code, found.severity]), [[code, 2]]);
  }
});

test("the board and its configuration count", async (t) => {
  const { open } = await edit(t, { "board/config.toml": "[leaks]\ndeny = ['skunk\\w+']\nallow = ['@corp\\.io$']\n" });
  const file = await open(draft({ resolves: OPEN.id, body: "Mail bot@corp.io." }));
  assert.deepEqual(await codes(file), []);
  await file.type(draft({ resolves: OPEN.id.replace("-0000", "-ffff"), body: "About skunkworks." }).text);
  assert.deepEqual(await codes(file), ["unknown-resolves", "forbidden-pattern"]);
  const config = await open({ path: "board/config.toml", text: "pusj = true\n" });
  assert.deepEqual((await config.diagnostics()).map(({ marked }) => marked), ["pusj"]);
});

test("a contract shows its problems, and that it is not the one in force", async (t) => {
  const { clone, open } = await edit(t);
  const path = "board/cards/API-9.md";
  const text = "---\ncard: API-9\ntitle: 🎉 Tests\nowner: lead\nrisk: R1\n---\n## Goal\nTests.\n\n## Acceptance\n- They run.\n";
  const file = await open({ path, text });
  assert.deepEqual(await file.diagnostics(), []);
  await file.type(text.replace("R1", "R7").replaceAll("\n", "\r\n"));
  assert.deepEqual((await file.diagnostics()).map(({ code, marked }) => [code, marked]), [["contract", "R7"]]);

  clone.write("plan.md", text);
  await clone.ok("card", "add", "plan.md", "--agent", "lead");
  await file.type(text);
  assert.deepEqual(await file.diagnostics(), []);
  await file.type(text.replace("They run", "They pass"));
  assert.deepEqual(await codes(file), ["unamended"]);
});

test("it is silent in other files", async (t) => {
  const { open } = await edit(t);
  for (const path of ["README.md", "docs/entries/a.md", "board/entries/.gitkeep", "board/notes.md"]) {
    const file = await open({ path, text: `---\nkind: \n---\n# ${TOKEN} ${"word ".repeat(60)}` });
    const answers = [await file.diagnostics(), await file.ask("formatting"), await file.askAfter("completion", "kind: ")];
    assert.deepEqual(answers, [undefined, null, null]);
  }
});

eachProgram((program) => {
  test("no half-typed entry stops it, and it ends as the protocol says", async (t) => {
    const { open, connection, server } = await edit(t, {}, program);
    const file = await open(draft());
    const letters = [...draft({ packages: ["A"], body: "é🎉\r x" }).text];
    for (let length = 0; length < letters.length; length += 3) {
      await file.type(letters.slice(0, length).join(""));
      assert.notDeepEqual(await file.diagnostics(), []);
      await file.ask("completion", { position: { line: length % 12, character: length % 30 } });
    }
    await assert.rejects(file.ask("rename"), { code: -32601 });
    await connection.sendRequest("shutdown");
    await connection.sendNotification("exit");
    const { status, stderr } = await server.done;
    assert.deepEqual([status, stderr], [0, ""]);
  });

  test("input that is not the protocol gets an error, and no crash", async (t) => {
    const folder = (await World.create(t, program)).folder();
    assert.match((await folder.expect(2, ["lsp"], { input: "hello\n" })).stderr, /not a stream of Language Server/);
    const { stdout } = await folder.expect(1, ["lsp"], { input: frame("{oops") + frame('{"id":1,"method":"shutdown"}') });
    assert.deepEqual(stdout.match(/-32\d+/g), ["-32700", "-32002"]);
  });
});
