// What concerns an agent reaches it once, through what it already does.
import assert from "node:assert/strict";
import { test } from "node:test";

import { HOSTILE, after, at, outsideFrame } from "./support/agents.mjs";
import { check, note, start, team, withItems } from "./support/items.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";
import { entry, filesOf } from "./support/world.mjs";

const reasons = async (folder, agent) => (await folder.json("news", "--agent", agent, "--fetch", "--all")).items.map(({ reason }) => reason);

test("across two clones, a decision and a blocker each arrive once", async (t) => {
  const { world, clone } = await team(t, native);
  const other = world.clone();
  await clone.expect(0, start("caller", "T-1"));
  const decision = await other.post("author", "finding", "decision: isNumber now takes options", "--package", "T-2");
  const posted = await clone.expect(0, note("caller", "progress", "T-1", "Adding a call."));
  assert.match(posted.stdout, /^\S+\n$/);
  assert.match(posted.stderr, new RegExp(`\\| ${decision} decision: isNumber now takes options\n`));

  const blocker = await other.post("author", "blocker", HOSTILE, "--package", "T-1");
  const { news } = await clone.json(...note("caller", "progress", "T-1", "Still at it."));
  assert.deepEqual(news.items.map(({ reason, id }) => [reason, id]), [["blocker", blocker]]);
  assert.equal((await clone.expect(0, note("caller", "progress", "T-1", "Nearly."))).stderr, "");

  await other.post("author", "finding", "decision: no options after all", "--resolves", decision);
  assert.match((await clone.expect(1, check("caller", "T-1"))).stderr, /replaces an earlier one: decision: no options/);
  assert.equal(await clone.ok("news", "--agent", "caller"), "");

  // With no memory, only what still stands is shown.
  const fresh = await world.clone().ok("news", "--agent", "caller");
  assert.match(fresh, /blocker on T-1.*no options after all/s);
  assert.doesNotMatch(fresh, /now takes options/);
  assert.doesNotMatch(outsideFrame(fresh), /INJECTED/);
});

test("thirty agents on other items cost no bytes, and a note with an old stamp is still news", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(0, start("w1", "T-1"));
  const others = Array.from({ length: 30 }, (_, n) => ["start", "blocker", "done"].map((kind, step) => entry({ ts: after(step), agent: `other-${n}`, kind, packages: [`X-${n}`], body: "Ask @w10." })));
  world.remote.commit(filesOf(others.flat()));
  assert.deepEqual(await clone.expect(0, ["news", "--agent", "w1", "--fetch"], at(5)), { status: 0, signal: null, stdout: "", stderr: "" });
  world.remote.commit(filesOf(entry({ ts: after(-600), agent: "late", packages: ["t-1"] }), entry({ ts: after(-500), agent: "late", body: "Over to @W1." })));
  assert.deepEqual(await reasons(clone, "w1"), ["mention", "note"]);
});

test("what 600 bytes cut off stays unread, and the most urgent comes first", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(0, start("w1", "T-1"));
  const notes = Array.from({ length: 9 }, (_, n) => entry({ ts: after(n), agent: "other", kind: n === 2 ? "blocker" : "finding", packages: ["T-1"], body: "é<a ".repeat(40) }));
  world.remote.commit(filesOf(notes));
  const seen = [];
  for (let text; (text = (await clone.expect(0, ["news", "--agent", "w1", "--fetch"], at(10))).stdout) !== ""; ) {
    assert.ok(Buffer.byteLength(text) <= 600, text);
    seen.push(...text.match(/(?<=^\| )\S+/gm));
    assert.equal(/^(\d+) more: `agent-board news --all --agent w1`$/m.exec(text)?.[1] ?? "0", String(9 - seen.length));
  }
  assert.equal(seen[0], notes[2].id);
  assert.deepEqual(seen.toSorted(), notes.map(({ id }) => id));
});

test("the end of awaited work, card actions and a lost hold are news", async (t) => {
  const { world, clone } = await team(t, native);
  const other = withItems(world.clone());
  await clone.task("T-1");
  await clone.task("T-2", "--after", "T-1");
  await clone.expect(0, start("w2", "LOOSE-1"));
  await clone.post("w2", "blocker", "I need T-1.", "--package", "LOOSE-1");
  assert.deepEqual(await reasons(other, "w1"), []);
  await clone.act("lead", "dispatch", "T-1", "--implementer", "w1", "--due", "4h", "--budget", "hours=5", "--branch", "t-1");
  assert.deepEqual(await reasons(other, "w1"), ["mention", "note"]);
  await other.act("w1", "done", "T-1");
  for (const agent of ["lead", "w2"]) assert.deepEqual(await reasons(clone, agent), ["finished"]);
  await other.expect(0, start("w3", "LOOSE-1", "--take-over"));
  assert.equal((await reasons(clone, "w2"))[0], "lost");
  assert.deepEqual(await reasons(clone, "w2"), []);
});

