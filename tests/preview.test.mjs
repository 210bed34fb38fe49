// The preview's server and its saved page, without a browser. `full/preview.test.mjs` drives the page.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { text as readText } from "node:stream/consumers";
import { test } from "node:test";
import { contract } from "./support/cards.mjs";
import { asFiles, cloneWith, startPreview } from "./support/preview.mjs";
import { eachProgram } from "./support/programs.mjs";
import { HOSTILE, MORNING, note } from "./support/sample-board.mjs";
import { until } from "./support/until.mjs";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const pathOf = ({ name }) => `board/entries/${name}`;
const boardIn = (page) => JSON.parse(/id="board"[^>]*>([^<]*)</.exec(page)[1]);
const secretOf = ({ url }) => /^http:\/\/127\.0\.0\.1:\d+\/#key=([0-9a-f]{64})$/.exec(url)[1];
const asPage = (server) => ({ origin: new URL(server.url).origin, authorization: `Bearer ${secretOf(server)}` });
const changes = async (server, version = "") => (await fetch(new URL(`changes?after=${version}`, server.url), { headers: asPage(server) })).json();

async function saved(clone, ...flags) {
  await clone.ok("preview", "--out", "page.html", ...flags);
  return clone.read("page.html");
}

eachProgram((program) => {
  test("it only reads, and gives the board only for its secret and to a local Host", async (t) => {
    const clone = await cloneWith(t, asFiles(MORNING), { program });
    const before = clone.fingerprint();
    const [server, other] = [await startPreview(clone), await startPreview(clone)];
    const good = asPage(server);
    for (const [options, status, holdsNotes] of [
      [{ path: "/" }, 200, false],
      [{ headers: good }, 200, true],
      [{ headers: { ...good, host: "LocalHost:9" } }, 200, true],
      [{}, 403, false],
      [{ method: "HEAD" }, 403, false],
      [{ headers: { authorization: "Bearer " } }, 403, false],
      [{ headers: asPage(other) }, 403, false],
      [{ headers: { ...good, host: "localhost.example.com" } }, 403, false],
      [{ headers: { host: "example.com" }, path: "/" }, 403, false],
      [{ headers: good, method: "POST" }, 405, false],
      [{ headers: good, path: "/README.md" }, 404, false],
    ]) {
      const [response] = await once(request(server.url, { path: "/changes", ...options }).end(), "response");
      const body = await readText(response);
      assert.deepEqual([response.statusCode, body.includes("worker-api-7")], [status, holdsNotes], JSON.stringify(options));
      assert.equal(response.headers["content-security-policy"], "frame-ancestors 'none'");
      assert.ok(!body.includes(secretOf(server)));
    }
    assert.deepEqual(clone.fingerprint(), before);
  });

  test("a request that never ends holds up no other, and a port in use is named", async (t) => {
    const clone = await cloneWith(t, {}, { program });
    const server = await startPreview(clone);
    const stalled = request(server.url, { method: "POST", headers: { "content-length": 50_000 } }).on("error", () => {});
    t.after(() => stalled.destroy());
    await new Promise((sent) => stalled.write("{", sent));
    assert.equal((await changes(server)).complete, true);
    assert.match((await clone.expect(2, ["preview", "--port", new URL(server.url).port])).stderr, /it is in use\nhint: choose another --port/);
  });

  test("an action needs --agent, the secret and the page's own origin, and Ctrl-C stops the preview after it", async (t) => {
    const clone = await cloneWith(t, {}, { program });
    const [server, readOnly] = [await startPreview(clone, "--agent", "pm"), await startPreview(clone)];
    const order = { action: null, card: "", options: [["kind", "finding"], ["push", null]], text: "Seen." };
    const send = async ({ url }, headers, body = order) => {
      const [response] = await once(request(url, { path: "/act", method: "POST", headers }).end(JSON.stringify(body)), "response");
      return response.resume().statusCode;
    };
    const good = asPage(server);
    for (const headers of [{}, { origin: good.origin }, { ...good, authorization: "Bearer " }, { authorization: good.authorization }, { ...good, origin: "http://localhost:9" }]) {
      assert.equal(await send(server, headers), 403, JSON.stringify(headers));
    }
    for (const wrong of [
      { options: [["file", "README.md"]] },
      { options: [["agent", "other"]] },
      { action: "decide", card: "A-1", options: [] },
      { action: "put", card: "A-1", options: [["if-version", "1"]] },
      { action: "add", options: [] },
      { action: "amend", card: "README.md", options: [["if-version", "1"]] },
    ]) {
      assert.equal(await send(server, good, { ...order, ...wrong }), 400, JSON.stringify(wrong));
    }
    assert.equal(await send(readOnly, asPage(readOnly)), 405);
    assert.deepEqual(clone.remote.ids(), []);

    assert.equal(await send(server, good), 200);
    assert.match(clone.remote.ids().join(), /^\w+-pm-\w{4}$/);
    server.kill("SIGINT");
    assert.equal((await server.done).signal, "SIGINT");
  });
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

test("a page cannot be saved as a folder or to standard output", async (t) => {
  const clone = await cloneWith(t, {});
  for (const out of [".", "-"]) assert.match((await clone.expect(2, ["preview", "--out", out])).stderr, /not a plain file/);
});
