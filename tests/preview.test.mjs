// The preview's server and its saved page, without a browser. `full/preview.test.mjs` drives the page.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { text as readText } from "node:stream/consumers";
import { test } from "node:test";
import { contract } from "./support/cards.mjs";
import { asFiles, cloneWith, startPreview } from "./support/preview.mjs";
import { native } from "./support/programs.mjs";
import { HOSTILE, MORNING, note } from "./support/sample-board.mjs";
import { until } from "./support/until.mjs";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const pathOf = ({ name }) => `board/entries/${name}`;
const boardIn = (page) => JSON.parse(/id="board"[^>]*>([^<]*)</.exec(page)[1]);
const changes = async ({ url }, version = "") => (await fetch(`${url}changes?after=${version}`)).json();

async function saved(clone, ...flags) {
  await clone.ok("preview", "--out", "page.html", ...flags);
  return clone.read("page.html");
}

test("it only reads, and answers only to a local Host", async (t) => {
  const clone = await cloneWith(t, asFiles(MORNING));
  const before = clone.fingerprint();
  const { url } = await startPreview(clone);
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/$/);
  for (const [options, status] of [
    [{}, 200],
    [{ headers: { host: "LocalHost:9" } }, 200],
    [{ headers: { host: "localhost.example.com" } }, 403],
    [{ headers: { host: "example.com" }, path: "/changes" }, 403],
    [{ method: "POST" }, 405],
    [{ path: "/README.md" }, 404],
  ]) {
    const [response] = await once(request(url, options).end(), "response");
    const holdsNotes = (await readText(response)).includes("worker-api-7");
    assert.deepEqual([response.statusCode, holdsNotes], [status, status === 200], JSON.stringify(options));
  }
  assert.deepEqual(clone.fingerprint(), before);
});

test("it sends only what has changed, from the checkout, the queue and the remote", async (t) => {
  const clone = await cloneWith(t, asFiles(MORNING), { http: true });
  const server = await startPreview(clone, "--every", "1");
  let { version, files } = await changes(server);
  assert.equal(Object.keys(files).length, MORNING.length);
  const next = async () => {
    ({ version, files } = await until(() => changes(server, version), (sent) => Object.keys(sent.files).length > 0));
    return files;
  };

  const [local, landed] = [note(2, "here", "start", "A-1", "Written here."), note(1, "there", "start", "B-1", "Landed.")];
  clone.write(pathOf(local), local.text);
  assert.deepEqual(await next(), { [pathOf(local)]: { text: local.text, unlanded: "local" } });
  clone.remove(pathOf(local));
  assert.deepEqual(await next(), { [pathOf(local)]: null });
  clone.remote.commit(asFiles([landed]));
  assert.deepEqual(await next(), { [pathOf(landed)]: { text: landed.text } });
  await clone.expect(3, ["post", "--agent", "here", "--kind", "start", "--push", "--timeout", "0", "Waiting."]);
  assert.deepEqual(Object.values(await next()).map((file) => file.unlanded), ["queued"]);
  assert.equal((await changes(server, "0.1")).complete, true);
});

test("a remote that goes away leaves the board up, under a warning that ends with it", async (t) => {
  const clone = await cloneWith(t, asFiles(MORNING), { http: true });
  const server = await startPreview(clone, "--every", "1");
  await clone.world.server.stop();
  const { files, warning } = await until(() => changes(server), (sent) => sent.warning);
  assert.match(warning, /this board was fetched/);
  assert.equal(Object.keys(files).length, MORNING.length);
  await clone.world.server.resume();
  await until(() => changes(server), (sent) => !sent.warning);
});

