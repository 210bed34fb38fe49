// `sweep`: each rule fires, just does not, and posts once.
import assert from "node:assert/strict";
import { test } from "node:test";

import { NOW, addCard, after, at, landed } from "./support/agents.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

async function setUp(t, program, config = "") {
  const world = await World.create(t, program, { now: NOW, files: { "board/config.toml": `push = true\n${config}` } });
  return { world, clone: world.clone() };
}

async function rules(clone, minutes, ...flags) {
  const { findings } = JSON.parse((await clone.expect(0, ["sweep", "--json", ...flags], at(minutes))).stdout);
  return findings.map((finding) => finding.rule);
}

/** Nothing a minute earlier, these rules at that time, and nothing the second time. */
async function expectAt(clone, minutes, expected) {
  assert.deepEqual(await rules(clone, minutes - 1, "--push"), []);
  assert.deepEqual(await rules(clone, minutes, "--push"), expected);
  assert.deepEqual(await rules(clone.world.clone(), minutes, "--push"), []);
  await clone.expect(0, ["validate", "--remote", "--check-generated"], at(minutes));
}

const claim = (clone, id = "C-1", agent = "w1") => clone.expect(0, ["card", "claim", id, "--agent", agent, "--branch", "work"], at(1));
const PATIENT = "[sweep]\nsilent_agent_hours = 20\n[identity]\nhumans = ['pm']\n";

test("silent-agent hands off after two hours, and the agent's next post tells it so", async (t) => {
  const { world, clone } = await setUp(t, native);
  await clone.post("w1", "start", "Mine.", "--package", "A-1,A-2", "--branch", "work");
  await clone.post("talker", "finding", "Holds nothing.");
  assert.match((await clone.expect(0, ["sweep"], at(120))).stderr, /nothing was posted/);
  assert.equal(world.remote.ids().length, 2);
  await expectAt(clone, 120, ["silent-agent"]);

  const [handoff] = await landed(world, "--kind", "handoff");
  assert.deepEqual([handoff.agent, handoff.ts, handoff.packages, handoff.branch], ["w1", "2026-10-05T09:00:01Z", ["A-1", "A-2"], "work"]);
  assert.match(handoff.summary, /^sweep: silent-agent: no note since 2026-10-05T09:00:00Z \(limit 2h\)/);
  await clone.expect(0, ["check", "--agent", "w2", "--package", "A-1"], at(121));

  const post = (text) => world.clone().expect(0, ["post", "--agent", "w1", "--kind", "progress", text], at(122));
  assert.match((await post("Still here.")).stderr, /a sweep .* handed off A-1, A-2/);
  assert.equal((await post("And here.")).stderr, "");
});

test("a note that lands late outranks the sweep's handoff", async (t) => {
  const { world, clone } = await setUp(t, native);
  await clone.post("w1", "start", "Mine.", "--package", "A-1");
  const late = await clone.expect(3, ["post", "--agent", "w1", "--kind", "progress", "--timeout", "0", "Offline."], at(100));
  assert.deepEqual(await rules(world.clone(), 120, "--push"), ["silent-agent"]);
  await clone.expect(0, ["sync"], at(121));
  assert.deepEqual(await world.clone().ids("active"), [late.stdout.trim()]);
});

test("--agent hands off one agent at once", async (t) => {
  const { clone } = await setUp(t, native);
  await clone.post("w1", "start", "Mine.", "--package", "A-1");
  const other = await clone.post("w2", "start", "Mine.", "--package", "A-2");
  assert.deepEqual(await rules(clone, 1, "--push", "--agent", "W1"), ["dead-agent"]);
  assert.deepEqual(await rules(clone, 1, "--push", "--agent", "w1"), []);
  assert.deepEqual(await clone.ids("active"), [other]);
  await clone.expect(1, ["sweep", "--push", "--agent", "nobody"]);
});

test("--closed resolves the blockers of the items named, as arguments or on standard input", async (t) => {
  const { world, clone } = await setUp(t, native);
  const blockers = [];
  for (const item of ["12", "API", "B-1", "C-1", "D-1"]) blockers.push(await clone.post("w1", "blocker", "Stuck.", "--package", item));
  const closed = (status, input) => clone.expect(status, ["sweep", "--push", "--closed"], { input, ...at(-60) });
  assert.match((await closed(2, "B-1\n13 Fix the API\n")).stderr, /line 2/);
  await closed(0, "");
  assert.equal(world.remote.ids().length, 5);

  await closed(0, "\uFEFF#12\r\n\r\n99\r\n");
  await closed(0, '["b-1", "12"]');
  await clone.ok("sweep", "--push", "--closed", "C-1", "D-1");
  assert.deepEqual(await clone.ids("blockers"), [blockers[1]]);
  assert.deepEqual((await landed(world, "--agent", "sweep")).flatMap((note) => note.resolves), blockers.toSpliced(1, 1));
});

