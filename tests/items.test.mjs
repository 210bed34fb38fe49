// One answer to "who has this, and is it finished?": holds beside cards, refusals, take-over and clocks.
import assert from "node:assert/strict";
import { test } from "node:test";

import { at, landed } from "./support/agents.mjs";
import { contract } from "./support/cards.mjs";
import { check, note, start, team, withItems } from "./support/items.mjs";
import { native } from "./support/programs.mjs";
import { signedBoard } from "./support/signing.mjs";

const HOUR = 60;

test("of an exclusive start on a card and a claim of it, one wins", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.add(contract("C-1"), contract("C-2"), contract("C-3"));
  const id = (await clone.ok(...start("w1", "c-1"))).trim();
  assert.match((await clone.refused("w2", "claim", "C-1")).hint, /--take-over/);
  const { implementer, trail } = await clone.show("C-1");
  assert.deepEqual([implementer, trail.at(-1).id], ["w1", id]);

  await clone.post("w3", "start", "Mine.", "--package", "C-2");
  assert.equal((await clone.refused("w2", "claim", "C-2")).code, "held");
  assert.deepEqual((await clone.json("card", "list", "--ready")).cards.map((row) => row.card), ["C-3"]);

  const racers = [world.clone().run(start("w4", "C-3")), world.clone().run(["card", "claim", "C-3", "--agent", "w5"])];
  assert.deepEqual((await Promise.all(racers)).map(({ status }) => status).toSorted(), [0, 1]);
});

test("a handoff gives back a card that a start took, also under run", async (t) => {
  const { clone } = await team(t, native);
  await clone.add(contract("C-1"));
  await clone.ok(...start("w1", "C-1"));
  assert.match((await clone.expect(0, note("w1", "handoff", "C-1", "Half done."))).stderr, /C-1 is now in Backlog/);
  await clone.ok("run", "--agent", "w2", "--package", "C-1", "--exclusive", "--", process.execPath, "-e", "");
  assert.deepEqual([await clone.states(), (await clone.show("C-1")).attempt], [["C-1 ready"], 2]);
});

test("a merge needs an approved card, in check and at the hook's gate", async (t) => {
  const { clone } = await team(t, native);
  await clone.add(contract("C-1"));
  await clone.act("worker", "claim", "C-1", "--branch", "c-1");
  await clone.handBack("C-1");
  await clone.act("critic", "review changes", "C-1", "--reason", "unsafe: no");
  const gate = async (command) => {
    const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "s", tool_name: "Bash", tool_input: { command } });
    return (await clone.expect(0, ["hook", "--gate", "--agent", "worker"], { input })).stdout;
  };
  await clone.expect(0, check("worker", "C-1"));
  assert.match((await clone.expect(1, check("worker", "C-1", "--for", "merge"))).stdout, /^no: the card C-1 is not approved/);
  assert.match(await gate("git merge c-1"), /deny.*not approved/);
  clone.git("switch", "--quiet", "-c", "c-1");
  assert.equal(await gate("git merge main"), "");

  await clone.handBack("C-1");
  assert.match(await gate("gh pr merge 4"), /deny.*not approved/);
  await clone.act("critic", "review approve", "C-1", "--checked", "all");
  await clone.expect(0, check("lead", "C-1", "--for", "merge"));
  assert.equal(await gate("gh pr merge 4"), "");
});

test("check tells finished work from unknown work", async (t) => {
  const { clone } = await team(t, native);
  await clone.ok(...note("w1", "done", "A-1", "Finished."));
  assert.match((await clone.expect(1, check("w2", "A-1"))).stdout, /^no: A-1 was finished by w1/);
  const merge = check("w2", "A-1,B-1", "--for", "merge");
  assert.match(await clone.ok(...merge), /^yes: .*\nA-1 is finished already\nB-1 is unknown/);
  assert.deepEqual((await clone.json(...merge)).items.map(({ state }) => state), ["done", null]);
});

