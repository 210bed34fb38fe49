// What `validate`, `redact` and `archive` do on a board with cards.
import assert from "node:assert/strict";
import { test } from "node:test";

import { validateEntry } from "agent-board";
import { NOW, board, contract, handWrittenApproval, withCards } from "./support/cards.mjs";
import { native } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const problems = async (folder, ...flags) => (await folder.problems(...flags)).map(({ path, code }) => [path, code]);
const PULL_REQUEST = ["--pr-base", "origin/main"];

test("a hand-written action that breaks a rule moves nothing, fails validate, and may be deleted", async (t) => {
  const { world, clone } = await board(t, native);
  await clone.handBack("A-1");
  const forged = handWrittenApproval("worker", 4);
  world.remote.commit(filesOf(forged));
  const card = await clone.show("A-1");
  assert.deepEqual([card.version, card.decision], [3, null]);
  assert.match((await clone.expect(1, ["validate", "--remote"])).stdout, /:13:1: content\[card-action\]: this action moves nothing: .*not for worker/);
  assert.equal((await clone.act("critic", "review approve", "A-1", "--checked", "all")).version, 4);
  clone.pull();
  for (const flags of [[], [forged.path]]) assert.deepEqual(await problems(clone, ...flags), [[forged.path, "card-action"]]);
  clone.remove(forged.path);
  assert.deepEqual(await problems(clone, ...PULL_REQUEST), []);
});

test("an action counts only once it has landed, and neither post nor a pull request can land one", async (t) => {
  const { clone } = await board(t, native);
  await clone.handBack("A-1");
  clone.pull();
  const legal = handWrittenApproval("critic", 4);
  clone.commit(filesOf(legal));
  assert.equal((await clone.show("A-1")).decision, null);
  assert.deepEqual(await problems(clone, ...PULL_REQUEST), [[legal.path, "card-changed"]]);
  const posted = await clone.jsonWithExit(1, "post", "--agent", "critic", "--kind", "finding", "--push", "Fine.\ncard: A-1 #4 review-approve");
  assert.equal(posted.error.code, "reserved-line");
});

test("a pull request may bring a draft, but may not edit a contract or a blob", async (t) => {
  const { clone } = await board(t, native);
  await clone.act("worker", "put", "A-1", "log", clone.draft("kept"));
  const blob = `board/artifacts/${(await clone.show("A-1")).artifacts[0].sha256}`;
  clone.pull();
  clone.commit({ "board/cards/A-2.md": contract("A-2") });
  assert.deepEqual(await problems(clone, ...PULL_REQUEST), []);
  clone.commit({ "board/cards/A-1.md": contract("A-1", "risk: R0"), [blob]: "altered" });
  assert.deepEqual(await problems(clone, ...PULL_REQUEST), [
    [blob, "artifact"],
    [blob, "card-changed"],
    ["board/cards/A-1.md", "unamended"],
    ["board/cards/A-1.md", "card-changed"],
  ]);
});

test("a contract's problems are reported at their line, on the board or as a draft", async (t) => {
  const folder = (await World.create(t, native)).folder();
  for (const path of ["board/cards/A-1.md", "plan/A-1.md"]) {
    folder.write(path, contract("A-1"));
    await folder.ok("validate", path);
    folder.write(path, contract("A-1", "tier: gold"));
    assert.ok((await folder.expect(1, ["validate", path])).stdout.startsWith(`${path}:5:7: content[contract]: \`tier\`: write budget`));
  }
  for (const flags of [[], ["board/cards"]]) assert.deepEqual(await problems(folder, ...flags), [["board/cards/A-1.md", "contract"]]);
});

test("a board with cards is a valid 1.0 board, also where git changes line ends", async (t) => {
  const { world, clone } = await board(t, native);
  await clone.act("worker", "put", "A-1", "log", clone.draft("two\nlines\n"));
  const blocked = await clone.act("worker", "report blocked", "A-1", `The key has expired. ${"It is a long story. ".repeat(30)}`);
  const other = world.clone({ flags: ["--config", "core.autocrlf=true"] });
  assert.equal(await other.ok("validate", "--check-generated"), "");
  for (const name of other.list("board/entries")) assert.deepEqual(validateEntry(name, other.read(`board/entries/${name}`)), []);
  assert.deepEqual([await other.ids("blockers"), await other.ids("search", "expired", "--package", "A-1")], [[blocked.id], [blocked.id]]);
  await other.expect(1, ["search", "two", "lines"]);
});

test("a board without cards stays without their files", async (t) => {
  const world = await World.create(t, native, { now: NOW });
  const clone = withCards(world.clone());
  const id = await clone.post("worker", "start", "Starting.", "--push");
  assert.deepEqual(await clone.json("card", "list"), { cards: [], total: 0 });
  assert.equal((await clone.refused("worker", "claim", "A-1")).code, "unknown-card");
  assert.deepEqual(world.remote.files(), ["AGENT-BOARD.md", "README.md", `board/entries/${id}.md`]);
  assert.deepEqual(await clone.run(["validate", "--remote"]), { status: 0, signal: null, stdout: "", stderr: "" });
});

test("redacting an action takes its words, and leaves the card where it was", async (t) => {
  for (const delivery of ["--push", "--no-push"]) {
    const { clone } = await board(t, native);
    const { id } = await clone.act("worker", "report question", "A-1", "Is the plum kettle ours?");
    await clone.act("lead", "answer", "A-1", "Yes.");
    clone.pull();
    await clone.ok("redact", id, delivery);
    if (delivery === "--no-push") {
      assert.deepEqual(await problems(clone, ...PULL_REQUEST), []);
      clone.commit();
      clone.push();
    }
    const card = await clone.show("A-1");
    assert.deepEqual([card.list, card.version, card.answers[0].question], ["In Progress", 4, "[redacted]"]);
    assert.deepEqual([await problems(clone, "--remote"), await clone.ids("blockers")], [[], []]);
  }
});

test("a finished deliverable can be archived, its entries too, and stays readable", async (t) => {
  const { world, clone } = await board(t, native, { claimed: false });
  await clone.add(contract("A-2", "parent: A-1"));
  await clone.act("lead", "drop", "A-1", "Not needed.");
  assert.match((await clone.refused("lead", "archive", "A-1")).message, /A-2 is in Backlog/);
  await clone.act("lead", "drop", "A-2", "Not needed.");
  await clone.act("lead", "archive", "A-1");
  const read = async () => [await clone.show("A-2"), await clone.ok("card", "retro", "A-1"), await clone.json("card", "list", "--archived")];
  const before = await read();
  assert.deepEqual([before[2].total, (await clone.json("card", "list")).total], [2, 0]);

  clone.env.AGENT_BOARD_NOW = "2027-10-05T09:00:00Z";
  // Enough later notes that the digest links to no action.
  const later = Array.from({ length: 60 }, (_, n) => entry({ ts: "2027-10-04T09:00:00Z", suffix: `${1000 + n}` }));
  world.remote.commit(filesOf(later));
  clone.pull();
  await clone.ok("archive", "--before", "90d", "--no-push");
  assert.deepEqual(await problems(clone, ...PULL_REQUEST), []);
  clone.commit();
  clone.push();
  assert.equal(world.remote.ids().length, later.length);
  assert.deepEqual(await read(), before);
});
