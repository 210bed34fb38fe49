// The queue: whose it is, how to look into it, and where it goes when the state folder is closed.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { eachBackEnd, eachProgram, native } from "./support/programs.mjs";
import { unprivileged } from "./support/unprivileged.mjs";
import { World, entry } from "./support/world.mjs";

const POST = ["post", "--agent", "worker", "--kind", "finding", "--push"];

async function queue(folder, text) {
  return (await folder.expect(3, [...POST, "--timeout", "0", text])).stdout.trim();
}

test("--dry-run lists what waits, and --discard drops it", async (t) => {
  const world = await World.create(t, native);
  const clone = world.clone();
  const [kept, dropped] = [await queue(clone, "Keep."), await queue(clone, "Drop.")];
  assert.equal(await queue(clone, "Keep."), kept);
  assert.match(await clone.ok("sync", "--dry-run"), new RegExp(`Keep.  \\[${kept}]\n.*Drop.  \\[${dropped}]\n$`));
  await clone.expect(1, ["sync", "--discard", "no-such-id"]);
  await clone.ok("sync", "--discard", dropped.slice(-8));
  assert.deepEqual(await clone.json("sync"), { landed: [kept], queued: [] });
  assert.deepEqual(world.remote.ids(), [kept]);
});

test("a queue belongs to one remote, outlives its clone, and can be adopted", async (t) => {
  const world = await World.create(t, native);
  const [clone, moved] = [world.clone(), world.bare("moved.git")];
  const [sibling, stranger] = [world.clone({ beside: clone }), world.clone({ beside: clone, remote: moved })];
  const first = await queue(clone, "One.");
  assert.deepEqual([await stranger.ok("sync"), await sibling.ok("sync")], ["", `${first}\n`]);

  const second = await queue(clone, "Two.");
  clone.git("remote", "set-url", "origin", moved.url);
  assert.match((await clone.expect(3, ["sync"])).stderr, /1 note was queued while origin had another URL/);
  await clone.ok("sync", "--adopt");
  assert.deepEqual([world.remote.ids(), moved.ids()], [[first], [second]]);
});

test("a queue file that a branch brings along is not a queued note", async (t) => {
  const world = await World.create(t, native);
  const clone = world.clone();
  const planted = await queue(clone, "Planted.");
  const [file] = clone.queued();
  clone.commit({ [`.agent-board${file.slice(clone.state.length)}`]: readFileSync(file) });
  await clone.ok("sync", "--discard", planted);
  const id = await clone.post("other", "start", "Mine.", "--push");
  assert.deepEqual([world.remote.ids(), clone.git("status", "--porcelain")], [[id], ""]);
});

test("a note that is posted again after a local one is no retry", async (t) => {
  const world = await World.create(t, native);
  const clone = world.clone();
  const first = await clone.post("worker", "start", "Working.", "--push");
  await clone.post("worker", "handoff", "Paused.", "--no-push");
  const second = await clone.post("worker", "start", "Working.", "--push");
  assert.deepEqual([world.remote.ids(), await clone.ids("active")], [[first, second], [second]]);
});

test("a done that was killed hours ago does not close a newer blocker", async (t) => {
  const world = await World.create(t, native, { http: true, now: "2026-10-05T10:00:00Z" });
  const [killed, other] = [world.clone(), world.clone()];
  const child = killed.start(["post", "--agent", "one", "--kind", "done", "--package", "A-1", "--push", "Done."]);
  world.server.intercept = () => (killed.queued().length > 0 ? (child.kill("SIGKILL"), "drop") : undefined);
  await child.done;
  world.server.intercept = () => {};
  killed.env = other.env = { AGENT_BOARD_NOW: "2026-10-05T18:00:00Z" };
  const blocker = await other.post("two", "blocker", "It broke.", "--package", "A-1", "--push");
  assert.match(await killed.ok("sync"), /^20261005T100000Z/);
  assert.deepEqual(await killed.ids("blockers"), [blocker]);
});

test("a note that is redacted during its push still gets redacted", async (t) => {
  const world = await World.create(t, native, { http: true });
  const clone = world.clone();
  const id = await queue(clone, "The password is zanzibar.");
  world.server.intercept = async ({ isPush }) => void (isPush && (await clone.run(["redact", id, "--push", "--timeout", "0"])));
  await clone.expect(3, ["sync"]);
  world.server.intercept = () => {};
  await clone.ok("sync");
  assert.throws(() => world.remote.git("grep", "zanzibar", "main"));
});