test("with no remote, it writes into the checkout", async (t) => {
  const folder = (await World.create(t, native, { now: NOW })).folder();
  folder.git("init", "--quiet");
  folder.write("board/config.toml", "[sweep]\nsilent_agent_hours = 0.5\n");
  await folder.post("w1", "start", "Mine.", "--package", "A-1");
  assert.deepEqual([await rules(folder, 29, "--push"), await rules(folder, 30, "--push"), await rules(folder, 30, "--push")], [[], ["silent-agent"], []]);
});

test("where signatures are required, only a supervisor's key can sweep", async (t) => {
  const { world, clone } = await setUp(t, native, "[identity]\nrequire = true\n");
  const sweeper = world.clone();
  const signers = (await clone.ok("key", "new", "--agent", "w1")) + (await sweeper.ok("key", "new", "--agent", "sweep", "--supervisor"));
  world.remote.commit({ "board/signers": signers });
  await clone.post("w1", "start", "Mine.", "--package", "A-1", "--exclusive");
  await clone.expect(1, ["sweep", "--push"], at(120));
  await expectAt(sweeper, 120, ["silent-agent"]);
});

test("no-report, and no-review at a limit of the board's own", async (t) => {
  const { clone } = await setUp(t, native, PATIENT.replace("\n", "\nno_review_hours = 1\n"));
  await addCard(clone, "C-1");
  await claim(clone);
  await expectAt(clone, 361, ["no-report"]);
  await clone.expect(0, ["card", "report", "qa", "C-1", "--agent", "w1", "--criterion", "1 pass CI"], at(400));
  await expectAt(clone, 460, ["no-review"]);
});

test("over-cap, then one reminder", async (t) => {
  const { clone } = await setUp(t, native, PATIENT);
  await addCard(clone, "C-1");
  await clone.ok("card", "dispatch", "C-1", "--agent", "lead", "--implementer", "w1", "--branch", "work", "--due", after(60), "--budget", "usd=5");
  await expectAt(clone, 61, ["over-cap"]);
  assert.equal((await clone.json("card", "show", "C-1")).list, "Human Review");
  await expectAt(clone, 61 + 2 * 24 * 60, ["reminder"]);
});

test("runner-died follows a silent implementer's handoff in the same sweep", async (t) => {
  const { clone } = await setUp(t, native);
  await addCard(clone, "C-1");
  await claim(clone);
  await expectAt(clone, 121, ["silent-agent", "runner-died"]);
});

test("misplaced-mention", async (t) => {
  const { clone } = await setUp(t, native, PATIENT);
  await addCard(clone, "C-1");
  const say = (text) => clone.expect(0, ["post", "--agent", "w1", "--kind", "finding", "--package", "C-1", text], at(5));
  await say("Ask @lead.");
  assert.deepEqual(await rules(clone, 6, "--push"), []);
  await say("Ask @pm.");
  assert.deepEqual([await rules(clone, 6, "--push"), await rules(clone, 6, "--push")], [["misplaced-mention"], []]);
});

eachProgram((program) => {
  test("--wake runs once for each stalled card, under a time limit", async (t) => {
    const { clone } = await setUp(t, program, PATIENT);
    for (const id of ["C-1", "C-2"]) {
      await addCard(clone, id);
      await claim(clone, id, `w-${id}`);
    }
    await clone.expect(0, ["post", "--agent", "w3", "--kind", "finding", "--package", "C-1", "Ask @pm."], at(5));
    for (const _ of ["first", "second"]) await clone.expect(0, ["sweep", "--push", "--wake", "cat >> woken"], at(361));
    const woken = clone.read("woken").trim().split("\n").map((line) => JSON.parse(line));
    assert.deepEqual(woken.map(({ card, owner, rule, also }) => [card, owner, rule, also.length]), [["C-1", "lead", "no-report", 1], ["C-2", "lead", "no-report", 0]]);

    for (const id of ["C-1", "C-2"]) await clone.expect(0, ["card", "report", "progress", id, "--agent", `w-${id}`, "Going."], at(400));
    const failed = await clone.expect(2, ["sweep", "--push", "--wake", "grep -q C-2 && exit 9; sleep 600", "--wake-timeout", "3"], at(800));
    assert.match(failed.stderr, /C-1 was stopped at its limit.*C-2 exited 9/s);
  });
});
