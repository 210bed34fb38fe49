// Races, lost replies and faults: an action lands once, or not at all.
import assert from "node:assert/strict";
import { test } from "node:test";

import { HUMANS, NOW, board, contract, withCards } from "./support/cards.mjs";
import { eachBackEnd, eachProgram, native } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const PATIENT = ["--timeout", "600"];
const statuses = (results) => results.map((result) => result.status).toSorted();
const blobs = (world) => world.remote.files().filter((path) => /^board\/artifacts\/\w+$/.test(path));

/** Holds the first pushes back until there are `count`, so that each was judged against the same commit. */
function raceOf(world, count) {
  const [before, gate] = [world.server.pushes.length, {}];
  const full = new Promise((open) => (gate.open = open));
  world.server.intercept = async ({ isPush }) => {
    if (world.server.pushes.length >= before + count) gate.open();
    if (isPush) await full;
  };
}

const claimAs = (folder, number) => folder.run(folder.line(`worker-${number}`, "claim", "A-1", "--branch", `b-${number}`, ...PATIENT));

async function claimAtOnce(folders) {
  const results = await Promise.all(folders.map(claimAs));
  assert.deepEqual(statuses(results), [0, ...Array(folders.length - 1).fill(1)], results.map((result) => result.stderr).join(""));
  const winner = `worker-${results.findIndex((result) => result.status === 0)}`;
  for (const loser of results.filter((result) => result.status)) assert.match(loser.stderr, new RegExp(`${winner} has it`));
  const card = await folders[0].show("A-1");
  assert.deepEqual([card.list, card.version, card.implementer, card.attempt], ["In Progress", 2, winner, 1]);
}

const putAtVersion2 = ([agent, clone]) => clone.run(clone.line(agent, "put", "A-1", agent, "-", "--if-version", "2", ...PATIENT), { input: `by ${agent}` });

test("of sixteen clones that claim one card at once, one wins", async (t) => {
  const { world } = await board(t, native, { http: true, claimed: false });
  raceOf(world, 2);
  await claimAtOnce(Array.from({ length: 16 }, () => withCards(world.clone())));
  assert.equal(world.remote.ids().length, 2);
});

test("of two plans that own one path, one lands, and none of the other", async (t) => {
  const world = await World.create(t, native, { http: true, now: NOW });
  const plans = { A: "src/billing/**", B: "**/*.test.ts" };
  raceOf(world, 2);
  const add = ([name, owns]) => {
    const clone = withCards(world.clone());
    const files = [contract(`${name}-1`), contract(`${name}-2`, `owns: ['${owns}']`)].map(clone.draft);
    return clone.run(clone.line("lead", "add", ...files, ...PATIENT));
  };
  const results = await Promise.all(Object.entries(plans).map(add));
  assert.deepEqual(statuses(results), [0, 1]);
  assert.match(results.find((result) => result.status).stderr, /2\.md:5:1: content\[card-plan\]: .* both own/);
  const winner = results[0].status === 0 ? "A" : "B";
  assert.deepEqual(world.remote.files().filter((path) => path.includes("/cards/")), [1, 2].map((n) => `board/cards/${winner}-${n}.md`));
  assert.deepEqual([world.remote.ids().length, blobs(world).length], [2, 2]);
});

test("of two puts at one version, one wins, and the other leaves nothing behind", async (t) => {
  const { world } = await board(t, native, { http: true });
  const clones = ["lead", "worker"].map((agent) => [agent, withCards(world.clone())]);
  const before = clones.map(([, clone]) => clone.fingerprint());
  raceOf(world, 2);
  const results = await Promise.all(clones.map(putAtVersion2));
  assert.deepEqual(statuses(results), [0, 1]);
  assert.equal(JSON.parse(results.find((result) => result.status).stdout).error.code, "stale-version");
  for (const [, clone] of clones) await clone.ok("sync");
  assert.deepEqual([world.remote.ids().length, blobs(world).length], [3, 2]);
  assert.deepEqual(clones.map(([, clone]) => clone.fingerprint()), before);
});

test("a claim with the remote down fails, and is not queued", async (t) => {
  const { world, clone } = await board(t, native, { http: true, claimed: false });
  await world.server.stop();
  await clone.expect(2, clone.line("worker", "claim", "A-1", "--branch", "a-1"));
  await world.server.resume();
  await clone.ok("sync");
  assert.equal((await clone.show("A-1")).list, "Backlog");
});

