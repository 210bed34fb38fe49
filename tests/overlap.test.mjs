// Whose work `overlap` compares, and what it blames each side for.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

import { note, start, team } from "./support/items.mjs";
import { FILES, land, overlaps, text, worktree } from "./support/overlap.mjs";
import { eachProgram, native } from "./support/programs.mjs";

test("holders' pushed branches, the default branch and declared paths count, also before an edit", async (t) => {
  const { world, clone } = await team(t, native, "", { files: FILES });
  const [other, idle] = [world.clone(), world.clone()];
  for (const [folder, branch] of [[other, "theirs"], [idle, "unheld"]]) {
    folder.git("switch", "--quiet", "-c", branch);
    folder.commit({ "a.txt": text({ 2: branch }) });
    folder.push();
  }
  await other.expect(0, start("w2", "T-2", "--link", "docs/a b.md#L3", "--link", "https://example.com/b.txt"));
  await clone.task("T-3", "--owns", "src/**");
  await idle.ok("card", "claim", "T-3", "--agent", "w3", "--branch", "unborn");
  assert.deepEqual(await overlaps(clone, "--fetch"), []);
  assert.deepEqual(await overlaps(clone, "a.txt", "b.txt", "src/new.txt", "docs/a b.md"), ["same-file a.txt theirs w2", "declared docs/a b.md theirs w2", "declared src/new.txt unborn w3"]);
  assert.deepEqual(await overlaps(clone, "src/new.txt", "--agent", "w3"), []);
  assert.deepEqual(await overlaps(clone.at("src"), "c.txt"), ["declared src/c.txt unborn w3"]);
  await clone.expect(2, ["overlap", "../elsewhere"]);

  world.remote.commit({ "b.txt": null });
  clone.edit({ "a.txt": text({ 2: "mine" }), "b.txt": text({ 2: "mine" }), "src/c.txt": "mine\n" });
  assert.deepEqual(await overlaps(clone, "--fetch"), ["conflict a.txt theirs w2", "conflict b.txt main", "declared src/c.txt unborn w3"]);
  assert.throws(() => clone.git("cat-file", "-e", other.git("rev-parse", "HEAD")));
  await other.expect(0, note("w2", "done", "T-2", "Finished."));
  assert.deepEqual(await overlaps(clone, "--fetch", "a.txt"), []);
});

test("a stacked branch does not collide with the one below it, and a rename is followed", async (t) => {
  const { clone } = await team(t, native, "", { files: FILES });
  const lower = worktree(clone, "lower");
  lower.commit({ "a.txt": text({ 5: "lower" }) });
  const upper = worktree(clone, "upper", "lower");
  upper.edit({ "a.txt": null, "moved.txt": text({ 5: "upper" }) });
  assert.deepEqual(await overlaps(upper), []);
  lower.edit({ "a.txt": text({ 5: "again" }) });
  assert.deepEqual(await overlaps(lower, "a.txt"), ["conflict moved.txt upper"]);
});

test("a conflict with what has landed is one conflict, and a fresh worktree is not blamed for it", async (t) => {
  const { clone } = await team(t, native, "", { files: FILES });
  const stale = worktree(clone, "stale");
  stale.commit({ "a.txt": text({ 3: "stale" }) });
  await land(clone, { "a.txt": text({ 3: "landed\nand longer" }) });
  const [idle, busy] = ["idle", "busy"].map((name) => worktree(clone, name, "origin/main"));
  busy.write("a.txt", text({ 3: "landed\nand longer", 20: "busy" }));
  assert.deepEqual(await overlaps(stale), ["conflict a.txt main", "same-file a.txt busy"]);
  assert.deepEqual(await overlaps(idle), []);
  assert.deepEqual(await overlaps(busy), ["same-file a.txt stale"]);

  stale.write("a.txt", text({ 3: "stale", 20: "stale" }));
  const found = (await stale.jsonWithExit(1, "overlap")).overlaps;
  assert.deepEqual(found.map(({ branch, lines }) => [branch, lines]), [["main", [[3, 3]]], ["busy", [[20, 20]]]]);
});

