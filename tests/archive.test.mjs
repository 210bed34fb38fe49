// The archive changes no answer, and gives back the exact bytes.
import assert from "node:assert/strict";
import { test } from "node:test";

import { eachBackEnd, native } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const NOW = "2026-10-05T12:00:00Z";
const CONFIG = "# Ours.\r\nskip_ci = true\r\n";
const at = (month, day) => `2026-${month}-${String(day).padStart(2, "0")}T09:00:00Z`;
const blocker = entry({ ts: at("01", 1), kind: "blocker", packages: ["A-1"], body: "An old blocker." });
const windows = entry({ ts: at("01", 2), body: "Saved by Notepad: 東京." });
windows.text = `\uFEFF${windows.text.replaceAll("\n", "\r\n")}`;
const old = [blocker, windows, ...Array.from({ length: 18 }, (_, day) => entry({ ts: at("02", day + 1), body: `Old note ${day}.` }))];
// Old too, but the digest links to them.
const linked = Array.from({ length: 25 }, (_, day) => entry({ ts: at("03", day + 1), body: `Linked note ${day}.` }));
const FILES = { ...filesOf(old, linked), "board/config.toml": CONFIG };
const QUESTIONS = [["tail", "-n", "99", "--fetch"], ["blockers"], ["search", "old", "--full"], ["show", windows.id], ["render", "--stdout"], ["validate"]];

async function answers(folder) {
  const all = [];
  for (const question of QUESTIONS) all.push(await folder.run(question));
  return all;
}

test("in the checkout: same answers, a pull request that passes, and an exact restore", async (t) => {
  const clone = (await World.create(t, native, { files: FILES, now: NOW })).clone();
  const before = await answers(clone);
  assert.equal(await clone.ok("archive", "--before", "90d"), "archived 20 entries\n");
  assert.equal(await clone.ok("archive", "--before", "90d"), "archived 0 entries\n");
  assert.deepEqual(clone.list("board/archive").map((name) => name.slice(0, 7)), ["2026-01", "2026-02"]);
  assert.deepEqual([clone.list("board/entries").length, clone.read("board/config.toml")], [25, `version = 2\r\n${CONFIG}`]);
  assert.deepEqual(await answers(clone), before);
  await clone.ok("validate", "--pr-base", "origin/main");

  assert.equal(await clone.ok("archive", "--restore"), "restored 20 entries\n");
  assert.equal(clone.git("status", "--porcelain"), "M board/config.toml");
});

test("the pull-request check sees an edit or a loss inside an archive", async (t) => {
  const world = await World.create(t, native, { files: FILES, now: NOW });
  await world.clone().ok("archive", "--before", "90d", "--push");
  const clone = world.clone();
  const path = `board/archive/${clone.list("board/archive")[1]}`;
  const text = clone.read(path);
  clone.write(path, text.replace("Old note 1.", "New note 1."));
  assert.match((await clone.expect(1, ["validate", "--pr-base", "origin/main"])).stdout, new RegExp(`^${path}:14:1: content\\[entry-altered]`));
  clone.write(path, text.slice(0, text.lastIndexOf("# 2026")));
  assert.match((await clone.expect(1, ["validate", "--pr-base", "origin/main"])).stdout, /entry-deleted/);
  clone.write(path, `${text}\n`);
  assert.match((await clone.expect(1, ["validate"])).stdout, /fix: restore the file/);
  clone.write(path, text.replace("kind: finding", "kind: rumour"));
  assert.match((await clone.expect(1, ["archive", "--restore"])).stderr, /nothing is restored/);
  assert.equal(clone.list("board/entries").length, 25);
});

test("an archived entry can be resolved and redacted, and a stale branch that brings it back does no harm", async (t) => {
  const world = await World.create(t, native, { http: true, files: FILES, now: NOW });
  const clone = world.clone();
  await clone.ok("archive", "--before", "90d", "--push");
  await clone.post("worker", "finding", "Cleared.", "--resolves", blocker.id, "--push");
  await clone.ok("redact", blocker.id, "--push");
  assert.throws(() => world.remote.git("grep", "An old blocker", "main"));

  const branch = world.clone();
  branch.commit(filesOf(blocker, old[5]));
  await branch.ok("validate", "--pr-base", "origin/main", "--check-generated");
  branch.push();
  assert.deepEqual([await clone.ids("search", "--fetch", "old", "blocker"), await clone.ids("blockers"), (await clone.json("tail")).total], [[], [], 46]);
  await clone.ok("redact", blocker.id, "--push");
  assert.throws(() => world.remote.git("grep", "An old blocker", "main"));
  await clone.ok("archive", "--before", "90d", "--push");
  assert.equal(world.remote.ids().length, 25);
  await clone.ok("validate", "--remote", "--check-generated");
});

eachBackEnd((program) => {
  test("on the remote, beside concurrent posts", async (t) => {
    const world = await World.create(t, program, { http: true, files: FILES, now: NOW });
    const [stale, archivist] = [world.clone(), world.clone()];
    const before = await answers(stale);
    await archivist.ok("archive", "--before", "90d", "--push");
    assert.deepEqual(world.remote.ids(), linked.map((note) => note.id));
    for (const folder of [stale, world.clone()]) assert.deepEqual(await answers(folder), before);

    await archivist.ok("archive", "--restore", "--push");
    assert.equal(world.remote.git("diff", "--name-only", "main~2", "main"), "AGENT-BOARD.md\nboard/config.toml");
    const posts = ["a", "b", "c"].map((agent) => world.clone().post(agent, "start", "Meanwhile.", "--push", "--timeout", "600"));
    await Promise.all([...posts, archivist.ok("archive", "--before", "90d", "--push", "--timeout", "600")]);
    assert.equal((await stale.json("tail", "--fetch")).total, 48);
    await stale.ok("validate", "--remote", "--check-generated");
  });
});
