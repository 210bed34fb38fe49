// A board that never leaves its clone: with no remote, and after `init --local`.
import assert from "node:assert/strict";
import { test } from "node:test";

import { check, note, start, team, withItems } from "./support/items.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

function worktree(clone, name) {
  clone.git("worktree", "add", "--quiet", "-b", name, `${clone.path}-${name}`);
  // A state folder of its own, as a sandbox would give it.
  return withItems(Object.assign(clone.at(`../${clone.path.split("/").pop()}-${name}`), { state: `${clone.state}-${name}` }));
}

async function alone(t, program) {
  const world = await World.create(t, program);
  const main = withItems(world.folder());
  main.git("init", "--quiet");
  main.commit({ "README.md": "A project.\n" });
  return { world, main };
}

async function winners(folders, line) {
  const results = await Promise.all(folders.map((folder, place) => folder.run(line(`agent-${place}`))));
  return results.map(({ status }) => status).toSorted();
}

test("with no remote, worktrees see each other's notes, and one outlives its worktree", async (t) => {
  const { main } = await alone(t, native);
  const early = await main.post("lead", "blocker", "Before any worktree.", "--package", "A-1");
  const [one, two] = ["one", "two"].map((name) => worktree(main, name));
  await one.expect(1, check("worker", "A-1"));
  const late = await one.post("worker", "finding", "Mended.", "--resolves", early);
  assert.deepEqual([one.list("board/entries"), two.has("board")], [[`${late}.md`], false]);
  await one.ok("validate");
  main.git("worktree", "remove", "--force", one.path);
  for (const folder of [main, two]) assert.deepEqual([await folder.ids("tail"), await folder.ids("blockers")], [[late, early], []]);
});

test("with no remote, all worktrees go by the main one's configuration", async (t) => {
  const { main } = await alone(t, native);
  const other = worktree(main, "other");
  main.write("board/config.toml", "[leaks]\ndeny = ['swordfish']\n");
  assert.match((await other.expect(1, note("second", "finding", "A-1", "The word is swordfish."))).stderr, /\[leaks\] deny/);
});

test("a redaction in one worktree wins in all, and names the one that has the text", async (t) => {
  const { main } = await alone(t, native);
  const other = worktree(main, "other");
  const id = await other.post("worker", "finding", "The word is swordfish.");
  assert.ok((await main.expect(0, ["redact", id])).stderr.includes(other.path));
  await other.expect(1, ["search", "swordfish"]);
  assert.doesNotMatch(main.read(`.git/agent-board/board/entries/${id}.md`), /swordfish/);
});

test("a repeated note that was archived is called written", async (t) => {
  const { main } = await alone(t, native);
  const line = note("worker", "finding", "A-1", "Once.");
  const id = (await main.ok(...line)).trim();
  main.edit(filesOf(Array.from({ length: 25 }, (_, number) => entry({ ts: "2998-01-01T09:00:00Z", suffix: String(1000 + number) }))));
  await main.ok("archive", "--before", "2999-01-01");
  assert.ok(!main.list("board/entries").includes(`${id}.md`));
  assert.equal((await main.json(...line)).status, "written");
});

test("notes from before there was a remote are named, and one step shares them", async (t) => {
  const { world, main } = await alone(t, native);
  const other = worktree(main, "other");
  await other.expect(0, start("first", "A-1"));
  main.git("remote", "add", "origin", world.remote.url);
  assert.match((await main.run(check("second", "A-1"))).stderr, /sync --share/);
  await main.ok("sync", "--share");
  assert.equal((await main.expect(1, check("second", "A-1"))).stderr, "");
});