for (const settings of [null, "strict = true", "strict = false"]) {
  test(`a step on another's work or on finished work is refused, with ${settings ?? "no configuration"}`, async (t) => {
    const { world, clone } = await team(t, native, settings, settings ? {} : { files: { "README.md": "A project.\n" } });
    const other = world.clone();
    clone.env.AGENT_BOARD_PUSH = other.env.AGENT_BOARD_PUSH = "1";
    const { stderr } = await clone.expect(0, start("w1", "A-1,B-1", "--session", "one"));
    assert.match(stderr, settings === "strict = false" ? /^warning: board\/config.toml:2:1.*`strict` does nothing/ : /^$/);
    await clone.ok(...note("w3", "done", "F-1", "Finished."));
    const veto = (await clone.ok(...note("critic", "blocker", "A-1", "Unsafe."))).trim();
    const refuses = async (args, text) => assert.match((await other.expect(1, args)).stderr, new RegExp(`error: ${text}`));
    await refuses(note("critic", "done", "A-1", "Reviewed."), "w1 holds A-1");
    assert.deepEqual(await other.ids("blockers"), [veto]);
    await other.expect(1, check("w2", "F-1"));
    await refuses(start("w2", "F-1"), "F-1 was finished by w3");
    await other.expect(1, check("w1", "B-1", "--session", "two"));
    await refuses(start("w1", "B-1", "--session", "two"), "another session of w1");
  });
}

test("the overrides work, and a second session's exit frees nothing", async (t) => {
  const { clone } = await team(t, native);
  await clone.ok(...start("w1", "A-1", "--session", "one"));
  await clone.expect(1, ["run", "--agent", "w1", "--package", "A-1", "--", process.execPath, "-e", ""]);
  await clone.ok("run", "--agent", "w1", "--package", "B-1", "--", process.execPath, "-e", "");
  await clone.expect(0, ["hook", "--agent", "w1"], { input: JSON.stringify({ hook_event_name: "SessionEnd", session_id: "two" }) });
  await clone.expect(1, note("w1", "handoff", "A-1", "Leaving.", "--session", "two"));
  assert.deepEqual(await clone.states(), ["A-1 held w1", "B-1 handed-off"]);
  await clone.expect(0, check("w1", "A-1"));

  await clone.ok(...start("w1", "A-1", "--session", "two", "--take-over"));
  assert.match((await clone.expect(1, check("w1", "A-1", "--session", "one"))).stderr, /lost A-1 to another session/);
  await clone.ok(...note("lead", "done", "A-1", "Closed.", "--take-over"));
  await clone.expect(0, check("lead", "A-1", "--for", "merge"));
  assert.equal((await clone.expect(0, start("w2", "A-1", "--reopen"))).stderr, "");
});

test("a take-over is one step: the successor has the branch and the whole handoff, and the loser is told", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.add(contract("C-1"), contract("C-2"));
  await clone.act("w4", "claim", "C-2");
  const lines = Array.from({ length: 14 }, (_, n) => `Step ${n}: ${"x".repeat(70)}`);
  await clone.act("w1", "claim", "C-1", "--branch", "first-try");
  await clone.ok(...note("w1", "handoff", "C-1", lines.join("\n")));
  await clone.ok(...start("w3", "P-1", "--branch", "plain-try"));
  assert.match((await clone.expect(1, check("w2", "P-1"))).stdout, /--take-over/);
  assert.match((await clone.expect(1, start("w2", "P-1"))).stderr, /hint: .*--take-over/);

  const commits = world.remote.commits();
  await clone.expect(0, start("w2", "C-1,C-2,P-1", "--take-over"), at(5));
  assert.deepEqual([world.remote.commits() - commits, (await clone.states(5)).toSorted()], [1, ["C-1 held w2", "C-2 held w2", "P-1 held w2"]]);
  const brief = await clone.ok("brief", "--agent", "w2", "--package", "C-1");
  assert.ok(brief.includes(`handoff by w1, on the branch first-try: ${lines.join("\n| ")}\n`) && Buffer.byteLength(brief) <= 2000, brief);
  assert.match(await clone.ok("brief", "--agent", "w2", "--package", "P-1"), /by w3, on the branch plain-try/);

  assert.match(await clone.ok("brief", "--agent", "w3"), /Warning: w3 has lost P-1 to w2/);
  assert.match((await world.clone().expect(0, ["post", "--agent", "w3", "--kind", "progress", "Back."], at(6))).stderr, /w3 has lost P-1 to w2/);
  assert.match((await clone.expect(1, ["card", "report", "progress", "C-2", "--agent", "w4", "Back."], at(6))).stderr, /w4 has lost C-2 to w2/);
  await clone.expect(0, ["validate", "--remote"], at(6));
});

