// `doctor` finds each fault, and its fix mends it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { NOW, after, putOnPath, shell } from "./support/agents.mjs";
import { eachBackEnd, native, npxIsomorphic } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

async function setUp(t, program, options) {
  const world = await World.create(t, program, { now: NOW, ...options });
  putOnPath(world);
  const clone = world.clone();
  await clone.ok("init");
  clone.commit();
  clone.push();
  return clone;
}

async function faults(clone) {
  const { status, stdout } = await clone.run(["doctor", "--json"]);
  const found = JSON.parse(stdout).checks.filter((check) => !check.ok);
  assert.equal(status, found.length > 0 ? 1 : 0);
  return found;
}

/** There is this one fault, and the command in its fix mends it. */
async function mend(clone, name, message) {
  const found = await faults(clone);
  assert.deepEqual(found.map((check) => check.name), [name]);
  assert.match(found[0].message, message);
  assert.equal((await shell(clone, /`(.*?)`/.exec(found[0].fix)[1])).status, 0);
  assert.deepEqual(await faults(clone), []);
}

test("a missing or outdated block, a waiting note and a stale digest", async (t) => {
  const clone = await setUp(t, native);
  clone.write("GEMINI.md", "Ours.\n");
  await mend(clone, "set-up", /GEMINI.md has no agent-board block/);
  clone.write("AGENTS.md", clone.read("AGENTS.md").replace("begin v1", "begin v0"));
  await mend(clone, "set-up", /AGENTS.md is out of date/);
  await clone.expect(3, ["post", "--agent", "a", "--kind", "finding", "--timeout", "0", "Waits."]);
  await mend(clone, "queue", /1 note waiting/);
  clone.world.remote.commit(filesOf(entry()));
  await mend(clone, "digest", /stale/);
});

test("a folder that is due for archiving", async (t) => {
  const clone = await setUp(t, native);
  clone.world.remote.commit(filesOf(Array.from({ length: 3001 }, (_, n) => entry({ ts: after(-100_000 - n) }))));
  await clone.ok("sync", "--render");
  await mend(clone, "archive", /3001 files/);
});

test("clock skew, a configuration that was never pushed, and a command that is not installed", async (t) => {
  const world = await World.create(t, native, { now: NOW, files: filesOf(entry({ ts: after(90) })) });
  const clone = world.clone();
  await clone.ok("init", "--command", "no-such-board");
  await clone.ok("sync", "--render");
  const found = await faults(clone);
  assert.deepEqual(found.map((check) => check.name), ["command", "config", "clock"]);
  assert.match(found[2].message, /90 minutes ahead/);
});

test("with no remote", async (t) => {
  const world = await World.create(t, native);
  putOnPath(world);
  const folder = world.folder();
  assert.match((await folder.expect(2, ["init"])).stderr, /run `git init` first/);
  folder.git("init", "--quiet");
  assert.match(await folder.ok("init"), /no remote/);
  await folder.post("a", "finding", "One.");
  await folder.ok("render");
  await folder.post("a", "finding", "Two.");
  await mend(folder, "digest", /stale/);
});

eachBackEnd((program) => {
  test("it names the back end, and tries the right to push without posting", async (t) => {
    const clone = await setUp(t, program, { http: true });
    const { world } = clone;
    const before = [clone.fingerprint(), world.remote.git("for-each-ref")];
    assert.match(await clone.ok("doctor"), program === npxIsomorphic ? /back-end: isomorphic-git/ : /back-end: system git/);
    assert.deepEqual([clone.fingerprint(), world.remote.git("for-each-ref")], before);

    world.server.intercept = ({ url }) => (url.includes("git-receive-pack") ? 403 : undefined);
    assert.deepEqual((await faults(clone)).map((check) => check.name), ["push"]);
    await world.server.stop();
    assert.deepEqual((await faults(clone)).map((check) => check.name), ["remote"]);
  });
});

test("it asks for the current version, until init has set it on the default branch", async (t) => {
  const world = await World.create(t, native, { files: { "board/config.toml": "version = 2\nstrict = false\n" } });
  const clone = world.clone();
  const config = async () => (await clone.jsonWithExit(({ ok }) => (ok ? 0 : 1), "doctor")).checks.filter(({ name }) => name === "config");
  const found = await config();
  assert.deepEqual(found.map(({ ok }) => ok), [false, false]);
  assert.match(found[1].message + found[1].fix, /`version` is 2.*run `agent-board init`/);
  await clone.ok("init");
  assert.equal((await config()).length, 2);
  clone.commit();
  clone.push();
  assert.deepEqual(await config(), []);
});