test("init --local keeps a private board that git does not see", async (t) => {
  const { world, clone } = await team(t, native);
  clone.commit({ "AGENTS.md": "Our rules.\n" });
  const other = worktree(clone, "other");
  const [before, commits] = [clone.read("AGENTS.md"), world.remote.commits()];
  await clone.ok("init", "--local", "--hooks", "claude");
  for (const folder of [clone, other]) assert.match(folder.read("CLAUDE.local.md"), /## Agent board[^]*\n@AGENTS\.md\n/);
  assert.match(await other.ok("init"), /^Nothing to change/);

  await clone.task("T-1");
  assert.deepEqual(await winners([clone, other], (agent) => start(agent, "A-1")), [0, 1]);
  for (const line of [check("third", "A-2"), start("third", "A-2"), ["card", "claim", "T-1", "--agent", "fourth"]]) {
    const { stderr } = await other.expect(0, line);
    assert.match(stderr, /this board is private/);
    assert.doesNotMatch(stderr, /--share/, "an agent is not invited to publish the board");
  }
  await other.post("third", "progress", "Going on.");
  const pushed = await other.expect(2, note("third", "finding", "A-2", "Out.", "--push"));
  assert.match(pushed.stderr, /nothing is pushed/);
  assert.doesNotMatch(pushed.stderr, /--share/);
  for (const line of [["render"], ["validate"], ["run", "--agent", "fifth", "--package", "A-5", "--", "true"]]) await other.ok(...line);
  for (const folder of [clone, other]) assert.equal(folder.git("status", "--porcelain"), "");
  assert.deepEqual([clone.read("AGENTS.md"), world.remote.commits(), clone.has("AGENTS.override.md")], [before, commits, false]);

  await clone.ok("init", "--remove");
  assert.deepEqual([clone.has("CLAUDE.local.md"), other.has("CLAUDE.local.md"), other.has(".claude")], [false, false, false]);
});

test("init --local leaves a tracked personal file alone", async (t) => {
  const { main } = await alone(t, native);
  main.commit({ "CLAUDE.local.md": "Tracked.\n" });
  assert.match((await main.expect(0, ["init", "--local"])).stderr, /git tracks .*CLAUDE\.local\.md/);
  assert.equal(main.git("status", "--porcelain"), "");
});

test("sync --share lands a private board, without a start that another has made", async (t) => {
  const { world, clone } = await team(t, native);
  const elsewhere = withItems(world.clone());
  await elsewhere.expect(0, start("theirs", "A-1"));
  await clone.ok("init", "--local");
  await clone.task("T-1");
  const second = (await clone.ok(...start("mine", "A-1"))).trim();
  await clone.expect(0, start("mine", "A-2"));
  const { landed, skipped } = await clone.json("sync", "--share");
  assert.deepEqual([landed.length, skipped], [2, [{ id: second, reason: "theirs has taken A-1 since" }]]);
  for (const folder of [clone, elsewhere]) assert.deepEqual((await folder.states()).toSorted(), ["A-1 held theirs", "A-2 held mine", "T-1 ready"]);
  assert.equal((await clone.expect(0, check("mine", "A-2"))).stderr, "");
  await elsewhere.ok("validate", "--remote");
});

test("a private board that is shared as init says puts no note on the default branch, and init does not strand it later", async (t) => {
  const clone = withItems((await World.create(t, native)).clone());
  const [, remove, auto, share] = /run `agent-board (.*?)` and `agent-board (.*?)`, push that, and run `agent-board (.*?)`/.exec(await clone.ok("init", "--local"));
  await clone.task("T-1");
  for (const line of [remove, auto]) await clone.ok(...line.split(" "));
  clone.commit();
  clone.push();
  await clone.ok(...share.split(" "));
  assert.deepEqual([await withItems(clone.world.clone()).states(), clone.remote.ids()], [["T-1 ready"], []]);

  assert.match((await clone.expect(1, ["init", "--branch", "other"])).stderr, /its notes and cards would stay there/);
  assert.equal(clone.git("status", "--porcelain"), "");
});

eachProgram((program) => {
  test("with no remote, a start or a claim has one winner among the worktrees", async (t) => {
    const { main } = await alone(t, program);
    await main.task("T-1");
    const all = [main, ...["one", "two", "three"].map((name) => worktree(main, name))];
    assert.deepEqual(await winners(all, (agent) => start(agent, "A-1")), [0, 1, 1, 1]);
    assert.deepEqual(await winners(all.slice(1), (agent) => ["card", "claim", "T-1", "--agent", agent]), [0, 1, 1]);
    for (const folder of all) {
      assert.deepEqual(await folder.states(), await main.states());
      await folder.ok("validate");
    }
  });
});
