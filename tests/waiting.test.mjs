// Waiting refs: a writer that loses a race leaves its entries for the next lander. Only the git program has them.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { eachProgram, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";
import { POST, START, bodies, kill, lose, waiting } from "./support/waiting.mjs";
import { World, entry } from "./support/world.mjs";

for (const args of [POST, START]) {
  test(`the next lander takes a waiting ${args[4]} in its own commit, and its writer is told`, async (t) => {
    const { world, slow, ended } = await lose(t, native, args, async ({ other }) => void (await other.post("fast", "finding", "First.", "--push")));
    assert.equal(ended.status, 0, ended.stderr);
    assert.ok(world.remote.git("log", "-1", "--format=%B").includes(ended.stdout.trim()));
    assert.deepEqual([await bodies(world), world.remote.commits(), waiting(world), slow.queued()], [["fast", "slow"], 3, [], []]);
    for (const repository of [slow, world.remote]) repository.fsck();
  });
}

test("a waiting start whose work item has been taken goes back to its writer", async (t) => {
  const { world, ended } = await lose(t, native, START, async (at) => {
    const start = entry({ ts: `${new Date().toISOString().slice(0, 19)}Z`, agent: "fast", kind: "start", packages: ["A-1"] });
    at.world.remote.commit({ [start.path]: start.text });
    await at.other.post("third", "finding", "Landing.", "--push");
  });
  assert.match(`${ended.status} ${ended.stderr}`, /^1 .*fast holds A-1/s);
  assert.deepEqual([await bodies(world), waiting(world)], [["fast", "third"], []]);
});

test("a killed writer's start is deleted unlanded after its deadline", async (t) => {
  const { world, other } = await lose(t, native, START, kill);
  const [name] = waiting(world);
  const expired = world.remote.git("log", "-1", "--format=%B", name).replace(/"deadline_ms":\d+/, `"deadline_ms":${Date.now()}`);
  world.remote.git("update-ref", name, world.remote.git("commit-tree", "-m", expired, `${name}^{tree}`));
  await other.post("fast", "finding", "Later.", "--push");
  assert.deepEqual([await bodies(world), waiting(world)], [["fast"], []]);
});

for (const flag of ["--discard", "--into-checkout"]) {
  test(`sync ${flag} withdraws what a killed writer left`, async (t) => {
    const { world, slow, other } = await lose(t, native, POST, kill);
    const { id } = JSON.parse(readFileSync(slow.queued()[0], "utf8"));
    await slow.ok("sync", flag, ...(flag === "--discard" ? [id] : []));
    await other.post("fast", "finding", "Later.", "--push");
    assert.deepEqual([await bodies(world), waiting(world), slow.queued()], [["fast"], [], []]);
  });
}

test("a start that cannot be withdrawn exits 4", async (t) => {
  const { world, ended } = await lose(t, native, START, (at) => (at.world.server.intercept = () => 503)());
  assert.deepEqual([ended.status, waiting(world).length], [4, 1]);
});

test("a waiting ref adds checked entries, and nothing else", async (t) => {
  const { world, other } = await lose(t, native, POST, kill);
  const { remote } = world;
  const [real] = waiting(world);
  const offer = (name, { id, text }, signature = null) => {
    const message = `board: waiting\n\n${JSON.stringify({ format: 1, notes: [{ id, text, signature }], contested: null })}`;
    remote.git("update-ref", `${real}-${name}`, remote.commit({ "board/config.toml": "version = 9\n", "run.sh": "" }, { branch: name, message }));
  };
  offer("good", entry({ agent: "good" }));
  offer("path", { ...entry(), id: "../../run.sh" });
  offer("secret", entry({ agent: "leaky", body: `ghp_${randomBytes(18).toString("hex")}` }));
  offer("dangling", entry({ agent: "dangling", resolves: entry({ suffix: "ffff" }).id }));
  offer("signature", entry({ agent: "signed" }), "Not a signature.");
  remote.git("update-ref", `${real}-plain`, "main");
  await other.post("fast", "finding", "Later.", "--push");
  assert.deepEqual([await bodies(world), waiting(world)], [["fast", "good", "slow"], []]);
  assert.deepEqual(remote.files().filter((path) => !path.startsWith("board/entries/")), ["AGENT-BOARD.md", "README.md", "moved.txt"]);
});

eachProgram((program) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    test(`${signal} withdraws a waiting start, even while a fetch hangs`, { skip: process.platform === "win32" }, async (t) => {
      const { world, other, ended } = await lose(t, program, START, ({ running }) => (running.kill(signal), "hang"));
      assert.deepEqual([ended.signal, waiting(world)], [signal, []]);
      assert.match(ended.stderr, /interrupted: it is withdrawn/);
      await other.post("fast", "finding", "Later.", "--push");
      assert.deepEqual(await bodies(world), ["fast"]);
    });
  }
});

test("a start that has landed before the signal came says so", { skip: process.platform === "win32" }, async (t) => {
  const { world, ended } = await lose(t, native, START, async ({ other, running }) => {
    await other.post("fast", "finding", "First.", "--push");
    return running.kill("SIGTERM") && "hang";
  });
  assert.deepEqual([ended.signal, await bodies(world)], ["SIGTERM", ["fast", "slow"]]);
  assert.match(ended.stderr, /too late: it has landed/);
});