test("a saved page holds no secret, and no note can end the element that holds it", async (t) => {
  const leak = note(2, "leaky", "finding", "A-1", `Use ${TOKEN}.`);
  const page = await saved(await cloneWith(t, { ...asFiles([HOSTILE, leak]), "board/entries/junk.md": TOKEN }));
  const { files, skipped, version } = boardIn(page);
  assert.ok(!page.includes(TOKEN));
  assert.deepEqual([files[pathOf(leak)].text, skipped, version], [leak.text.replace(TOKEN, "[redacted]"), 1, null]);
  assert.match(files[pathOf(HOSTILE)].text, /<\/script><script>/);
});

test("a contract is in the page only while nothing in it is forbidden", async (t) => {
  const clone = await cloneWith(t, { "board/config.toml": "leaks.allow = ['@corp[.]io$']\n" });
  clone.write("plan.md", contract({ id: "A-1", title: "Mail", acceptance: ["It writes to bot@corp.io"] }));
  await clone.ok("card", "add", "plan.md", "--agent", "lead");
  assert.ok((await saved(clone)).includes("bot@corp.io"));
  clone.remote.commit({ "board/config.toml": "\n" });
  const page = await saved(clone, "--fetch");
  assert.deepEqual([page.includes("bot@corp.io"), boardIn(page).skipped], [false, 1]);
});

test("-n leaves out old notes, but not the last day's or an open blocker", async (t) => {
  const [plain, blocker] = [note(9000, "old", "progress", "A-1", "Old."), note(9001, "old", "blocker", "A-1", "Stuck.")];
  const { files, older } = boardIn(await saved(await cloneWith(t, asFiles([...MORNING, plain, blocker])), "-n", "1"));
  assert.deepEqual([Object.keys(files), older], [[blocker, ...MORNING].map(pathOf), 1]);
});

test("what cannot be done gets the cause and the fix", async (t) => {
  const clone = await cloneWith(t, {});
  const { port } = new URL((await startPreview(clone)).url);
  assert.match((await clone.expect(2, ["preview", "--port", port])).stderr, /it is in use\nhint: choose another --port/);
  for (const out of [".", "-"]) assert.match((await clone.expect(2, ["preview", "--out", out])).stderr, /not a plain file/);
  assert.match((await clone.expect(2, ["preview"], { program: native })).stderr, /npx agent-board preview/);
});

test("an action needs --agent, the printed secret and the page's own origin, and the secret is never served", async (t) => {
  const clone = await cloneWith(t, {});
  const { origin, hash } = new URL((await startPreview(clone, "--agent", "pm")).url);
  const secret = /^#key=([0-9a-f]{64})$/.exec(hash)[1];
  const order = { action: null, card: "", options: [["kind", "finding"], ["push", ""]], text: "Seen." };
  const send = async (to, headers, body = order) => {
    const [response] = await once(request(`${to}/act`, { method: "POST", headers }).end(JSON.stringify(body)), "response");
    return response.resume().statusCode;
  };
  const good = { origin, authorization: `Bearer ${secret}` };
  for (const headers of [{}, { origin }, { ...good, authorization: "Bearer " }, { authorization: good.authorization }, { ...good, origin: "http://localhost:9" }]) {
    assert.equal(await send(origin, headers), 403, JSON.stringify(headers));
  }
  for (const wrong of [{ options: [["file", "README.md"]] }, { options: [["agent", "other"]] }, { action: "decide", card: "A-1", options: [] }, { action: "put" }]) {
    assert.equal(await send(origin, good, { ...order, ...wrong }), 400, JSON.stringify(wrong));
  }
  const readOnly = new URL((await startPreview(clone)).url).origin;
  assert.equal(await send(readOnly, { ...good, origin: readOnly }), 405);
  assert.deepEqual(clone.remote.ids(), []);

  assert.equal(await send(origin, good), 200);
  assert.match(clone.remote.ids().join(), /^\w+-pm-\w{4}$/);
  for (const path of ["/", "/changes"]) {
    const response = await fetch(origin + path);
    assert.equal(response.headers.get("content-security-policy"), "frame-ancestors 'none'");
    assert.ok(!(await response.text()).includes(secret));
  }
});
