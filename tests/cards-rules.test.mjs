// The rules as a user meets them. The core's tests go through the whole table.
import assert from "node:assert/strict";
import { test } from "node:test";

import { NOW, board, contract, withCards } from "./support/cards.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const ASK = ["Drop the old route?", "--option", "Yes", "--option", "No", "--recommendation", "No", "--blast-radius", "Two customers"];

test("an implementer cannot approve their own work, and is told the next step", async (t) => {
  const { clone } = await board(t, native);
  await clone.handBack("A-1");
  const { code, message, hint } = await clone.refused("Worker", "review approve", "a-1", "--checked", "all");
  assert.deepEqual([code, message], ["not-allowed", "`review approve` is for anyone who has not implemented it, and not for worker"]);
  assert.match(hint, /^the next step is for anyone who has not implemented it: `agent-board card review approve A-1 --checked all`$/);
  assert.match((await clone.refused("lead", "done", "A-1", "--commit", "HEAD", "--checked", "all")).message, /not approved/);
});

test("the third changes reaches Human Review", async (t) => {
  const [{ clone }, lists] = [await board(t, native), []];
  for (const round of [1, 2, 3]) {
    await clone.handBack("A-1");
    lists.push((await clone.act("critic", "review changes", "A-1", "--reason", `verify-fail: round ${round}`)).list);
  }
  assert.deepEqual(lists, ["In Progress", "In Progress", "Human Review"]);
  assert.deepEqual((await clone.json("card", "inbox", "--agent", "pm")).cards.map((item) => item.next), ["decide"]);
});

test("spend at a cap goes on, spend over it reaches Human Review, and a human may raise it", async (t) => {
  const { clone } = await board(t, native, { keys: ["budget: {usd: 5}"] });
  const report = (usd) => clone.act("worker", "report progress", "A-1", "--spend", `usd=${usd}`, "Going on.");
  assert.match((await clone.refused("worker", "report progress", "A-1", "Going on.")).message, /needs your spend/);
  assert.deepEqual([(await report(5)).list, (await report(5.01)).list], ["In Progress", "Human Review"]);
  assert.match((await clone.refused("ops", "decide", "A-1", "Go on.")).hint, /^add --budget/);
  await clone.act("ops", "decide", "A-1", "--budget", "usd=8", "Go on.");
  assert.equal((await report(7)).list, "In Progress");
});

test("only the human asked decides, which closes the blocker, and a later configuration does not undo it", async (t) => {
  const { world, clone } = await board(t, native);
  assert.equal((await clone.refused("lead", "ask", "A-1", ...ASK, "--human", "worker")).code, "unknown-human");
  const asked = await clone.act("lead", "ask", "A-1", ...ASK, "--human", "@pm");
  assert.deepEqual(await clone.ids("blockers"), [asked.id]);
  for (const other of ["lead", "worker", "ops"]) {
    assert.match((await clone.refused(other, "decide", "A-1", "No.")).message, /is for the human asked \(pm\)/);
  }
  await clone.act("pm", "decide", "A-1", "No.");
  assert.deepEqual(await clone.ids("blockers"), []);
  world.remote.commit({ "board/config.toml": "" });
  assert.equal((await clone.show("A-1")).list, "In Progress");
  assert.match((await clone.refused("lead", "ask", "A-1", ...ASK.with(0, "Again?"))).hint, /\[identity\] humans/);
  await clone.ok("validate", "--remote", "--check-generated");
});

test("an amendment lands the contract, keeps the old one readable, and voids an approval", async (t) => {
  const { world, clone } = await board(t, native);
  await clone.handBack("A-1");
  await clone.act("critic", "review approve", "A-1", "--checked", "all");
  const amended = contract("A-1").replace("- It runs.", "- It is fast.\n- It runs.");
  await clone.act("lead", "amend", clone.draft(amended));
  assert.equal(world.remote.file("board/cards/A-1.md"), amended);
  const [now, then] = [await clone.show("A-1"), await clone.show("A-1", "--at", "4")];
  assert.deepEqual([now.decision, now.acceptance.length, then.decision, then.acceptance.length], [null, 3, "accept", 2]);
  assert.deepEqual(now.evidence.map(({ criterion, evidence }) => [criterion, evidence]), [[2, "ran"], [3, "tested"]]);
});

test("contracts as people write them give the same card", async (t) => {
  const world = await World.create(t, native, { now: NOW });
  const clean = contract("A-1", "risk: R1", "owns: [src/a/**]");
  const spellings = [
    clean,
    `\uFEFF${clean.replaceAll("\n", "\r\n")}`,
    clean.replaceAll("\n", "\r"),
    clean.replace("A-1", '"A-1"').replace("lead", "'Lead'").replace("R1", "r1").replace("card:", "Card:"),
    `\n${clean.replace("## Goal", "\n\n## GOAL\n").replace("Acceptance", "acceptance").replaceAll("\n- It", "\n\n* It")}\n\n`,
  ];
  const views = [];
  for (const text of spellings) {
    const folder = withCards(world.folder());
    await folder.add(text);
    views.push(await folder.show("A-1", "--as", "owner"));
  }
  assert.deepEqual(views[0].acceptance, ["It runs.", "It is tested."]);
  for (const view of views) assert.deepEqual(view, views[0]);
});

test("a wrong contract is refused with its file, line and cause, and takes its plan with it", async (t) => {
  const { world, clone } = await board(t, native, { claimed: false });
  const { message } = await clone.refused("lead", "add", ...[contract("A-2"), contract("A-3", "risk: high", "depends: A-1")].map(clone.draft));
  assert.match(message, /3\.md:5:7: content\[contract\]: `risk`: write R0, R1, R2 or R3\n.*3\.md:6:1: .*the nearest is `depends_on`/);
  assert.equal(world.remote.ids().length, 1);
});

