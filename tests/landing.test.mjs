// The main job, and what a landing writes.
import assert from "node:assert/strict";
import { test } from "node:test";

import { backEndsOnEachHost, eachBackEnd, eachProgram, native, npx, programs } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const NOW = "2026-10-05T09:05:12Z";
const POST = ["post", "--agent", "worker", "--kind", "finding", "--push"];

async function mainJob(world, env) {
  const [writer, reader] = [world.clone(), world.clone()];
  writer.env = reader.env = env;
  writer.git("switch", "--quiet", "-c", "ws-b/API-7-contracts");
  writer.write("staged.txt", "staged");
  writer.git("add", "staged.txt");
  writer.write("README.md", "dirty");
  const before = [writer.fingerprint(), reader.fingerprint()];

  const text = "Blocked at test 1 of 14: the staging token has expired.\nNeeds the owner to rotate it (gate OA-API-TOKEN). Nothing else waits on this.";
  const id = await writer.post("worker-api-7", "blocker", text, "--package", "API-7", "--push");

  assert.equal(id, "20261005T090512Z-worker-api-7-0d02");
  assert.deepEqual(world.remote.files(), ["AGENT-BOARD.md", "README.md", `board/entries/${id}.md`]);
  assert.equal(world.remote.git("log", "-1", "--format=%B"), `board: blocker · worker-api-7 · API-7\n\n${id}`);
  assert.deepEqual(await reader.ids("search", "STAGING"), [id]);
  assert.deepEqual(await reader.ids("blockers"), [id]);
  await reader.ok("validate", "--remote", "--check-generated");
  assert.deepEqual([writer.fingerprint(), reader.fingerprint()], before);
  for (const repository of [writer, reader, world.remote]) repository.fsck();
}

test("start, blocker and done within one second leave nobody active and nothing blocked", async (t) => {
  for (const delivery of ["--push", "--no-push"]) {
    const clone = (await World.create(t, native, { now: NOW })).clone();
    await clone.post("worker", "start", "Starting.", "--package", "A-1", delivery);
    const blocker = await clone.post("worker", "blocker", "Stuck.", "--package", "A-1", delivery);
    const done = await clone.expect(0, ["post", "--agent", "worker", "--kind", "done", "--package", "a-1", delivery, "Done."]);
    assert.match(done.stderr, new RegExp(`closed blocker ${blocker}`));
    assert.equal((await clone.ok("active")) + (await clone.ok("blockers")), "");
  }
});

test("a done follows a blocker from a clone whose clock is ahead", async (t) => {
  const world = await World.create(t, native, { now: NOW });
  const [ahead, behind] = [world.clone(), world.clone()];
  await behind.ok("tail");
  ahead.env.AGENT_BOARD_NOW = "2026-10-05T10:00:00Z";
  await ahead.post("one", "blocker", "Stuck.", "--package", "A-1", "--push");
  await behind.expect(1, ["post", "--agent", "two", "--kind", "done", "--package", "A-1", "--push", "Fixed."]);
  assert.match(await behind.post("two", "done", "Fixed.", "--package", "A-1", "--push"), /^20261005T100001Z/);
  assert.deepEqual(await behind.ids("blockers"), []);
});

test("a blocker or a start follows a done whose stamp is ahead, and so is not undone by it", async (t) => {
  for (const delivery of ["--push", "--no-push"]) {
    const clone = (await World.create(t, native, { now: NOW })).clone();
    for (const kind of ["start", "progress", "done"]) await clone.post("one", kind, "Quick.", "--package", "A-1", delivery);
    await clone.post("two", "start", "Again.", "--package", "A-1", delivery);
    assert.match((await clone.expect(1, ["check", "--agent", "four", "--package", "A-1"])).stdout, /two holds/);
    const blocker = await clone.post("three", "blocker", "It broke.", "--package", "A-1", delivery);
    assert.deepEqual(await clone.ids("blockers"), [blocker]);
  }
});

