// A force-push or a deleted branch takes nothing off the board in silence, and a person chooses what follows.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { check, start, team, withItems } from "./support/items.mjs";
import { eachBackEnd, native } from "./support/programs.mjs";

const GONE = /entr(y is|ies are) gone from the board.*purged a secret.*sync --restore.*sync --forget/;

function rewind(world, commit, branch = "main") {
  world.remote.git("update-ref", ...(commit ? [`refs/heads/${branch}`, commit] : ["-d", `refs/heads/${branch}`]));
  world.remote.git("prune");
}

const tip = (world) => world.remote.git("rev-parse", "main");

eachBackEnd((program) => {
  test("what a force-push took is counted until it is restored, in a new commit", async (t) => {
    const { world, clone } = await team(t, program, "", { http: true });
    const before = tip(world);
    await clone.task("T-1");
    await clone.expect(0, start("first", "A-1"));
    const [ids, old] = [world.remote.ids(), tip(world)];
    rewind(world, before);
    const after = await clone.post("second", "finding", "After the rewrite.");
    clone.git("gc", "--quiet", "--prune=now");
    clone.stateFolder.remove("caches");
    for (const line of [["tail"], ["status"], check("second", "A-1")]) assert.match((await clone.expect(0, line)).stderr, /^warning: 2 entries are gone/);
    assert.match((await clone.json(...check("second", "A-1"))).warnings[0], GONE);

    assert.deepEqual((await clone.json("sync", "--restore")).landed, ids);
    assert.deepEqual(world.remote.ids(), [...ids, after].toSorted());
    assert.ok(!world.remote.git("rev-list", "main").includes(old));
    assert.equal((await clone.expect(1, check("second", "A-1"))).stderr, "");
    const other = withItems(world.clone());
    assert.deepEqual(await other.states(), ["A-1 held first", "T-1 ready"]);
    await other.ok("validate", "--check-generated");
    assert.deepEqual((await clone.json("sync", "--restore")).landed, []);
  });

  test("sync --forget leaves no copy of ours, after a deleted branch too", async (t) => {
    const { world, clone } = await team(t, program, 'branch = "notes"', { http: true });
    const id = await clone.post("worker", "finding", "The word is swordfish.");
    const blob = world.remote.git("rev-parse", `notes:board/entries/${id}.md`);
    rewind(world, null, "notes");
    assert.match((await clone.expect(0, ["tail", "--fetch"])).stderr, GONE);
    assert.deepEqual((await clone.json("sync", "--forget")).forgotten, [id]);
    const files = readdirSync(clone.state, { recursive: true, withFileTypes: true }).filter((found) => found.isFile());
    for (const file of files) assert.doesNotMatch(readFileSync(join(file.parentPath, file.name), "latin1"), /swordfish/, file.name);
    assert.ok(!clone.git("rev-list", "--all", "--objects").includes(blob));
    assert.deepEqual(await clone.run(["tail", "--fetch"]), { status: 0, signal: null, stdout: "", stderr: "" });
    await clone.ok("sync", "--restore");
    assert.deepEqual(world.remote.ids("notes"), []);
  });
});

test("doctor, audit and brief tell of a rewrite, and an ordinary deletion is none", async (t) => {
  const { world, clone } = await team(t, native);
  const deleted = await clone.post("worker", "finding", "Deleted by a commit.");
  world.remote.commit({ [`board/entries/${deleted}.md`]: null });
  const before = world.remote.commit({ "a.txt": "" });
  assert.equal((await clone.expect(0, ["tail", "--fetch"])).stderr, "");
  const id = await clone.post("worker", "finding", "Lost.");
  rewind(world, before);
  assert.match((await clone.expect(1, ["doctor"])).stdout, /FAULT board: 1 entry is gone.*\n.*sync --restore/);
  assert.deepEqual((await clone.jsonWithExit(1, "audit")).lost, [id]);
  assert.match(await clone.ok("brief"), GONE);
});

test("a restore skips and names a start and a claim that another has made since", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("T-1");
  await clone.post("old-hand", "start", "Side by side.", "--package", "A-2");
  const before = tip(world);
  const held = (await clone.ok(...start("first", "A-1"))).trim();
  const claim = (await clone.json("card", "claim", "T-1", "--agent", "first")).id;
  const beside = await clone.post("first", "start", "Side by side.", "--package", "A-2");
  rewind(world, before);
  const other = withItems(world.clone());
  other.env.AGENT_BOARD_NOW = clone.env.AGENT_BOARD_NOW = "2026-10-05T09:01:00Z";
  await other.expect(0, start("second", "A-1"));
  await other.ok("card", "claim", "T-1", "--agent", "second");

  const { landed, skipped } = await clone.json("sync", "--restore");
  assert.deepEqual([landed, skipped.map(({ id }) => id).toSorted()], [[beside], [held, claim].toSorted()]);
  assert.deepEqual((await other.states(1)).toSorted(), ["A-1 held second", "A-2 held old-hand", "T-1 held second"]);
  assert.equal((await clone.expect(0, ["tail"])).stderr, "");
  await other.ok("validate", "--remote");
});

test("a redacted copy wins, whichever side of the rewrite has it", async (t) => {
  const { world, clone } = await team(t, native);
  const kept = await clone.post("worker", "finding", "The first word is swordfish.");
  const before = tip(world);
  await clone.ok("redact", kept);
  const gone = await clone.post("worker", "finding", "The second word is swordfish.");
  await clone.ok("redact", gone, "--no-push");
  rewind(world, before);
  await clone.ok("sync", "--restore");
  for (const id of [kept, gone]) assert.match(world.remote.file(`board/entries/${id}.md`), /\[redacted\]\n$/);
});

test("a clone that lacks the old commits keeps the notes, and the one that has them adds the card", async (t) => {
  const { world, clone } = await team(t, native);
  const [before, other] = [tip(world), withItems(world.clone({ beside: clone }))];
  await clone.task("T-1");
  const id = await clone.post("worker", "finding", "Lost.");
  rewind(world, before);
  const { landed, skipped } = await other.json("sync", "--restore");
  assert.deepEqual(landed, [id]);
  assert.match(skipped[0].reason, /in the clone that added the card/);
  await clone.ok("sync", "--restore");
  assert.deepEqual(await other.states(), ["T-1 ready"]);
});