test("where signatures are required, a take-over and a task need no version", async (t) => {
  const { clone } = await signedBoard(t, native);
  withItems(clone);
  await clone.ok(...start("worker", "P-1"));
  const steps = [start("other", "P-1", "--take-over"), ["card", "add", "--id", "T-1", "--title", "Typings", "--agent", "lead"]];
  for (const step of steps) await clone.ok(...step);
  await clone.act("worker", "claim", "T-1");
  await clone.act("other", "claim", "T-1", "--take-over");
  await clone.act("other", "done", "T-1");
  assert.deepEqual(await clone.states(), ["P-1 held other", "T-1 done"]);
  await clone.ok("validate", "--remote");
});

test("a swept implementer's card is free, or in its owner's inbox", async (t) => {
  const { clone } = await team(t, native);
  await clone.add(contract("C-1"));
  await clone.task("T-1");
  await clone.act("lead", "dispatch", "C-1", "--implementer", "w1", "--branch", "c-1", "--due", "1w");
  await clone.act("w1", "claim", "T-1");
  await clone.ok("sweep", "--push", "--agent", "@w1");
  assert.deepEqual(await clone.states(), ["C-1 held w1", "T-1 ready"]);
  assert.match(await clone.ok("card", "inbox", "--agent", "lead"), /^C-1 +In Progress +release +w1 stopped/);
});

test("the sweep leaves an agent whose last note is an open blocker", async (t) => {
  const { clone } = await team(t, native);
  await clone.ok(...start("w1", "A-1"));
  await clone.ok(...note("w1", "blocker", "A-1", "@pm must rotate the token."));
  assert.equal((await clone.expect(0, ["sweep", "--push"], at(5 * HOUR))).stdout, "");
  assert.deepEqual(await clone.states(5 * HOUR), ["A-1 needs-human w1"]);
});

test("a done from 30 hours ahead closes no blocker, except in the digest", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(0, note("fast", "done", "A-1", "Finished."), at(30 * HOUR));
  const blocker = (await clone.ok(...note("w1", "blocker", "A-1", "Stuck."))).trim();
  assert.deepEqual(await world.clone().ids("blockers"), [blocker]);
  await clone.expect(1, check("w2", "A-1"));
  assert.doesNotMatch(world.remote.file("AGENT-BOARD.md").split("## Recent")[0], new RegExp(blocker));
});

test("a done follows the start of a fast clock, and a slow clock is refused on the word of two agents", async (t) => {
  const { world, clone } = await team(t, native);
  const lead = withItems(world.clone());
  await clone.expect(0, start("w1", "A-1"), at(1));
  await lead.ok(...note("lead", "done", "A-1", "Closed.", "--take-over"));
  assert.deepEqual(await lead.states(), ["A-1 done"]);
  // The lead's stamp only follows that of w1, so there is still one clock to go by.
  assert.match((await clone.expect(0, start("slow", "B-1"), at(-3 * HOUR))).stderr, /warning: a note of w1 is 3h ahead/);

  await clone.task("T-1");
  await clone.ok(...start("w2", "C-1"));
  for (const slow of [at(-3 * HOUR), at(-25 * HOUR)]) {
    for (const args of [start("slow", "D-1"), ["card", "claim", "T-1", "--agent", "slow"]]) {
      assert.equal(JSON.parse((await clone.expect(1, ["--json", ...args], slow)).stdout).error.code, "slow-clock");
    }
  }
  await clone.expect(0, note("slow", "start", "D-1", "Plain."), at(-3 * HOUR));
  assert.equal((await landed(world, "--package", "D-1")).length, 1);
});

test("a name with @ is the same name everywhere", async (t) => {
  const { clone } = await team(t, native);
  await clone.ok("card", "add", "--id", "T-1", "--title", "Typings", "--agent", "@lead");
  await clone.act("@lead", "claim", "T-1");
  const id = (await clone.ok(...start("@lead", "P-1"))).trim();
  await clone.ok(...check("@lead", "P-1"));
  assert.match(await clone.ok("card", "inbox", "--agent", "@lead"), /^T-1 /);
  assert.match(await clone.ok("brief", "--agent", "@lead"), /^Your name is lead\./);
  assert.deepEqual(await clone.ids("search", "--agent", "@lead", "--package", "P-1"), [id]);
});
