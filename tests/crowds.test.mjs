// Many writers at once. The timeout is long, since no test may depend on the machine's speed.
import assert from "node:assert/strict";
import { test } from "node:test";

import { backEndsOnEachHost, eachBackEnd, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";
import { World } from "./support/world.mjs";

const CROWD = 32;

async function allLandOnce(world, folders, programOf = () => world.program) {
  const post = async (folder, number) => {
    const args = ["post", "--agent", `worker-${number}`, "--kind", "start", "--push", "--timeout", "900", "Here."];
    return (await folder.expect(0, args, { program: programOf(number) })).stdout.trim();
  };
  const ids = await Promise.all(folders.map(post));
  assert.deepEqual(world.remote.ids(), ids.toSorted());
  assert.equal(new Set(ids).size, CROWD);
  assert.equal(world.remote.git("rev-list", "--merges", "main"), "");
  assert.equal(world.remote.git("log", "--format=%B", "main").match(/\d{8}T\d{6}Z-/g).length, CROWD);
  await world.clone().ok("validate", "--check-generated");
  for (const repository of [folders[0], world.remote]) repository.fsck();
}

test("32 clones post at once", async (t) => {
  const world = await World.create(t, native, { http: true });
  await allLandOnce(world, Array.from({ length: CROWD }, () => world.clone()));
});

test("32 processes in one clone and its worktree share pushes", async (t) => {
  const world = await World.create(t, native, { http: true });
  const clone = world.clone();
  clone.git("worktree", "add", "--quiet", "../linked");
  const folders = Array.from({ length: CROWD }, (_, number) => (number % 2 ? clone : clone.at("../linked")));
  // The first push waits until every note is queued, so the second takes all the rest.
  world.server.intercept = async ({ isPush }) => {
    if (!isPush || world.server.pushes.length > 1) return;
    await until(() => clone.queued().length >= CROWD);
  };
  await allLandOnce(world, folders);
  assert.ok(world.remote.commits() <= 4);
});

eachBackEnd((program) => {
  test("the same note from eight processes at once is one note", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    const ids = await Promise.all(Array.from({ length: 8 }, () => clone.post("worker", "start", "Twin.", "--push", "--timeout", "900")));
    assert.deepEqual([...new Set(ids)], world.remote.ids());
    assert.equal(world.remote.ids().length, 1);
  });
});

test("native and npx mixed, on four machines", async (t) => {
  const world = await World.create(t, backEndsOnEachHost[0], { http: true });
  const clones = Array.from({ length: 4 }, () => world.clone());
  await allLandOnce(world, Array.from({ length: CROWD }, (_, number) => clones[number % 4]), (number) => backEndsOnEachHost[number % backEndsOnEachHost.length]);
});