test("a damaged configuration does not turn a note that should land into a local one", async (t) => {
  const clone = (await World.create(t, native, { files: { "board/config.toml": "push = true\noops\n" } })).clone();
  const { stderr } = await clone.expect(2, ["post", "--agent", "a", "--kind", "start", "Hello."]);
  assert.match(stderr, /error: board\/config.toml:2/);
  assert.deepEqual(clone.list("board/entries"), []);
});

test("a retry gets the same id, and with --push takes the untracked copy out of the way", async (t) => {
  const world = await World.create(t, native, { now: NOW });
  const clone = world.clone();
  const id = await clone.post("worker", "finding", "Once.");
  clone.env.AGENT_BOARD_NOW = "2026-10-05T09:10:00Z";
  assert.equal(await clone.post("worker", "finding", "Once."), id);
  assert.equal(await clone.post("worker", "finding", "Once.", "--push"), id);
  assert.equal(await clone.post("worker", "finding", "Once.", "--push"), id);
  assert.deepEqual([world.remote.ids(), world.remote.commits(), clone.list("board/entries")], [[id], 2, []]);
  clone.pull();
  clone.env.AGENT_BOARD_NOW = "2026-10-05T09:16:00Z";
  assert.notEqual(await clone.post("worker", "finding", "Once.", "--push"), id);
});

test("a note that was queued in one clone, and landed from another, is not doubled", async (t) => {
  const world = await World.create(t, native, { now: NOW });
  const [offline, online] = [world.clone(), world.clone()];
  const id = await online.post("worker", "finding", "Once.", "--push");
  offline.env.AGENT_BOARD_NOW = "2026-10-05T09:07:00Z";
  await offline.expect(3, [...POST, "--timeout", "0", "Once."]);
  assert.deepEqual([await offline.json("sync"), world.remote.ids()], [{ landed: [id], queued: [] }, [id]]);
});

