// `check`, and the exclusive start.
import assert from "node:assert/strict";
import { test } from "node:test";

import { NOW, addCard, at, landed } from "./support/agents.mjs";
import { eachBackEnd, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";
import { World } from "./support/world.mjs";

const check = (agent, item = "A-1") => ["check", "--agent", agent, "--package", item];
const take = (agent, ...flags) => ["post", "--agent", agent, "--kind", "start", "--package", "A-1", "--exclusive", ...flags, "Mine."];

function expectOneWinner(results) {
  const winner = results.findIndex((result) => result.status === 0);
  assert.deepEqual(results.map((result) => result.status).toSorted(), [0, ...results.slice(1).map(() => 1)], JSON.stringify(results));
  for (const loser of results.toSpliced(winner, 1)) assert.match(loser.stderr, new RegExp(`racer-${winner} holds A-1`));
  return results[winner].stdout.trim();
}

test("sixteen clones race an exclusive start: one wins, and fifteen are told who", async (t) => {
  const world = await World.create(t, native, { http: true });
  const clones = Array.from({ length: 16 }, () => world.clone());
  // The first push waits for a second, so that at least two are judged against the same commit.
  world.server.intercept = ({ isPush }) => isPush && until(() => world.server.pushes.length > 1);
  const results = await Promise.all(clones.map((clone, n) => clone.run(take(`racer-${n}`, "--push", "--timeout", "300"))));
  assert.deepEqual(world.remote.ids(), [expectOneWinner(results)]);
});

eachBackEnd((program) => {
  test("it is never queued, and a lost reply doubles nothing", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    await world.server.stop();
    await clone.expect(2, take("w1", "--push"));
    await clone.expect(2, check("w1"));
    assert.equal(await clone.ok("sync", "--dry-run"), "");

    await world.server.resume();
    world.server.intercept = ({ isPush }) => (isPush ? "lose-reply" : undefined);
    const id = await clone.ok(...take("w1", "--push"));
    assert.equal(await clone.ok(...take("w1", "--push")), id);
    assert.deepEqual(world.remote.ids(), [id.trim()]);
  });
});

test("check always fetches, and says no to a hold or a blocker", async (t) => {
  const world = await World.create(t, native, { now: NOW });
  const [first, second] = [world.clone(), world.clone()];
  await second.expect(0, check("w2"));
  await first.post("w1", "start", "Mine.", "--package", "a-1", "--push");
  assert.match((await second.expect(1, check("w2"))).stdout, /^no: w1 holds a-1/);
  await second.expect(0, check("W1"));
  await second.expect(0, check("w2", "B-1"));
  await second.expect(1, check("w2"), at(24 * 60 - 1));
  await second.expect(0, check("w2"), at(24 * 60));

  const blocker = await first.post("w1", "blocker", "Stuck.", "--package", "A-1", "--push");
  await first.post("w1", "handoff", "Leaving.", "--push");
  const { ok, reasons } = await second.jsonWithExit(1, ...check("w2"));
  assert.deepEqual([ok, reasons.map((reason) => [reason.cause, reason.entry.id])], [false, [["blocked", blocker]]]);
  assert.match((await second.expect(0, take("w2"))).stderr, new RegExp(`warning: A-1 has an open blocker.*${blocker}`));
  await second.post("w2", "finding", "Cleared.", "--resolves", blocker, "--push");
  await second.expect(0, check("w2"));
});

test("a start from a slow clock, or after another's done, still holds", async (t) => {
  const world = await World.create(t, native, { now: NOW });
  const clone = world.clone();
  const first = await clone.ok(...take("w1"));
  await clone.expect(0, ["post", "--agent", "lead", "--kind", "done", "--package", "A-1", "--push", "--take-over", "Done."], at(5));
  assert.notEqual(await clone.ok(...take("w1", "--reopen")), first);
  await clone.expect(1, take("w2"));
  await clone.expect(1, take("w2", "--dry-run"));
});

test("a repeat keeps a win, but does not turn a plain start into one", async (t) => {
  const clone = (await World.create(t, native, { now: NOW })).clone();
  const won = await clone.ok(...take("w1"));
  const plain = await clone.expect(0, take("w2", "--push").filter((word) => word !== "--exclusive"), at(1));
  assert.match(plain.stderr, /warning: w1 holds A-1 .* took nothing: leave it/);
  assert.equal((await clone.expect(0, take("w1"), at(2))).stdout, won);
  await clone.expect(1, take("w2"), at(2));
});

test("with no remote, a lock settles the race", async (t) => {
  const folder = (await World.create(t, native)).folder();
  const results = await Promise.all([0, 1, 2, 3].map((n) => folder.run(take(`racer-${n}`))));
  assert.deepEqual(folder.list("board/entries"), [`${expectOneWinner(results)}.md`]);
});

test("bad usage posts nothing", async (t) => {
  const world = await World.create(t, native);
  const clone = world.clone();
  await clone.expect(2, take("w1", "--no-push"));
  await clone.expect(2, take("w1", "--kind", "progress"));
  await clone.expect(2, ["post", "--agent", "w1", "--kind", "start", "--exclusive", "No item."]);
  await clone.expect(2, ["check", "--agent", "w1"]);
  assert.deepEqual([await landed(world), clone.list("board")], [[], []]);
});

test("a card says who has it, and whether it can be begun", async (t) => {
  const clone = (await World.create(t, native, { now: NOW })).clone();
  await addCard(clone, "A-1");
  await addCard(clone, "A-2", "depends_on: [A-1]");
  assert.match((await clone.expect(1, check("w1", "A-2"))).stdout, /depends on a card that is not done/);

  await clone.ok("card", "claim", "A-1", "--agent", "w1", "--branch", "a-1");
  await clone.ok("card", "release", "A-1", "--agent", "lead", "Taken back.");
  await clone.expect(0, check("w2"));
  await clone.ok("card", "dispatch", "A-1", "--agent", "lead", "--implementer", "w2", "--branch", "a-1", "--due", "4h", "--budget", "hours=4");
  await clone.expect(0, check("w2"));
  assert.match((await clone.expect(1, check("w1"))).stdout, /In Progress, with w2/);
  await clone.expect(1, take("w1"));
  await clone.ok("card", "drop", "A-1", "--agent", "lead", "Not needed.");
  assert.match((await clone.expect(1, check("w2"))).stdout, /was dropped/);
});
