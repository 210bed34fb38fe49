// Plain notes on work items, across clones: what lands with them, and what becomes of one that waited.
// The rules themselves are tested in crates/core/tests/rules/items_notes.rs.
import assert from "node:assert/strict";
import { test } from "node:test";

import { at } from "./support/agents.mjs";
import { contract } from "./support/cards.mjs";
import { check, note, start, team, withItems } from "./support/items.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { signaturePath, signedBoard } from "./support/signing.mjs";
import { until } from "./support/until.mjs";
import { entry, filesOf } from "./support/world.mjs";

test("status and wait give one answer for an item, alone or among others", async (t) => {
  const { clone } = await team(t, native);
  for (const [kind, item] of [["start", "Y"], ["start", "X"], ["done", ""], ["handoff", "X"]]) await clone.ok(...note("a", kind, item, "Text."));
  assert.deepEqual(await clone.states(), ["X done", "Y done"]);
  assert.equal((await clone.json("status", "--package", "X")).items[0].state, "done");
  for (const ids of [["X"], ["X", "Y"]]) await clone.ok("wait", ...ids, "--timeout", "0");
});

test("a hook that has not seen a win takes nothing, and its agent is told to leave the item", async (t) => {
  const { world, clone } = await team(t, native);
  const other = withItems(world.clone());
  await other.ok("tail");
  await clone.expect(0, start("b", "K"), at(1));
  const hook = (event) => other.expect(0, ["hook", "--agent", "a", "--package", "K"], { input: JSON.stringify({ hook_event_name: event, session_id: "s" }) });
  await hook("SessionStart");
  await until(() => world.remote.ids().length === 2 && other.queued().length === 0);
  assert.deepEqual(await other.states(1), ["K held b"]);
  await clone.expect(0, check("b", "K", "--for", "merge"), at(1));
  assert.match((await hook("PostToolUse")).stdout, /leave K, as another agent had it first/);
});

eachProgram((program) => {
  test("a done from an outage lands once as a finding, and every view says so before and after", async (t) => {
    const { world, clone } = await team(t, program);
    const other = withItems(world.clone());
    await clone.task("T");
    await clone.act("a", "claim", "T");
    await other.act("b", "claim", "T", "--take-over");
    await other.ok(...note("q", "blocker", "T", "Unsafe."));
    const id = (await clone.expect(3, note("a", "done", "T", "Merged.", "--timeout", "0"), at(5))).stdout.trim();

    const isUnchanged = async () => {
      await clone.expect(1, check("a", "T", "--for", "merge"), at(6));
      await clone.expect(1, ["wait", "T", "--timeout", "0"], at(6));
      assert.deepEqual([await clone.states(6), (await clone.ids("blockers")).length], [["T blocked b"], 1]);
    };
    await isUnchanged();
    assert.match((await clone.expect(0, ["sync"], at(6))).stderr, /has landed as a finding, and changes nothing: the card T is in In Progress, with b/);
    await isUnchanged();
    assert.deepEqual((await other.entries("search", "Merged", "--fetch")).map((found) => [found.id, found.kind]), [[id, "finding"]]);
    await other.expect(0, ["validate", "--remote", "--check-generated"], at(6));
  });
});

test("a writer hears of an overtaken note that another process has landed", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.ok(...start("a", "P"));
  await world.clone().ok(...note("q", "blocker", "P", "Unsafe."));
  await clone.expect(3, note("a", "done", "P", "Merged.", "--timeout", "0"), at(5));
  await clone.expect(0, note("third", "finding", "", "Lands the queue."), at(6));
  assert.match(await clone.ok("news", "--agent", "a"), /your note on P was overtaken in the queue/);
});

test("a repeat is a new note where another clone has undone the first", async (t) => {
  const { world, clone } = await team(t, native);
  const other = world.clone();
  for (const [kind, text] of [["blocker", "CI is red."], ["finding", "decision: tabs."]]) {
    const first = (await clone.ok(...note("q", kind, "K", text))).trim();
    await other.ok(...note("lead", "finding", "K", `No more: ${kind}.`, "--resolves", first));
    assert.notEqual((await clone.ok(...note("q", kind, "K", text))).trim(), first);
  }
  await other.expect(1, check("lead", "K", "--for", "merge"));
});

test("the redaction of a card action covers the note that it was taken for", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("T");
  await clone.act("w", "claim", "T");
  const id = (await clone.ok(...note("w", "progress", "T", "The word is swordfish."))).trim();
  const [action] = (await clone.ids("search", "swordfish")).filter((found) => found !== id);
  await clone.ok("redact", action, "--push");
  await world.clone().expect(1, ["search", "swordfish"]);
  await clone.ok("validate", "--remote", "--check-generated");
});

