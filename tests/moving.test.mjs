// A board that gets a branch of its own, by `sync --move` or by a pull request, is one board before, during and after.
import assert from "node:assert/strict";
import { test } from "node:test";

import { NOW } from "./support/agents.mjs";
import { check, note, start, team, withItems } from "./support/items.mjs";
import { eachBackEnd, native } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

/** A remote with no configuration, an author whose checkout proposes one, and a teammate. */
async function proposal(t, program, ...flags) {
  const world = await World.create(t, program, { now: NOW, http: true });
  const [author, teammate] = [withItems(world.clone()), withItems(world.clone())];
  await author.ok("init", ...flags);
  const merge = () => world.remote.commit({ "board/config.toml": author.read("board/config.toml") });
  return { world, author, teammate, merge };
}

/** Each clone sees these holds, and a rival wins none of them. */
async function allAgree(clones, states) {
  for (const clone of clones) {
    assert.deepEqual((await withItems(clone).states()).toSorted(), states);
    for (const item of states.map((state) => state.split(" ")[0])) await clone.expect(1, check("rival", item));
  }
  for (const item of states.map((state) => state.split(" ")[0])) await clones[0].expect(1, start("rival", item));
}

eachBackEnd((program) => {
  for (const [flags, branch] of [[["--auto"], "agent-board"], [["--branch", "team/notes"], "team/notes"]]) {
    test(`init ${flags.join(" ")} goes in by pull request, and its author posts first`, async (t) => {
      const { world, author, teammate, merge } = await proposal(t, program, ...flags);
      await teammate.ok("status");
      await author.expect(0, start("author", "A-1"));
      await teammate.expect(0, start("teammate", "B-1"));
      await teammate.post("teammate", "blocker", "Stuck.", "--package", "B-1", "--push");
      const states = ["A-1 held author", "B-1 blocked teammate"];
      await allAgree([author, teammate], states);
      assert.deepEqual([world.remote.ids(), world.remote.ids(branch).length], [[], 3]);
      merge();
      await allAgree([teammate, world.clone()], states);
    });
  }
});

test("where a teammate posts first, the board stays on the default branch until the merge", async (t) => {
  const { world, author, teammate, merge } = await proposal(t, native, "--auto");
  await teammate.expect(0, start("teammate", "B-1"));
  await author.expect(0, start("author", "A-1"));
  const states = ["A-1 held author", "B-1 held teammate"];
  await allAgree([teammate, author], states);
  merge();
  await allAgree([world.clone(), teammate, author], states);
  assert.deepEqual(world.remote.ids("agent-board"), world.remote.ids());
});

test("a signpost adds nothing to a board that is configured and has notes", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(0, start("first", "A-1"));
  world.remote.commit(filesOf(entry({ ts: NOW, agent: "stranger", kind: "start", packages: ["B-1"] })), { branch: "side" });
  for (const name of ["branch-side", "chosen"]) world.remote.git("update-ref", `refs/agent-board/signpost/${name}`, "side");
  await allAgree([clone, world.clone()], ["A-1 held first"]);
});

test("of two authors who propose different branches at once, the first to push wins", async (t) => {
  const { world, author, teammate } = await proposal(t, native, "--branch", "later-name");
  await teammate.ok("init", "--branch", "earlier-name");
  world.server.intercept = async ({ isPush }) => {
    if (!isPush) return;
    world.server.intercept = () => {};
    await author.expect(0, start("author", "A-1"));
  };
  await teammate.expect(1, start("teammate", "A-1"));
  await allAgree([author, teammate, world.clone()], ["A-1 held author"]);
});

test("sync joins a board that an earlier release has split between the two branches", async (t) => {
  const { world, author, teammate } = await proposal(t, native, "--auto");
  const started = (agent, item) => filesOf(entry({ ts: NOW, agent, kind: "start", packages: [item] }));
  world.remote.commit(started("author", "A-1"), { branch: "agent-board" });
  world.remote.commit(started("teammate", "B-1"));
  author.fetch();
  await author.ok("sync");
  await allAgree([teammate, author, world.clone()], ["A-1 held author", "B-1 held teammate"]);
});

test("init's line for publishing works on an empty remote", async (t) => {
  const world = await World.create(t, native, { files: null });
  const clone = world.clone();
  const [, line] = /default branch: (git add .*)/.exec(await clone.ok("init", "--auto"));
  clone.git("-c", `alias.publish=!${line}`, "publish");
  assert.ok(world.remote.files().includes("board/config.toml"));
});

test("a second init keeps the board where the first has put it", async (t) => {
  const { author, teammate } = await proposal(t, native, "--branch", "notes");
  await author.expect(0, start("author", "A-1"));
  await teammate.ok("init", "--auto");
  assert.match(teammate.read("board/config.toml"), /^branch = "notes"/m);
});

for (const merged of ['branch = "renamed"', "version = 3"]) {
  test(`the notes follow where the review changes the configuration to ${merged}`, async (t) => {
    const { world, author, teammate } = await proposal(t, native, "--auto");
    await author.expect(0, start("author", "A-1"));
    world.remote.commit({ "board/config.toml": `${merged}\n` });
    await allAgree([world.clone(), teammate], ["A-1 held author"]);
    await teammate.expect(0, start("teammate", "B-1"));
    await author.expect(1, start("author", "B-1"));
  });
}