test("a clone keeps a redaction when a sibling has seen a commit that it lacks", async (t) => {
  const world = await World.create(t, native);
  const clone = world.clone();
  const sibling = world.clone({ beside: clone });
  await sibling.ok("redact", await clone.post("worker", "finding", "The password is zanzibar.", "--push"), "--push");
  world.remote.commit({ "other.txt": "x" });
  sibling.pull();
  await sibling.ok("validate");
  assert.match(await clone.ok("tail", "--offline"), /\[redacted]/);
});

test("in a sandbox the queue falls back to the checkout, and a later run outside drains it", async (t) => {
  const world = await World.create(t, native, { http: true });
  const clone = world.clone();
  clone.git("worktree", "add", "--quiet", "../sandbox");
  const sandbox = clone.at("../sandbox");
  world.home.write("a-file", "");
  sandbox.env.AGENT_BOARD_HOME = `${world.home.path}/a-file/state`;
  await world.server.stop();
  const { stdout, stderr } = await sandbox.expect(3, [...POST, "From the sandbox."]);
  assert.match(stderr, /removing this worktree would delete it/);
  assert.deepEqual([sandbox.git("status", "--porcelain"), await sandbox.ids("tail")], ["", [stdout.trim()]]);

  await world.server.resume();
  assert.equal(await clone.ok("sync"), stdout);
  assert.deepEqual([world.remote.ids(), sandbox.has(".agent-board")], [[stdout.trim()], false]);
});

eachProgram((program) => {
  test("a queue file of format 1 lands, and a damaged one is named and left alone", async (t) => {
    const world = await World.create(t, program);
    const [clone, note] = [world.clone(), entry()];
    await queue(clone, "One.");
    await queue(clone, "Two.");
    const [first, second] = clone.queued();
    writeFileSync(first, JSON.stringify({ format: 1, id: note.id, text: note.text, is_announced: true, clone: "/gone/.git" }));
    writeFileSync(second, "{");
    assert.match((await clone.expect(3, ["sync"])).stderr, /is damaged/);
    assert.deepEqual([world.remote.file(note.path), clone.queued()], [note.text, [second]]);
  });
});

eachBackEnd((program) => {
  test("lands with a read-only .git, and says so when nothing at all can be written", { skip: process.platform === "win32" }, async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    const user = unprivileged(world, clone);
    user.makeReadOnly(".git");
    const id = (await clone.expect(0, [...POST, "Hello."], user.options)).stdout.trim();
    assert.deepEqual(world.remote.ids(), [id]);

    user.makeReadOnly(".", clone.state);
    for (const delivery of ["--push", "--no-push"]) {
      assert.match((await clone.expect(2, [...POST, delivery, "Again."], user.options)).stderr, /permission is denied/);
    }
    assert.match((await clone.expect(0, ["tail"], user.options)).stdout, /Hello/);
    user.makeWritable();
  });

  test("a redaction wins over stale checkouts and a queue, and no landing brings the text back", async (t) => {
    const world = await World.create(t, program, { http: true });
    const [writer, lead] = [world.clone(), world.clone()];
    world.server.intercept = () => world.server.pushes.length > 0 && "lose-reply";
    const id = (await writer.expect(3, [...POST, "--link", "https://example.com/zanzibar", "The password is zanzibar."])).stdout.trim();
    world.server.intercept = () => {};
    const stale = world.clone();
    assert.deepEqual([await stale.ids("search", "zanzibar"), writer.queued().length], [[id], 1]);

    const { stdout, stderr } = await lead.expect(0, ["redact", id.slice(-4), "--push"]);
    assert.equal(stdout, `${id}\n`);
    assert.match(stderr, /rotate.*history/s);
    await writer.ok("tail", "--fetch");
    assert.match(await writer.ok("sync", "--dry-run"), /\[redacted]/);
    for (const folder of [writer, stale, lead]) {
      await folder.expect(1, ["search", "--fetch", "zanzibar"]);
      assert.match(await folder.ok("show", id), /links: \[]\n---\n\[redacted]\n$/);
      await folder.ok("sync", "--render");
    }
    assert.equal((await writer.ok(...POST, "--link", "https://example.com/zanzibar", "The password is zanzibar.")).trim(), id);
    assert.deepEqual([world.remote.ids(), writer.queued()], [[id], []]);
    assert.throws(() => world.remote.git("grep", "zanzibar", "main"));
  });

  test("a note that is redacted while it waits never leaves the machine", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    const id = await queue(clone, "The password is zanzibar.");
    await clone.ok("redact", id, "--no-push");
    await clone.ok("sync");
    assert.deepEqual(world.remote.ids(), [id]);
    assert.doesNotMatch(world.remote.git("log", "--patch"), /zanzibar/);
  });
});