eachBackEnd((program) => {
  test("a lost push reply doubles no action", async (t) => {
    const { world, clone } = await board(t, program, { http: true });
    world.server.intercept = ({ isPush }) => (isPush ? "lose-reply" : undefined);
    const acted = await clone.act("worker", "report progress", "A-1", "Half way.");
    assert.deepEqual([acted.version, acted.status, world.remote.ids().length], [3, "landed", 3]);
    assert.ok(world.remote.ids().includes(acted.id));
  });

  test("when the remote then goes away the exit is 4, and the same command settles it", async (t) => {
    const { world, clone } = await board(t, program, { http: true, claimed: false });
    const [claim, pushes] = [clone.line("worker", "claim", "A-1", "--branch", "a-1"), world.server.pushes.length];
    world.server.intercept = ({ isPush }) => (isPush ? "lose-reply" : world.server.pushes.length > pushes ? "drop" : undefined);
    assert.match((await clone.expect(4, claim)).stderr, /the same command again settles/);
    world.server.intercept = () => {};
    const again = await clone.expect(0, claim, { env: { AGENT_BOARD_NOW: "2026-10-05T12:00:00Z" } });
    assert.match(again.stderr, /had been done before/);
    assert.deepEqual([JSON.parse(again.stdout).version, world.remote.ids().length], [2, 2]);
  });

  test("a clone reads the cards that another on its machine landed", async (t) => {
    const world = await World.create(t, program, { http: true, now: NOW, files: HUMANS });
    const first = withCards(world.clone());
    const second = world.clone({ beside: first });
    await first.add(contract("A-1"));
    await first.act("lead", "put", "A-1", "notes", first.draft("kept"));
    assert.deepEqual((await second.json("card", "list")).cards.map((row) => row.card), ["A-1"]);
    assert.equal(await second.ok("card", "get", "A-1", "notes"), "kept");
  });

  test("done needs a commit that is on the default branch, however long ago it was merged", async (t) => {
    const world = await World.create(t, program, { http: true, now: NOW });
    const merged = world.remote.commit({ "a.txt": "work" });
    for (const text of ["later", "later still"]) world.remote.commit({ "b.txt": text });
    const clone = withCards(world.clone());
    clone.git("switch", "--quiet", "-c", "a-1");
    const unmerged = clone.commit({ "c.txt": "more" });
    clone.push();
    clone.git("switch", "--quiet", "main");
    await clone.add(contract("A-1"), contract("A-2"));
    for (const id of ["A-1", "A-2"]) {
      await clone.act("worker", "claim", id, "--branch", "deleted-since");
      await clone.handBack(id);
      await clone.act("critic", "review approve", id, "--checked", "1,2");
    }
    for (const commit of [unmerged, "0123456789".repeat(4)]) {
      assert.equal((await clone.refused("lead", "done", "A-1", "--commit", commit, "--checked", "all")).code, "not-merged");
    }
    const fresh = world.remote.commit({ "c.txt": "squashed" });
    const env = program.env.AGENT_BOARD_GIT === "isomorphic" ? { PATH: world.home.path } : {};
    for (const [id, commit] of [["A-1", merged], ["A-2", fresh]]) {
      await clone.expect(0, clone.line("critic", "done", id, "--commit", commit, "--checked", "all"), { env });
      assert.equal((await clone.show(id)).commit, commit);
    }
  });
});

test("with the board on a branch of its own, done still goes by the default branch", async (t) => {
  const files = { "board/config.toml": "branch = 'board'\n" };
  const { world, clone } = await board(t, native, { files });
  await clone.handBack("A-1");
  await clone.act("critic", "review approve", "A-1", "--checked", "all");
  const done = (branch) => ["lead", "done", "A-1", "--commit", world.remote.git("rev-parse", branch), "--checked", "all"];
  assert.match((await clone.refused(...done("board"))).message, /is not on main/);
  assert.equal((await clone.act(...done("main"))).list, "Done");
});

test("with no remote, done goes by the local default branch", async (t) => {
  const folder = withCards((await World.create(t, native, { now: NOW })).folder());
  folder.git("init", "--quiet");
  folder.commit();
  folder.git("switch", "--quiet", "-c", "a-1");
  await folder.add(contract("A-1"));
  await folder.act("worker", "claim", "A-1");
  await folder.handBack("A-1");
  await folder.act("critic", "review approve", "A-1", "--checked", "all");
  folder.commit({ "a.txt": "work" });
  const done = ["lead", "done", "A-1", "--commit", "HEAD", "--checked", "all"];
  assert.equal((await folder.refused(...done)).code, "not-merged");
  folder.git("branch", "--force", "main");
  assert.equal((await folder.act(...done)).list, "Done");
});

test("with no remote, a plan that cannot be written whole is taken back", async (t) => {
  const folder = withCards((await World.create(t, native, { now: NOW })).folder());
  folder.write("board/entries", "in the way");
  await folder.expect(2, folder.line("lead", "add", folder.draft(contract("A-1"))));
  assert.deepEqual([folder.list("board/cards"), folder.list("board/artifacts")], [[], []]);
});

eachProgram((program) => {
  test("with no remote, a lock lets one of many claims into the checkout", async (t) => {
    const world = await World.create(t, program, { now: NOW });
    const folder = withCards(world.folder());
    folder.git("init", "--quiet");
    assert.equal((await folder.add(contract("A-1"))).status, "written");
    // Each has a state folder of its own, as agents in sandboxes do.
    await claimAtOnce(Array.from({ length: 8 }, (_, n) => withCards(Object.assign(folder.at("."), { state: `${folder.state}-${n}` }))));
    assert.deepEqual([folder.list("."), folder.list("board/entries").length], [[".git", "board"], 2]);
    await folder.ok("validate");
  });
});