for (const [rule, impose] of [["refuses", (remote) => remote.hook("pre-receive", "! grep refs/agent-board")], ["hides", (remote) => remote.git("config", "uploadpack.hideRefs", "refs/agent-board")]]) {
  test(`a host that ${rule} the signpost gets no board that only its author would find`, async (t) => {
    const { world, author, merge } = await proposal(t, native, "--auto");
    impose(world.remote);
    assert.match((await author.expect(3, note("author", "finding", "A-1", "Hello."))).stderr, /bring board\/config.toml to origin's default branch/);
    await author.expect(2, start("author", "A-1"));
    assert.deepEqual(world.remote.files("agent-board"), []);
    merge();
    await author.ok("sync");
    assert.equal(world.remote.ids("agent-board").length, 1);
  });
}

test("notes and cards on the default branch count beside the board's own, and the next landing copies them", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("T-1");
  await clone.ok("card", "claim", "T-1", "--agent", "first");
  const onBranch = entry({ ts: NOW, agent: "second", kind: "start", packages: ["A-1"] });
  world.remote.commit(filesOf(onBranch), { branch: "notes" });
  world.remote.commit({ "board/config.toml": 'push = true\nbranch = "notes"\n' });
  const fresh = withItems(world.clone({ flags: ["--no-checkout"] }));
  assert.deepEqual((await fresh.states()).toSorted(), ["A-1 held second", "T-1 held first"]);
  assert.equal((await fresh.show("T-1")).implementer, "first");
  assert.equal(world.remote.ids("notes").length, 1);
  await fresh.expect(1, ["card", "claim", "T-1", "--agent", "rival"]);
  assert.equal(world.remote.ids("notes").length, 3);
  await fresh.ok("validate", "--remote");
});

test("a signed note on the default branch keeps its verdict while it waits to be copied", async (t) => {
  const { world, clone } = await team(t, native);
  const settings = "push = true\n[identity]\nrequire = true\n";
  world.remote.commit({ "board/signers": await clone.ok("key", "new", "--agent", "first"), "board/config.toml": settings });
  await clone.expect(0, start("first", "A-1"));
  const forged = entry({ ts: NOW, agent: "first", kind: "start", packages: ["B-1"] });
  world.remote.commit({ ...filesOf(forged), "board/config.toml": `branch = "notes"\n${settings}` });
  const fresh = world.clone({ flags: ["--no-checkout"] });
  await fresh.expect(1, check("rival", "A-1"));
  await fresh.expect(0, check("rival", "B-1"));
});

test("sync --move takes notes, holds, cards and the queue to a board branch in one step", async (t) => {
  const { world, clone } = await team(t, native);
  const old = world.clone();
  await clone.task("T-1");
  await clone.expect(0, start("first", "A-1"));
  assert.match((await clone.run(["doctor"])).stdout, /pushes rejected.*sync --move/);
  const queued = (await clone.expect(3, note("first", "finding", "A-1", "Waiting.", "--timeout", "0"))).stdout.trim();
  await clone.ok("sync", "--move");
  assert.deepEqual([world.remote.ids("agent-board").includes(queued), clone.queued()], [true, []]);
  const commits = world.remote.commits();
  await old.expect(1, start("second", "A-1"));
  await old.ok("card", "claim", "T-1", "--agent", "second");
  await old.ok("validate", "--remote");
  await clone.ok("sync", "--move");
  assert.deepEqual([world.remote.commits(), world.remote.ids("agent-board").length], [commits, 4]);
  assert.ok(!world.remote.files("agent-board").includes("README.md"));
});

test("a sync --move that is refused changes nothing, and one whose reply is lost still moves", async (t) => {
  const { world, clone } = await team(t, native, "", { http: true });
  await clone.expect(0, start("first", "A-1"));
  world.remote.git("branch", "taken/name", "main");
  const before = world.remote.git("for-each-ref");
  assert.match((await clone.expect(2, ["sync", "--move", "taken"])).stderr, /clashes/);
  world.remote.hook("pre-receive", "! grep refs/heads/main");
  assert.match((await clone.expect(2, ["sync", "--move"])).stderr, /init --branch agent-board/);
  assert.equal(world.remote.git("for-each-ref"), before);

  world.remote.remove("hooks/pre-receive");
  world.server.intercept = ({ body }) => (body.includes("refs/heads/main\0") ? "lose-reply" : undefined);
  await clone.ok("sync", "--move");
  assert.deepEqual([world.remote.ids("agent-board").length, world.remote.files("agent-board").includes("board/config.toml")], [1, false]);
});

test("a sync --move that another clone has beaten to another branch is refused", async (t) => {
  const { world, clone } = await team(t, native, "", { http: true });
  world.server.intercept = ({ isPush }) => void (isPush && world.server.pushes.length === 1 && world.remote.commit({ "board/config.toml": 'branch = "theirs"\n' }));
  assert.match((await clone.expect(1, ["sync", "--move", "mine"])).stderr, /has a branch or a repository of its own already/);
});

test("the note or the claim that creates a branch which was named by hand brings the earlier holds along", async (t) => {
  for (const [exit, first] of [[0, note("worker", "finding", "B-1", "Hello.")], [1, start("second", "A-1")]]) {
    const { world, clone } = await team(t, native);
    const held = (await clone.expect(0, start("first", "A-1"))).stdout.trim();
    world.remote.commit({ "board/config.toml": 'push = true\nbranch = "notes"\n' });
    assert.equal((await world.clone().expect(1, check("second", "A-1"))).stderr, "");
    await clone.expect(exit, first);
    assert.ok(world.remote.ids("notes").includes(held));
  }
});

test("a board in another repository that only this checkout names says so", async (t) => {
  const world = await World.create(t, native);
  const clone = world.clone();
  clone.write("board/config.toml", `remote = "${world.bare("board.git").url}"\n`);
  assert.match((await clone.expect(0, start("first", "A-1"))).stderr, /other clones use it only once that file is on origin's default branch/);
});