test("work that is merged is no side, even after a squash whose lines have changed again", async (t) => {
  const { clone } = await team(t, native, "", { files: FILES });
  const squashed = worktree(clone, "squashed");
  squashed.commit({ "a.txt": text({ 3: "first" }) });
  squashed.commit({ "a.txt": text({ 3: "second" }), "new.txt": "new\n" });
  const stacked = worktree(clone, "stacked", "squashed");
  stacked.commit({ "b.txt": text({ 1: "stacked" }) });
  await land(clone, { "a.txt": text({ 3: "second" }), "new.txt": "new\n" });
  const next = worktree(clone, "next", "origin/main");
  next.write("a.txt", text({ 3: "third" }));
  assert.deepEqual(await overlaps(next, "--all"), []);

  stacked.remove(".");
  await land(clone, { "a.txt": text({ 3: "third" }) });
  squashed.write("notes.txt", "Left over.\n");
  assert.deepEqual(await overlaps(squashed, "--all"), []);
  assert.doesNotMatch(await clone.ok("status"), /conflict/);

  // Work that goes on there needs a rebase, and others hear only of what is new in it.
  squashed.commit({ "a.txt": text({ 3: "second", 20: "later" }) });
  const fresh = worktree(clone, "fresh", "origin/main");
  fresh.write("a.txt", text({ 3: "fourth" }));
  next.remove(".");
  assert.deepEqual(await overlaps(fresh), ["same-file a.txt squashed"]);
  assert.deepEqual(await overlaps(squashed), ["conflict a.txt main", "same-file a.txt fresh"]);
});

test("what several branches have from one below them conflicts once", async (t) => {
  const { clone } = await team(t, native, "", { files: FILES });
  const [lower, mine] = ["lower", "mine"].map((name) => worktree(clone, name));
  lower.commit({ "a.txt": text({ 3: "lower" }) });
  worktree(clone, "same", "lower");
  const upper = worktree(clone, "upper", "lower");
  upper.commit({ "b.txt": text({ 1: "upper" }) });
  mine.write("a.txt", text({ 3: "mine" }));
  assert.deepEqual(await overlaps(mine), ["conflict a.txt lower"]);

  // Commits belong to the side that holds work, and a lesser overlap never stands for a conflict.
  await upper.expect(0, start("w1", "T-1"));
  assert.deepEqual(await overlaps(mine), ["conflict a.txt upper w1"]);
  await lower.expect(0, start("w2", "T-2"));
  lower.write("a.txt", text({ 20: "lower" }));
  assert.deepEqual(await overlaps(mine), ["conflict a.txt upper w1", "same-file a.txt lower w2"]);
});

test("status leaves out the branch of a card that was dropped", async (t) => {
  const { clone } = await team(t, native, "", { files: FILES });
  await clone.task("T-1");
  const dropped = worktree(clone, "dropped");
  await dropped.ok("card", "claim", "T-1", "--agent", "w1");
  dropped.commit({ "a.txt": text({ 3: "dropped" }) });
  await land(clone, { "a.txt": text({ 3: "landed" }) });
  assert.match(await clone.ok("status"), /^conflict .*: dropped must rebase$/m);
  await clone.act("lead", "drop", "T-1", "Not needed.");
  assert.doesNotMatch(await clone.ok("status"), /conflict/);
});

test("a stopped rebase or merge counts as its branch was before, and does not conflict with itself", async (t) => {
  const { clone } = await team(t, native, "", { files: FILES });
  const [stopped, idle] = ["stopped", "idle"].map((name) => worktree(clone, name));
  await stopped.expect(0, start("w1", "T-1"));
  stopped.commit({ "a.txt": text({ 3: "mine" }) });
  stopped.git("push", "--quiet", "origin", "stopped");
  await land(clone, { "a.txt": text({ 3: "landed" }), "b.txt": text({ 3: "landed" }) });
  idle.git("merge", "--quiet", "origin/main");
  for (const command of ["rebase", "merge"]) {
    assert.equal(spawnSync("git", [command, "origin/main"], { cwd: stopped.path, env: clone.world.env }).status, 1);
    assert.deepEqual(await overlaps(stopped, "--fetch"), ["conflict a.txt main"]);
    assert.deepEqual(await overlaps(idle, "--all"), ["conflict a.txt stopped main"]);
    stopped.git(command, "--abort");
  }
});

