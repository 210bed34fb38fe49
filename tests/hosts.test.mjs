// Hosts that limit or refuse what a crowd needs.
import assert from "node:assert/strict";
import { test } from "node:test";

import { eachBackEnd, native } from "./support/programs.mjs";
import { POST, START, bodies, kill, lose, waiting } from "./support/waiting.mjs";
import { World, entry } from "./support/world.mjs";

const namesOurRefs = ({ body }) => body.includes("refs/agent-board/");
const postAtOnce = (clones) => Promise.all(clones.map((clone, number) => clone.post(`w${number}`, "finding", "Here.", "--push", "--timeout", "900")));

/** Posts again and loses the first race again. Gives how many pushes named a ref of ours. */
async function loseAgain(world, clone) {
  world.server.requests = [];
  let races = 0;
  world.server.intercept = ({ body }) => void (body.includes("refs/heads/main\0") && ++races < 3 && world.remote.commit({ [`again-${races}.txt`]: "" }));
  await clone.post("slow", "finding", "Again.", "--push");
  return world.server.pushes.filter(namesOurRefs).length;
}

test("a host that takes five refs a push is refused once, and then gets five at a time", async (t) => {
  const { world, other } = await lose(t, native, POST, kill);
  const [real] = waiting(world);
  for (let number = 1; number < 10; number++) {
    const { id, text } = entry({ agent: `waiter-${number}` });
    const message = `board: waiting\n\n${JSON.stringify({ format: 1, notes: [{ id, text, signature: null }], contested: null })}`;
    world.remote.git("update-ref", `${real}${number}`, world.remote.git("commit-tree", "-m", message, `${real}^{tree}`));
  }
  world.remote.hook("pre-receive", 'refs=$(wc -l); echo $refs >> counts; [ "$refs" -le 5 ]');
  for (const text of ["One.", "Two.", "Three."]) await other.post("fast", "finding", text, "--push");
  assert.deepEqual(world.remote.read("counts").trim().split(/\s+/), ["11", "5", "5", "3"]);
  assert.deepEqual([world.remote.ids().length, waiting(world)], [13, []]);
});

test("a host that refuses such refs still takes a crowd", async (t) => {
  const world = await World.create(t, native, { http: true });
  world.remote.hook("pre-receive", "! grep refs/agent-board >> refused");
  await postAtOnce(Array.from({ length: 6 }, () => world.clone()));
  assert.match(world.remote.read("refused"), /waiting/);
  assert.deepEqual([world.remote.ids().length, waiting(world)], [6, []]);
});

for (const [requests, isForbidden] of [["pushes", (request) => request.isPush && namesOurRefs(request)], ["pushes and fetches", namesOurRefs]]) {
  test(`HTTP 403 for ${requests} of our refs alone: notes and claims land, and doctor finds no fault in the login`, async (t) => {
    const { world, other } = await lose(t, native, POST, kill);
    world.server.intercept = (request) => (isForbidden(request) ? 403 : undefined);
    await other.expect(0, START);
    await postAtOnce([other, world.clone(), world.clone()]);
    const { checks } = await other.jsonWithExit(1, "doctor");
    assert.deepEqual(checks.filter(({ name, ok }) => ["push", "remote"].includes(name) && !ok), []);
    assert.equal(world.remote.ids().length, 4);
  });
}

test("a ref that the host hides is deleted, and no more are made", async (t) => {
  const { world, slow, ended } = await lose(t, native, POST, () => {}, ({ remote }) => remote.git("config", "uploadpack.hideRefs", "refs/agent-board"));
  assert.deepEqual([ended.status, waiting(world), await bodies(world)], [0, [], ["slow"]]);
  assert.equal(await loseAgain(world, slow), 0);
});

for (const args of [POST, START]) {
  test(`a ${args[4]} on a ref that the host will not delete: the ref is emptied, and no clone makes another`, async (t) => {
    const refuseDeletions = ({ remote }) => remote.hook("pre-receive", "! grep ' 00*0 refs/'");
    const { world, slow, other, ended } = await lose(t, native, args, () => {}, refuseDeletions);
    assert.match(`${ended.status} ${ended.stderr}`, /^0 .*does not let us delete/);
    const [name] = waiting(world);
    assert.doesNotMatch(world.remote.git("log", "--format=%B", name), /Mine/);
    assert.equal(await loseAgain(world, slow), 0);
    await loseAgain(world, other);
    assert.deepEqual(waiting(world), [name]);
  });
}

eachBackEnd((program) => {
  test("after HTTP 429 notes stay in the queue with no request, and a claim keeps trying and takes them along", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    world.server.intercept = ({ isPush }) => isPush && 429;
    assert.match((await clone.expect(3, POST)).stderr, /limits how often.*429/);
    assert.equal(world.server.pushes.length, 2);
    world.server.requests = [];
    await clone.expect(3, [...POST.slice(0, -1), "Another."]);
    assert.deepEqual(world.server.requests, []);

    world.server.intercept = ({ isPush }) => (isPush && world.server.pushes.length < 3 ? 429 : undefined);
    await clone.expect(0, START);
    assert.deepEqual([world.remote.ids().length, world.remote.commits(), clone.queued()], [3, 2, []]);
  });
});

test("one HTTP 429 costs a note only a pause", async (t) => {
  const world = await World.create(t, native, { http: true });
  world.server.intercept = ({ isPush }) => (isPush && world.server.pushes.length === 1 ? 429 : undefined);
  await world.clone().ok(...POST);
});
