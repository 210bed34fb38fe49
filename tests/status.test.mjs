// Seeing the day: `status`, `search --open`, `show`, `wait` and `tail --follow`.
import assert from "node:assert/strict";
import { test } from "node:test";

import { after, at } from "./support/agents.mjs";
import { contract } from "./support/cards.mjs";
import { note, start, team } from "./support/items.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";
import { entry, filesOf } from "./support/world.mjs";

const DAY = 24 * 60;

/** Starts the program, and keeps what it has printed so far in `seen`. */
function watched(t, folder, args) {
  const child = Object.assign(folder.start(args), { seen: "" });
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (child.seen += text));
  t.after(() => child.kill());
  return child;
}

test("status has a line for each work item, the most urgent first", async (t) => {
  const { clone } = await team(t, native);
  await clone.expect(0, note("w0", "done", "OLD", "Long ago."), at(-2 * DAY));
  await clone.add(contract("QA"), contract("NEXT"), contract("LATER", "depends_on: [NEXT]"));
  await clone.act("worker", "claim", "QA");
  await clone.handBack("QA");
  await clone.ok(...start("w1", "HELD", "--branch", "held-1"));
  await clone.expect(0, note("w1", "progress", "HELD", "Half way."), at(10));
  await clone.ok(...note("w2", "blocker", "STUCK", "No token."));
  await clone.ok(...note("w3", "blocker", "ASKS", "May I ship, @pm?"));
  await clone.ok(...note("w4", "handoff", "LEFT", "Out of context."));
  await clone.ok(...note("w5", "done", "OVER", "Merged."));
  await clone.ok(...note("w6", "finding", "TOPIC", "No work."));

  const states = ["ASKS needs-human", "STUCK blocked", "QA in-review", "HELD held w1", "LEFT handed-off", "NEXT ready", "LATER waiting", "OVER done"];
  assert.deepEqual(await clone.states(), states);
  const lines = (await clone.expect(0, ["status"], at(55))).stdout.split("\n");
  assert.match(lines[3], /^held +HELD +w1 +55m +held-1 +\(quiet 45m\) Half way\.$/);
  assert.match(lines[6], /^waiting +LATER +- .* \(waits for NEXT\) Work on LATER$/);
  const { items, total } = await clone.json("status", "--since", "3d", "--state", "done", "-n", "1");
  assert.deepEqual([items.length, total], [1, 2]);
  const named = await clone.expect(0, ["status", "--package", "old,TYPO"]);
  assert.match(named.stdout + named.stderr, /^done +OLD .*\nwarning: no note or card names TYPO\n$/);
});

test("status and card list follow the clock, the queue and the settings while no note lands", async (t) => {
  const notes = [
    entry({ ts: after(0), agent: "w1", kind: "start", packages: ["CARD"] }),
    entry({ ts: after(-60), agent: "w2", kind: "done", packages: ["OVER"] }),
    entry({ ts: after(30 * 60), agent: "w3", kind: "start", packages: ["AHEAD"] }),
    entry({ ts: after(-1), agent: "w4", kind: "blocker", packages: ["ASKS"], body: "May I, @boss?" }),
    entry({ ts: after(-2), agent: "w5", kind: "blocker", packages: ["WAITS"], body: "May I, @pm?" }),
  ];
  const { world, clone } = await team(t, native);
  await clone.task("CARD");
  world.remote.commit(filesOf(notes));
  const ready = async (minutes) => JSON.parse((await clone.expect(0, ["card", "list", "--ready", "--json"], at(minutes))).stdout).total;
  const stuck = ["WAITS needs-human", "ASKS blocked"];

  assert.deepEqual(await clone.states(4 * 60 - 1), [...stuck, "CARD held w1", "OVER done"]);
  assert.deepEqual(await clone.states(4 * 60), [...stuck, "CARD held w1", "AHEAD held w3", "OVER done"]);
  assert.deepEqual([(await clone.states(DAY - 60)).at(-1), await ready(DAY - 1)], ["OVER done", 0]);
  assert.deepEqual(await clone.states(DAY - 1), [...stuck, "CARD held w1", "AHEAD held w3"]);
  assert.deepEqual([await clone.states(DAY), await ready(DAY)], [[...stuck, "AHEAD held w3", "CARD ready"], 1]);

  world.remote.commit({ "board/config.toml": "push = true\n[identity]\nhumans = ['boss']\n" });
  assert.deepEqual((await clone.states(DAY)).slice(0, 2), ["ASKS needs-human", "WAITS blocked"]);
  await clone.expect(3, note("w6", "blocker", "CARD", "Stuck.", "--timeout", "0"), at(DAY));
  assert.deepEqual([(await clone.states(DAY))[1], await ready(DAY)], ["CARD blocked", 0]);
});