test("a new conflict is news to both agents once, and brief, status and a merge check name it", async (t) => {
  const { clone } = await team(t, native, "", { files: FILES });
  const agents = ["w1", "w2"].map((name) => [name, worktree(clone, `by-${name}`)]);
  for (const [name, folder] of agents) await folder.expect(0, start(name, `T-${name}`));
  for (const [name, folder] of agents) folder.write("a.txt", text({ 7: name }));
  for (const [name, folder] of agents) {
    assert.match((await folder.expect(0, note(name, "progress", `T-${name}`, "Editing."))).stderr, /\| merge conflict in a\.txt with by-w\d \(w\d, T-w\d\)/);
    assert.equal(await folder.ok("news", "--agent", name), "");
  }
  const [[, first]] = agents;
  assert.match(await first.ok("brief"), /Merge conflicts with this checkout:\n\| a\.txt:7 with by-w2/);
  assert.match(await clone.ok("status"), /^conflict +a\.txt:7 between by-w1 .* and by-w2/m);
  assert.match((await first.expect(0, ["check", "--agent", "w1", "--package", "T-w1", "--for", "merge"])).stderr, /has 1 merge conflict;.*a\.txt:7 with by-w2/s);
});

eachProgram((program) => {
  test("uncommitted and untracked work in worktrees is compared, and nothing of anyone's changes", async (t) => {
    const { clone } = await team(t, program, "", { files: { ...FILES, ".gitattributes": "b.txt merge=own\nsrc/c.txt filter=own\n" } });
    const [mine, theirs, gone] = ["mine", "theirs", "gone"].map((branch) => worktree(clone, branch));
    await theirs.expect(0, start("w2", "T-2"));
    mine.edit({ "a.txt": text({ 3: "mine", 4: "mine", 20: "mine" }), "b.txt": text({ 1: "mine" }), "src/c.txt": "mine\n", "new file.txt": "mine\n", "AGENT-BOARD.md": "mine\n" });
    theirs.edit({ "a.txt": text({ 4: "theirs", 20: "theirs" }), "b.txt": text({ 29: "theirs" }), "new file.txt": "theirs\n", "AGENT-BOARD.md": "theirs\n" });
    gone.commit({ "a.txt": "gone\n" });
    gone.remove(".");
    const trace = `touch ${clone.world.path}/ran`;
    for (const key of ["merge.own.driver", "filter.own.clean"]) clone.git("config", key, trace);
    clone.write(".git/hooks/post-index-change", `#!/bin/sh\n${trace}\n`, { mode: 0o755 });
    await mine.ok("tail", "--fetch");
    const state = () => [mine.fingerprint(), theirs.fingerprint(), clone.git("count-objects", "-v")];
    const before = state();

    assert.deepEqual(await overlaps(mine), ["conflict a.txt theirs w2", "conflict new file.txt theirs w2", "same-file b.txt theirs w2"]);
    const [first] = (await mine.jsonWithExit(1, "overlap", "-n", "1")).overlaps;
    assert.deepEqual([first.lines, first.packages], [[[3, 4], [20, 20]], ["T-2"]]);
    assert.match((await mine.expect(1, ["overlap", "-n", "1"])).stdout, /^conflict +a\.txt:3-4,20 with theirs \(w2, T-2\): theirs goes first.*\n… 2 more/);
    assert.deepEqual(await overlaps(clone), []);
    assert.deepEqual((await overlaps(clone, "--all")).at(0), "conflict a.txt mine theirs w2");
    assert.deepEqual(state(), before);
    assert.equal(clone.has("../ran"), false);
  });

  test("without git it says so", async (t) => {
    const { clone } = await team(t, program, "", { files: FILES });
    assert.match((await clone.expect(2, ["overlap", "--offline"], { env: { PATH: "/nonexistent" } })).stderr, /error: .*git/);
  });
});