test("landing refuses a resolves that would dangle, and queues nothing", async (t) => {
  const world = await World.create(t, native);
  const clone = world.clone();
  const unlanded = await clone.post("one", "blocker", "Only here.");
  const refused = await clone.expect(1, [...POST, "--resolves", unlanded, "Cleared."]);
  assert.match(refused.stderr, /not on the remote's board/);
  assert.deepEqual([(await clone.json("sync")).queued, world.remote.ids()], [[], []]);
});

test("a flag wins over AGENT_BOARD_PUSH, which wins over the configuration", async (t) => {
  const world = await World.create(t, native, { files: { "board/config.toml": "push = true\nskip_ci = true\n" } });
  const clone = world.clone();
  const status = async (text, push, ...flags) => {
    clone.env.AGENT_BOARD_PUSH = push;
    return (await clone.json("post", "--agent", "a", "--kind", "finding", ...flags, text)).status;
  };
  const statuses = [await status("1"), await status("2", "0"), await status("3", "0", "--push"), await status("4", "1", "--no-push")];
  assert.deepEqual(statuses, ["landed", "written", "landed", "written"]);
  assert.match(world.remote.git("log", "-1", "--format=%B"), /\[skip ci]$/);
});

test("a board that is too new, or whose configuration is damaged, takes no note", async (t) => {
  for (const [config, cause] of [["version = 99\n", /upgrade/], ["branch = agent-board\n", /config.toml:1/]]) {
    const world = await World.create(t, native, { files: { "board/config.toml": config } });
    assert.match((await world.clone().expect(3, [...POST, "Hello."])).stderr, cause);
    assert.equal(world.remote.commits(), 1);
  }
});

eachProgram((program) => {
  test("lands on a local path from a dirty feature branch, and another clone finds it", async (t) => {
    await mainJob(await World.create(t, program, { now: NOW }), {});
  });
});

eachBackEnd((program) => {

  test("a different note that holds the same id is kept, and a retry adds no third", async (t) => {
    const world = await World.create(t, program, { http: true, now: NOW });
    const clone = world.clone();
    const id = (await clone.expect(3, [...POST, "--timeout", "0", "Ours."])).stdout.trim();
    const theirs = entry({ ts: NOW, body: "Theirs.", suffix: id.slice(-4) });
    world.remote.commit(filesOf(theirs));

    const [landed] = (await clone.json("sync")).landed;
    assert.notEqual(landed, id);
    assert.equal((await clone.ok(...POST, "Ours.")).trim(), landed);
    assert.equal((await world.clone().ok(...POST, "Ours.")).trim(), landed);
    assert.deepEqual(world.remote.ids(), [id, landed].toSorted());
    assert.equal(world.remote.file(theirs.path), theirs.text);
  });

  test("heals a long line, skips a file that does not parse, and lands", async (t) => {
    const long = entry({ body: "word ".repeat(60).trim() });
    const broken = { path: entry({ suffix: "bad0" }).path, text: "not an entry" };
    const world = await World.create(t, program, { http: true, files: filesOf(long, broken) });
    const posted = await world.clone().expect(0, [...POST, "Hello."]);

    assert.match(posted.stderr, /skipped 1 file/);
    assert.match(world.remote.git("log", "-1", "--format=%B"), new RegExp(`healed: ${long.id}`));
    assert.ok(world.remote.file(long.path).split("\n").every((line) => line.length <= 120));
    assert.equal(world.remote.file(broken.path), broken.text);
    assert.match(world.remote.file("AGENT-BOARD.md"), /2 entries in total/);
  });

  test("a batch is one commit that names every entry", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    for (const text of ["One.", "Two."]) await clone.expect(3, [...POST, "--timeout", "0", text]);
    await clone.ok(...POST, "Three.");
    const message = world.remote.git("log", "-1", "--format=%B");
    assert.deepEqual(world.remote.ids().map((id) => message.includes(id)), [true, true, true]);
    assert.equal(world.server.pushes.length, 1);
  });

  test("lands after main was force-pushed, and brings nothing back", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    await clone.post("worker", "finding", "Purged.", "--push");
    world.remote.git("update-ref", "-d", "refs/heads/main");
    world.remote.commit({ "NEW.md": "A new history.\n" });
    const id = await clone.post("worker", "finding", "After.", "--push");
    assert.deepEqual([world.remote.ids(), world.remote.commits(), await clone.ids("tail")], [[id], 2, [id]]);
  });

  for (const [name, options] of [
    ["an empty remote", { files: null }],
    ["a default branch called trunk", { branch: "trunk" }],
    ["an empty remote whose default branch is trunk", { files: null, branch: "trunk" }],
  ]) {
    test(`lands on ${name}`, async (t) => {
      const world = await World.create(t, program, { http: true, ...options });
      const [clone, other] = [world.clone(), world.clone()];
      const id = await clone.post("worker", "finding", "Hello.", "--push");
      assert.deepEqual([world.remote.ids(), await other.ids("tail")], [[id], [id]]);
      assert.equal(world.remote.git("branch", "--format=%(refname:short)"), world.remote.branch);
    });
  }
});

eachProgram(
  (program) => {
    test("lands over HTTP with a token and no git on its PATH", async (t) => {
      const world = await World.create(t, program, { http: true, now: NOW });
      world.server.token = "a-token-for-tests";
      await mainJob(world, { AGENT_BOARD_TOKEN: world.server.token, PATH: world.folder().path });
    });
  },
  programs.filter((program) => program === npx),
);

eachProgram((program) => {
  test("lands over HTTP with a token", async (t) => {
    const world = await World.create(t, program, { http: true, now: NOW });
    world.server.token = "a-token-for-tests";
    await mainJob(world, { AGENT_BOARD_TOKEN: world.server.token });
  });
}, backEndsOnEachHost);