test("a signal during the push of a start waits for the answer, and gives it", { skip: process.platform === "win32" }, async (t) => {
  const world = await World.create(t, native, { http: true });
  const running = world.clone().start(START);
  world.server.intercept = ({ isPush }) => void (isPush && running.kill("SIGINT"));
  const { signal, stderr } = await running.done;
  assert.deepEqual([signal, world.remote.ids().length], ["SIGINT", 1]);
  assert.match(stderr, /too late: it has landed/);
});

const TURN_TAKERS = {
  "a take-over": [...START, "--take-over"],
  "a card action": ["card", "add", "--id", "T-1", "--title", "Work", "--agent", "slow"],
  "sync --move": ["sync", "--move"],
};
for (const [name, args] of Object.entries(TURN_TAKERS)) {
  test(`${name} that has lost a race gets the next turn, and lands what waited for it`, async (t) => {
    let posting;
    const { world, ended } = await lose(t, native, args, async (at) => {
      posting = at.other.post("fast", "finding", "Behind.", "--push");
      await until(() => waiting(at.world).length === 2);
      assert.deepEqual(at.world.remote.ids(), []);
    });
    assert.equal(ended.status, 0, ended.stderr);
    assert.ok(world.remote.git("log", "-1", "--format=%B", "main").includes(await posting));
    assert.deepEqual(waiting(world), []);
  });
}

test("a move clears what waits for the branch that the board has left", async (t) => {
  const { world, slow, other } = await lose(t, native, POST, kill);
  const [name] = waiting(world);
  const left = world.remote.git("rev-parse", name);
  world.remote.git("update-ref", "-d", name);
  world.server.intercept = () => {
    if (!world.remote.files().includes("board/config.toml")) return;
    world.remote.git("update-ref", name, left);
    world.server.intercept = () => {};
  };
  await other.ok("sync", "--move");
  assert.deepEqual(waiting(world), []);
  await slow.ok("sync");
  assert.deepEqual(await bodies(world), ["slow"]);
});

test("a writer whose board moves while its note waits lands it on the new branch, and leaves no ref", async (t) => {
  const { world, ended } = await lose(t, native, POST, (at) => void at.world.remote.commit({ "board/config.toml": 'branch = "notes"\n' }));
  assert.deepEqual([world.remote.ids("notes"), waiting(world)], [[ended.stdout.trim()], []]);
});

test("an action whose reply is lost counts as landed, though the queue then fails", async (t) => {
  const world = await World.create(t, native, { http: true });
  const clone = world.clone();
  world.server.intercept = async ({ isPush, body }) => {
    if (!isPush) return undefined;
    if (!body.startsWith(world.server.pushes[0].body.slice(0, 90))) return 403;
    await clone.expect(3, [...POST, "--timeout", "0"]);
    return "lose-reply";
  };
  const { stdout } = await clone.expect(0, START);
  assert.deepEqual([world.remote.ids(), clone.queued().length], [[stdout.trim()], 1]);
});

test("a post soon after a fetch makes two requests, and a fetch does not list other refs", async (t) => {
  const world = await World.create(t, native, { http: true, files: { "board/config.toml": "" } });
  const [clone, tip] = [world.clone(), world.remote.git("rev-parse", "main")];
  world.remote.write("packed-refs", Array.from({ length: 500 }, (_, number) => `${tip} refs/pull/${number}/head\n`).join(""));
  const during = async (...args) => ((world.server.requests = []), await clone.ok(...args), world.server.requests);
  assert.ok((await during("tail", "--fetch")).reduce((sum, { bytes }) => sum + bytes, 0) < 5000);
  assert.equal((await during(...POST)).length, 2);
});

test("a start is refused only on a fresh board", async (t) => {
  const world = await World.create(t, native, { http: true });
  const [first, second] = [world.clone(), world.clone()];
  await first.post("fast", "start", "Mine.", "--package", "A-1", "--exclusive");
  await second.expect(1, START);
  await first.post("fast", "handoff", "Yours.", "--package", "A-1", "--push");
  await second.expect(0, START);
});

test("the board's loose objects are packed, and the user's are left as they are", async (t) => {
  const world = await World.create(t, native);
  const clone = world.clone();
  await clone.ok(...POST);
  clone.write("mine.bin", randomBytes(5 << 20));
  const loose = (oid) => clone.has(`.git/objects/${oid.slice(0, 2)}/${oid.slice(2)}`);
  const [mine, packs] = [clone.git("hash-object", "-w", "mine.bin"), clone.list(".git/objects/pack")];
  await clone.post("worker", "finding", "Another.", "--push");
  assert.deepEqual([loose(mine), loose(world.remote.git("rev-parse", "main~1:board/entries"))], [true, false]);
  assert.deepEqual(clone.list(".git/objects/pack").filter((name) => !name.startsWith("board-")), packs);
  clone.fsck();
});