test("the template can be added once it is filled in, from standard input", async (t) => {
  const folder = withCards((await World.create(t, native)).folder());
  const template = await folder.ok("card", "new", "B-2", "--agent", "me");
  assert.match((await folder.expect(1, folder.line("me", "add", "-"), { input: template })).stderr, /the title is still the template's/);
  await folder.expect(0, folder.line("me", "add", "-"), { input: template.replaceAll(/(Say|Give) .*/g, "Our own words") });
  assert.equal((await folder.show("b-2")).owner, "me");
});

test("a secret is refused in a text, a typed line and a blob, and is never printed", async (t) => {
  const { world, clone } = await board(t, native);
  clone.env.DEPLOY_TOKEN = "plum-kettle-4471-orchard";
  for (const secret of [clone.env.DEPLOY_TOKEN, `ghp_${"a1B2".repeat(9)}`]) {
    for (const words of [["report progress", "A-1", `Use ${secret}`], ["plan", "A-1", "--step", `a:owner:todo ${secret}`], ["put", "A-1", "log", clone.draft(secret)]]) {
      const { stdout, stderr } = await clone.expect(1, clone.line("worker", ...words));
      assert.equal(JSON.parse(stdout).error.code, "forbidden-pattern");
      assert.ok(!(stdout + stderr).includes(secret));
    }
  }
  assert.equal(world.remote.ids().length, 2);
});

test("card check names each changed path that the card does not own", async (t) => {
  const files = { "src/a/old.js": "a", "docs/moved.md": "a page" };
  const { world, clone } = await board(t, native, { keys: ["owns: [src/a/**]"], files });
  clone.git("switch", "--quiet", "-c", "a-1");
  clone.commit({ "src/a/café.js": "new" });
  await clone.post("worker", "progress", "A note in the checkout.");
  world.remote.commit({ "elsewhere.txt": "someone else's work" });
  clone.fetch();
  assert.equal(await clone.ok("card", "check", "A-1"), "");
  clone.git("mv", "docs/moved.md", "src/a/moved.md");
  clone.write("src/b.js", "untracked");
  assert.equal((await clone.expect(1, ["card", "check", "A-1", "--base", "origin/main"])).stdout, "docs/moved.md\nsrc/b.js\n");
  await clone.expect(2, ["card", "check", "A-1", "--base", "nowhere"]);
});

test("card list is bounded, filtered, and never older than the board", async (t) => {
  const { world, clone } = await board(t, native);
  await clone.add(...Array.from({ length: 22 }, (_, n) => contract(`B-${n}`, "parent: A-1", `depends_on: [${n ? "B-0" : ""}]`)));
  const listed = async (...flags) => (await clone.json("card", "list", ...flags)).cards.map((row) => row.card);
  assert.deepEqual((await clone.ok("card", "list")).split("\n").slice(20), ["… 3 more (narrow the search or raise -n)", ""]);
  assert.deepEqual([await listed("--ready"), await listed("--list", "In Progress")], [["B-0"], ["A-1"]]);
  assert.equal((await clone.json("card", "list", "--parent", "a-1")).total, 22);
  await clone.expect(1, ["card", "list", "--parent", "Z-9"]);
  await withCards(world.clone()).act("other", "claim", "B-0", "--branch", "b");
  assert.deepEqual(await listed("--ready", "--fetch"), []);
});

test("the example in each action's help is one that the command takes", async (t) => {
  const folder = (await World.create(t, native)).folder();
  const commandsOf = async (...words) => /Usage:.*?\n(.*?)\nOptions:/s.exec(await folder.ok(...words, "--help"))[1].match(/(?<=^ {2})\w+/gm).filter((name) => name !== "help").map((name) => [...words, name]);
  const all = [...(await commandsOf("card")), ...(await commandsOf("card", "report")), ...(await commandsOf("card", "review"))];
  assert.ok(all.length >= 29);
  folder.write("plan/EPIC-1.md", "");
  folder.write("plan/API-7.md", "");
  folder.write("routes.txt", "");
  folder.write("TODO.md", "- [x] Start\n");
  for (const words of all) {
    const [, example] = /Example:\n {2}agent-board (.*?)(?: > .*)?$/m.exec(await folder.ok(...words, "--help"));
    const args = example.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
    assert.deepEqual(args.slice(0, words.length), words);
    // There are no cards here, so an example that is well formed gets as far as looking for one.
    const { error } = await folder.jsonWithExit((json) => (json.error ? 1 : 0), ...args);
    assert.ok([undefined, "unknown-card", "unknown-commit", "contract"].includes(error?.code), `${example}: ${error?.message}`);
  }
});

eachProgram((program) => {
  test("on a terminal, card list is a board with what waits for a person first", async (t) => {
    const { clone } = await board(t, program, { keys: ["risk: R2", "budget: {usd: 5}"] });
    await clone.add(contract("LONG-2", "priority: 1"), contract("B-3", "depends_on: [A-1]"));
    await clone.act("lead", "ask", "A-1", ...ASK, "--human", "pm");
    const wrapper = ["python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"];
    const { stdout } = await clone.expect(0, ["card", "list"], { wrapper });
    assert.deepEqual(stdout.split("\r\n"), [
      "  CARD    RISK  WHO (OWNER)  TITLE",
      "Human Review (1)",
      "  A-1     R2    worker       Work on A-1  · waits for a decision from pm  · usd -/5",
      "",
      "Backlog (2)",
      "  LONG-2  -     (lead)       Work on LONG-2  · ready  · priority 1",
      "  B-3     -     (lead)       Work on B-3  · waits for A-1",
      "",
    ]);
  });
});