test("status is bounded on any board", async (t) => {
  const long = (_, n) => entry({ ts: after(-n), agent: `w${n}`.padEnd(64, "x"), kind: "start", packages: [`A-${n}`.padEnd(900, "x")], body: "y".repeat(200) });
  const { clone } = await team(t, native, "", { files: filesOf(Array.from({ length: 30 }, long)) });
  const lines = (await clone.ok("status")).trimEnd().split("\n");
  assert.deepEqual([lines.length, lines.at(-1), lines.every((line) => line.length <= 300)], [21, "… 10 more (narrow the search or raise -n)", true]);
});

test("search --open keeps what still stands, and show says what ended the rest", async (t) => {
  const { clone } = await team(t, native);
  const post = async (minutes, ...words) => (await clone.expect(0, note(...words), at(minutes))).stdout.trim();
  const old = await post(-9, "lead", "finding", "DB", "decision: MySQL.");
  const decision = await post(-8, "lead", "finding", "DB", "decision: Postgres.", "--resolves", old);
  const closed = await post(-7, "w1", "blocker", "A", "Stuck.");
  const open = await post(-6, "w1", "blocker", "B", "Stuck.");
  const taken = await post(-5, "w1", "handoff", "A", "Leaving.");
  const left = await post(-4, "w1", "handoff", "C", "Leaving.");
  const taker = await post(-3, "w2", "start", "A", "Mine.");
  const done = await post(-2, "w2", "done", "A", "Finished.");
  assert.deepEqual(await clone.ids("search", "--open"), [left, open, decision]);
  assert.deepEqual([await clone.ids("search", "--open", "--package", "C"), await clone.ids("search", "--open", "mysql")], [[left], []]);

  const { stdout, stderr } = await clone.expect(0, ["show", old, closed, taken, open]);
  assert.equal(stderr, `${old} was replaced by ${decision}\n${closed} was closed by ${done}\n${taken} was taken up by ${taker}\n`);
  assert.doesNotMatch(stdout, / was /);
  assert.deepEqual((await clone.entries("show", old, open)).map(({ ended }) => ended), [{ how: "replaced", by: decision }, undefined]);
});

test("wait ends with the closing notes, a time-out or a dropped card", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("T-1");
  await clone.task("T-2");
  const waiting = watched(t, world.clone(), ["wait", "T-1", "P-1"]);
  await until(() => waiting.seen.includes("no note or card names P-1 yet"));
  await clone.act("w1", "claim", "T-1");
  assert.match((await clone.expect(1, ["wait", "T-1", "--timeout", "1"])).stderr, /the time ran out, and T-1 is still held/);
  await clone.act("w1", "done", "T-1", "Typed.");
  await clone.ok(...note("w2", "done", "P-1", "Merged.\nAs 9d1e7c0."));
  const { status, stdout } = await waiting.done;
  assert.equal(status, 0);
  assert.match(stdout, /done +T-1 .*Typed\..*done +P-1 .*\n {4}Merged\.\n {4}As 9d1e7c0\.\n$/s);

  await clone.act("lead", "drop", "T-2", "Needless.");
  const { ok, items } = await clone.jsonWithExit(1, "wait", "T-2", "NEVER");
  assert.deepEqual([ok, items[0].dropped, items[0].entry.summary], [false, true, "Needless."]);
});

eachProgram((program) => {
  test("tail --follow lists each new note once, a late one too, and asks the remote ever less often", async (t) => {
    const { world, clone } = await team(t, program, "", { http: true });
    const first = await clone.post("w1", "finding", "First.");
    const follower = world.clone();
    const following = watched(t, follower, ["tail", "--follow"]);
    await until(() => following.seen.includes(first));
    const late = entry({ ts: after(-60) });
    world.remote.commit(filesOf(late));
    await until(() => following.seen.includes(late.id));
    const own = await follower.post("w2", "finding", "From this machine.");
    await until(() => following.seen.includes(own));
    assert.deepEqual(following.seen.match(/(?<=\[).*(?=\]$)/gm), [first, late.id, own]);

    // A slow machine can only make this fewer: looks at 0 and 2 seconds, and a last one.
    let requests = 0;
    following.kill();
    await following.done;
    world.server.intercept = () => void requests++;
    await clone.expect(1, ["wait", "NEVER", "--timeout", "0"]);
    const perLook = requests;
    await clone.expect(1, ["wait", "NEVER", "--timeout", "4"]);
    assert.ok(requests <= 4 * perLook, `${requests} requests, at ${perLook} a look`);
  });
});
