// What `6face41` stored opens whole, and gives the answers of the manual. `work` in released/make.mjs has each board's story.
import assert from "node:assert/strict";
import { test } from "node:test";

import { autoBoard, privateBoard, versionThreeBoard } from "./released/boards.mjs";
import { fixture, replay } from "./released/replay.mjs";
import { check, start } from "./support/items.mjs";
import { native } from "./support/programs.mjs";

const BRANCH = "agent-board";
const waitingRefs = ({ remote }) => remote.git("for-each-ref", "refs/agent-board");
const landedCopies = async (clone, words) => (await clone.world.clone().ids("search", ...words.split(" "))).length;

for (const [name, open] of Object.entries({ auto: autoBoard, signed: versionThreeBoard, private: privateBoard })) {
  test(`the ${name} board lists the entries and cards that it did, and is valid`, async (t) => {
    const clone = await open(t, native);
    const { steps } = fixture(`6face41/${name}.json`);
    // Every card here is a task, which nobody approved.
    for (const card of steps.flatMap(({ json }) => json.cards ?? [])) card.approved = false;
    await replay(clone, steps);
    assert.deepEqual(await clone.problems(...(name === "private" ? [] : ["--remote", "--check-generated"])), []);
  });

  test(`the ${name} board has its holders, take-overs and contracts, and work goes on`, async (t) => {
    const clone = await open(t, native);
    const states = (await clone.states(60)).filter((line) => !line.startsWith("C-1"));
    assert.deepEqual(states.toSorted(), ["P-1 held w2", "P-2 held w1", "T-1 done", "T-2 held w2", "T-4 ready"]);
    assert.match((await clone.expect(1, check("w1", "P-1"))).stderr, /w1 has lost P-1 to w2/);
    assert.match(await clone.ok("brief", "--agent", "w3"), /a sweep took w3 for dead and handed off T-4/);
    const { priority, owns, shares, review } = await clone.show("T-1");
    assert.deepEqual({ priority, owns, shares, review }, { priority: 1, owns: ["app/[id]/page.tsx"], shares: ["README.md"], review: false });

    // The command that added a task is still a repeat of that.
    assert.match(await clone.ok("card", "add", "--id", "T-4", "--title", "Speed up the tests", "--agent", "lead"), /^T-4 v1 /);
    await clone.act("w2", "done", "T-2");
    await clone.ok(...start("w3", "P-2", "--take-over"));
    assert.equal((await clone.act("w1", "claim", "T-4")).list, "In Progress");
  });

  test(`on the ${name} board a task was finished by its implementer, with no review`, async (t) => {
    const clone = await open(t, native);
    for (const [id, agent] of [["T-1", "w2"], ["T-3", "w3"]]) {
      const { trail, decision, evidence } = await clone.show(id);
      const ends = trail.filter(({ action }) => /done|report|review/.test(action)).map((step) => `${step.agent} ${step.action}`);
      assert.deepEqual([ends, decision, evidence], [[`${agent} done`], null, []]);
      assert.equal((await clone.json("card", "retro", id)).review_rounds, 0);
      assert.equal((await clone.json("wait", id)).items[0].entry.agent, agent);
    }
    const views = ["status", "wait T-1", "brief --package T-1", "card show T-1", "card retro T-1", "news --all --agent lead"];
    for (const line of [...views, ...views.map((view) => `--json ${view}`)]) {
      // An id cannot change, and may have the name in it.
      const shown = (await clone.ok(...line.split(" "))).replaceAll(/\dZ-no-review-/g, "");
      assert.doesNotMatch(shown, /no-review|asks for no review/, line);
    }
  });
}

test("the signatures of the version 3 board hold, and its stored keys sign", async (t) => {
  const clone = await versionThreeBoard(t, native);
  const id = await clone.post("w1", "finding", "Signed with the stored key.");
  assert.equal((await clone.entries("show", id))[0].signature.verdict, "valid");
  assert.equal((await clone.json("audit")).sound, true);
});

test("a queued note lands once, and a note in lost/ is restored once", async (t) => {
  const clone = await autoBoard(t, native, "writer");
  assert.match((await clone.expect(0, ["tail"])).stderr, /1 entry is gone from the board/);
  for (const _ of ["once", "twice"]) await clone.ok("sync", "--restore");
  await clone.ok("sync");
  assert.deepEqual([await landedCopies(clone, "waits queue"), await landedCopies(clone, "force-push"), clone.queued()], [1, 1, []]);
  assert.equal((await clone.expect(0, ["tail"])).stderr, "");
});

for (const machine of ["killed", "another"]) {
  test(`the note on a waiting ref lands once, from ${machine === "killed" ? "its own" : machine} machine`, async (t) => {
    const clone = await autoBoard(t, native, machine);
    const before = clone.remote.ids(BRANCH).length;
    assert.notEqual(waitingRefs(clone), "");
    await clone.post("w1", "finding", "The next note.");
    assert.deepEqual([await landedCopies(clone, "waits ref"), clone.remote.ids(BRANCH).length - before], [1, 2]);
    assert.deepEqual([waitingRefs(clone), clone.queued()], ["", []]);
  });
}

test("the private board can be shared", async (t) => {
  const clone = await privateBoard(t, native);
  const ids = await clone.ids("search", "-n", "100");
  await clone.ok("sync", "--share");
  assert.deepEqual(clone.remote.ids(), ids.toReversed());
  assert.deepEqual((await clone.world.clone().json("card", "list")).cards, (await clone.json("card", "list")).cards);
});