test("a holder's note and its card action are one commit, from the queue too, and redacted together", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("T");
  await clone.act("w", "claim", "T");
  const commits = world.remote.commits();
  const blocker = await clone.expect(0, note("w", "blocker", "T", "The word is swordfish."));
  assert.match(blocker.stderr, /the card T is now in Blockers/);
  assert.deepEqual([world.remote.commits() - commits, await clone.ids("blockers")], [1, [blocker.stdout.trim()]]);

  await clone.ok("redact", blocker.stdout.trim(), "--push");
  await clone.expect(1, ["search", "swordfish"]);
  await clone.act("lead", "answer", "T", "Go on.");
  await clone.expect(3, note("w", "done", "T", "Typed.", "--timeout", "0"));
  await clone.expect(1, ["wait", "T", "--timeout", "0"]);
  const before = world.remote.commits();
  await clone.ok("sync");
  assert.deepEqual([world.remote.commits() - before, await clone.states()], [1, ["T done"]]);
  await clone.ok("validate", "--remote", "--check-generated");
});

test("a note that moves a card lands whatever the configuration says, unless told not to", async (t) => {
  const { clone } = await team(t, native, "", { files: { "README.md": "A project.\n" } });
  await clone.task("T");
  await clone.act("w", "claim", "T");
  assert.match((await clone.expect(1, note("w", "handoff", "T", "Leaving.", "--no-push"))).stderr, /card release T/);
  assert.equal((await clone.json(...note("w", "handoff", "T", "Leaving."))).status, "landed");
  assert.deepEqual(await clone.states(), ["T ready"]);
});

test("under run, the answer to an agent that asked and left is in the next agent's brief", async (t) => {
  const { clone } = await team(t, native);
  await clone.task("T");
  await clone.ok("run", "--agent", "w1", "--package", "T", "--exclusive", "--", ...native.command, "card", "report", "question", "T", "Which API?");
  assert.match(await clone.ok("card", "inbox", "--agent", "lead"), /^T +Question +answer/);
  await clone.act("lead", "answer", "T", "Use v2.");
  assert.deepEqual(await clone.states(), ["T ready"]);
  assert.match(await clone.ok("card", "claim", "--next", "--agent", "w2"), /answer: Use v2\. \(lead, to: Which API\?\)/);
  assert.match(await clone.ok("brief", "--agent", "w2", "--package", "T"), /answer: Use v2\./);
});

test("of two machines that claim under one name with no session, one wins, and can repeat that", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("T");
  for (const claim of [["card", "claim", "T", "--agent", "w"], start("w", "P")]) {
    const racers = [world.clone(), world.clone()];
    const statuses = async () => (await Promise.all(racers.map((racer) => racer.run(claim)))).map(({ status }) => status);
    const first = await statuses();
    assert.deepEqual([first.toSorted(), await statuses()], [[0, 1], first]);
  }
});

test("card show names a plain holder", async (t) => {
  const { clone } = await team(t, native);
  await clone.add(contract("C"));
  await clone.ok(...note("w", "start", "C", "Mine."));
  assert.equal((await clone.show("C")).holder, "w");
  assert.match(await clone.ok("card", "show", "C"), /held by: w\n.*claim by its holder \(w\)/s);
});

test("where signatures are required, an unsigned note takes no hold, ends none and closes no blocker", async (t) => {
  const { clone } = await signedBoard(t, native);
  withItems(clone);
  await clone.ok(...note("worker", "start", "P", "Mine.", "--push"));
  const signed = (await clone.ok(...note("worker", "start", "R", "Mine.", "--push"))).trim();
  await clone.ok(...note("other", "blocker", "B", "Stuck.", "--push"));
  clone.pull();
  const forged = [["worker", "handoff", "P"], ["worker", "done", "P"], ["other", "start", "Q"], ["other", "done", "B"]];
  clone.commit(filesOf(forged.map(([agent, kind, item], n) => entry({ ts: `2026-10-05T09:1${n}:00Z`, agent, kind, packages: [item] }))));
  clone.push();
  assert.deepEqual((await clone.states(20)).toSorted(), ["B blocked", "P held worker", "R held worker"]);

  clone.commit({ [signaturePath(signed)]: null });
  clone.push();
  assert.deepEqual((await clone.states(20)).toSorted(), ["B blocked", "P held worker"]);
});
