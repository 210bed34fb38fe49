// `merge` where the default branch takes only pull requests.
import assert from "node:assert/strict";
import { test } from "node:test";

import { withItems } from "./support/items.mjs";
import { project } from "./support/merging.mjs";
import { native } from "./support/programs.mjs";

async function setUp(t) {
  const made = await project(t, native, { http: true });
  made.world.remote.hook("pre-receive", 'if grep -q " refs/heads/main$"; then echo "main is protected"; exit 1; fi');
  /** As a forge does: one new commit with the branch's files, and the branch is deleted. */
  const squash = (branch, ...paths) => {
    const { remote } = made.world;
    remote.commit(Object.fromEntries(paths.map((path) => [path, remote.file(path, branch)])));
    remote.git("branch", "--quiet", "-D", branch);
  };
  return { ...made, squash };
}

const FINISHERS = {
  sweep: (folder) => folder.ok("sweep", "--push"),
  wait: (folder) => folder.run(["wait", "T-1", "--timeout", "0"]),
  "claim --next": (folder) => folder.run(["card", "claim", "--next", "--agent", "next"]),
};

for (const [name, finish] of Object.entries(FINISHERS)) {
  test(`the work's branch is pushed, and ${name} finishes the task once it is squashed in`, async (t) => {
    const { world, lead, worker, squash } = await setUp(t);
    const own = await worker("T-1", { "uses/a": "refund\n" });
    own.commit({ "uses/b": "charge\n" });
    await lead.task("T-2", "--after", "T-1");
    assert.match(await own.ok("merge"), /^T-1 is not merged yet: t-1 has \w+, and the check passed on it\.\nOpen a pull request from t-1 into main\.\n$/);
    assert.equal(world.remote.git("rev-parse", "t-1"), own.git("rev-parse", "HEAD"));
    await finish(withItems(world.clone()));
    assert.deepEqual(await lead.states(), ["T-1 in-review", "T-2 waiting"]);
    assert.equal((await lead.refused("lead", "done", "T-1")).code, "not-merged");
    assert.equal(await lead.ok("card", "inbox", "--agent", "anyone"), "");

    const other = world.clone({ flags: ["--single-branch"] });
    squash("t-1", "uses/a", "uses/b");
    world.remote.commit({ "uses/a": "charge\n" });
    const result = await finish(other);
    assert.equal(result.status ?? 0, 0, result.stderr);
    assert.deepEqual(await lead.states(), name === "claim --next" ? ["T-2 held next", "T-1 done"] : ["T-2 ready", "T-1 done"]);
    await finish(other);
    assert.equal((await lead.entries("search", "--fetch", "--kind", "done")).length, 1);
  });
}

test("a second merge updates the pull request after a rebase, and a running wait sees it merged", async (t) => {
  const { world, lead, worker, squash } = await setUp(t);
  const own = await worker("T-1", { "uses/a": "refund\n" });
  await own.merge(0);
  const waiting = lead.start(["wait", "T-1", "--timeout", "100"]);
  world.remote.commit({ "later.txt": "later" });
  own.commit({ "uses/a": "charge\n" });
  const { status, state, commit } = await own.merge(0);
  assert.deepEqual([status, state, commit], ["proposed", "in-review", world.remote.git("rev-parse", "t-1")]);
  assert.equal(world.remote.file("later.txt", "t-1"), "later");
  squash("t-1", "uses/a");
  assert.equal((await waiting.done).status, 0);
});

test("commits that a review has added must be merged too", async (t) => {
  const { world, lead, worker, squash } = await setUp(t);
  await (await worker("T-1", { "uses/a": "refund\n" })).merge(0);
  world.remote.commit({ "uses/a": "refund\n" });
  world.remote.commit({ "uses/b": "charge\n" }, { branch: "t-1" });
  await lead.expect(1, ["wait", "T-1", "--timeout", "0"]);
  squash("t-1", "uses/b");
  await lead.ok("wait", "T-1", "--timeout", "0");
});

test("an item with no card is in review too, and a dry sweep only says what it would finish", async (t) => {
  const { world, lead, squash } = await setUp(t);
  const own = world.clone();
  await own.post("solo", "start", "Mine.", "--package", "OPS-1", "--exclusive");
  own.commit({ "uses/a": "refund\n" });
  assert.equal((await own.json("merge", "--agent", "solo")).branch, "ops-1");
  squash("ops-1", "uses/a");
  assert.deepEqual((await lead.json("sweep")).findings.map(({ rule }) => rule), ["merged"]);
  assert.deepEqual(await lead.states(), ["OPS-1 in-review"]);
  await lead.ok("sweep", "--push");
  assert.deepEqual(await lead.states(), ["OPS-1 done"]);
});