test("a blocker awaits a numbered item, with or without a #", async (t) => {
  const { clone } = await team(t, native);
  await clone.expect(0, start("w1", "12"));
  for (const [agent, name] of [["w2", "12"], ["w3", "#12"]]) await clone.post(agent, "blocker", `I need ${name}.`, "--package", agent);
  await clone.expect(0, note("w1", "done", "12", "Finished."));
  for (const agent of ["w2", "w3"]) assert.deepEqual(await reasons(clone, agent), ["finished"]);
});

test("a done that would close unread blockers is refused once, and closes none that only its landing finds", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("C-1");
  await clone.expect(0, start("w1", "T-1,T-2"));
  await clone.act("w1", "claim", "C-1");
  const block = (item) => world.clone().post("other", "blocker", "The schema is wrong.", "--package", item);
  for (const [item, done] of [["T-1", note("w1", "done", "T-1", "Finished.")], ["C-1", ["card", "done", "C-1", "--agent", "w1"]]]) {
    await block(item);
    assert.match((await clone.expect(1, done)).stderr, /blocker on .-1: The schema is wrong.*would close 1 blocker that you have not seen/s);
    assert.doesNotMatch((await clone.expect(0, done)).stderr, /unread blocker/);
  }

  // With no fetch before it, only the landing finds the blocker.
  await block("T-2");
  const { stderr } = await clone.expect(1, note("w1", "done", "T-2", "Finished too."), { env: { AGENT_BOARD_OFFLINE: "1" } });
  assert.match(stderr, /has landed as a finding, and changes nothing: T-2 has an open blocker/);
  assert.equal((await clone.ids("blockers")).length, 1);
});

eachProgram((program) => {
  test("the hook brings a note from this machine at once, and one from elsewhere through the background", async (t) => {
    const { world, clone } = await team(t, program);
    const fire = async (event, minutes, ...flags) => {
      const input = JSON.stringify({ hook_event_name: event, session_id: "s", tool_name: "Agent" });
      return (await clone.expect(0, ["hook", "claude", "--agent", "w1", ...flags], { input, ...at(minutes) })).stdout;
    };
    await clone.expect(0, start("w1", "T-1"));
    await world.clone({ beside: clone }).post("near", "finding", "From nearby.", "--package", "T-1");
    await fire("PreToolUse", 0, "--gate");
    assert.match(await fire("PostToolUse", 0), /From nearby/);
    assert.equal(await fire("PostToolUse", 0), "");
    await world.clone().post("far", "blocker", "From afar.", "--package", "T-1");
    assert.match(await until(() => fire("PostToolUse", 2)), /blocker on T-1: From afar/);
  });
});

test("a mention is found among many of names that start alike, and comes before 200 decisions", async (t) => {
  const { world, clone } = await team(t, native);
  const many = (count, body, minutes) => Array.from({ length: count }, (_, n) => entry({ ts: after(minutes), agent: `other-${n}`, body: body(n) }));
  await clone.expect(0, start("worker-1", "T-1"));
  const notes = ["@Worker_1 stop.", "This breaks T-1's tests."].map((body, n) => entry({ ts: after(1 + n), agent: "lead", packages: ["T-9"], body }));
  world.remote.commit(filesOf(notes, many(110, (n) => `@worker-1${n % 10} go on with T-1${n % 10}.`, 3), many(200, (n) => `decision: rule ${n}`, 4)));
  const { items } = JSON.parse((await clone.expect(0, ["news", "--agent", "worker-1", "--fetch", "--json"], at(5))).stdout);
  assert.deepEqual(items.slice(0, 2).map(({ reason, id }) => [reason, id]), notes.toReversed().map(({ id }) => ["mention", id]));
  assert.equal(items[2].reason, "decision");

  const heard = async (agent) => (await clone.expect(0, ["news", "--agent", agent, "--all"], at(5))).stdout.match(/(?<=^\| ).*/gm);
  const first = await heard("newcomer");
  assert.deepEqual([first.length, first.at(-1).split(":")[0], await heard("newcomer")], [4, "197 older decisions stand", null]);
  assert.equal((await clone.json(.../`(.*)`/.exec(first.at(-1))[1].split(" "))).total, 200);
  await clone.expect(0, ["brief", "--agent", "briefed"], at(5));
  assert.equal(await heard("briefed"), null);
});

test("a send-back arrives whole, and a note that is too long as far as it fits", async (t) => {
  const { clone } = await team(t, native);
  await clone.task("T-1", "--review");
  await clone.act("w1", "claim", "T-1");
  await clone.act("w1", "report", "qa", "T-1", "--criterion", "1=pass: it works");
  await clone.act("lead", "review", "changes", "T-1", "--reason", "scope-creep: take the renaming of the parser out again");
  assert.match(await clone.ok("news", "--agent", "w1"), /T-1 is sent back: Changes needed: scope-creep\n.*take the renaming of the parser out again\n/s);
  await clone.post("lead", "finding", Array.from({ length: 15 }, (_, n) => `@w1 point ${n}: ${"word ".repeat(9)}end`).join("\n"));
  const cut = await clone.ok("news", "--agent", "w1");
  assert.match(cut, /point 4: .*… \(\+\d+ lines\) \(`show` has all\)\n/s);
  assert.ok(Buffer.byteLength(cut) <= 600, cut);
});
