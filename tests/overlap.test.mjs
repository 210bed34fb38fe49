// `overlap`, against what `git merge` really does.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

import { note, start, team } from "./support/items.mjs";
import { eachProgram, native } from "./support/programs.mjs";

const LINES = Array.from({ length: 30 }, (_, number) => `line ${number + 1}\n`);
const text = (changes = {}, name = "") => LINES.map((line, place) => (place + 1 in changes ? `${changes[place + 1]}\n` : name + line)).join("");
const FILES = { "board/config.toml": "push = true\n", "a.txt": text(), "b.txt": text(), "src/c.txt": text() };

function worktree(clone, branch, from = "main") {
  const folder = clone.at(`../worktree-${branch}`);
  clone.git("worktree", "add", "--quiet", "-b", branch, folder.path, from);
  return folder;
}

/** As in `conflict a.txt theirs w2`. */
async function overlaps(folder, ...flags) {
  const json = await folder.jsonWithExit((found) => (found.overlaps?.some(({ level }) => level === "conflict") ? 1 : 0), "overlap", ...flags);
  assert.deepEqual([json.total, json.warnings], [json.overlaps.length, undefined]);
  return json.overlaps.map(({ level, path, branch, agent, other }) => [level, path, other?.branch, branch, agent].filter(Boolean).join(" "));
}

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
    const { clone } = await team(t, program, "", { files: { ...FILES, ".gitattributes": "*.txt merge=own filter=own\n" } });
    const [mine, theirs, gone] = ["mine", "theirs", "gone"].map((branch) => worktree(clone, branch));
    await theirs.expect(0, start("w2", "T-2"));
    mine.edit({ "a.txt": text({ 3: "mine", 4: "mine", 20: "mine" }), "b.txt": text({ 1: "mine" }), "new file.txt": "mine\n", "AGENT-BOARD.md": "mine\n" });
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
    assert.match((await mine.expect(1, ["overlap", "-n", "1"])).stdout, /^conflict +a\.txt:3-4,20 with theirs \(w2, T-2\)\n… 2 more/);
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

test("for random edits, the conflicts are those of a real merge", async (t) => {
  let seed = 14;
  const below = (bound) => Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * bound);
  const names = ["a.txt", "b.txt", "old/c.txt", "old/d.txt"];
  const base = Object.fromEntries(names.map((name) => [name, text({}, name)]));
  const { clone } = await team(t, native, "", { files: { ...base, "image.bin": "\0base" } });
  const sides = [worktree(clone, "ours"), worktree(clone, "theirs")];
  const EDITS = [
    (name, mark) => ({ [name]: text({ [1 + below(8)]: mark }, name) }),
    (name, mark) => ({ [name]: text({ [1 + below(8)]: mark }, name) }),
    (name) => ({ [name]: null }),
    (name) => ({ [name]: null, [`renamed-${below(2)}.txt`]: base[name] }),
    (_, mark) => ({ [["new.txt", "old/new.txt", "place", "place/inner.txt"][below(4)]]: below(2) ? "same\n" : mark }),
    (_, mark) => ({ "image.bin": `\0${mark}` }),
    () => ({ "old/c.txt": null, "old/d.txt": null, "fresh/c.txt": base["old/c.txt"], "fresh/d.txt": base["old/d.txt"] }),
  ];
  const outcomes = new Set();
  for (let round = 0; round < 40; round++) {
    for (const [place, side] of sides.entries()) {
      side.git("reset", "--quiet", "--hard", "main");
      for (let count = 1 + below(3); count > 0; count--) {
        const edit = EDITS[below(EDITS.length)](names[below(names.length)], `side ${place}`);
        const isPossible = ([path, content]) => (content === null ? side.has(path) : !(path.startsWith("place") && side.has("place")));
        if (Object.entries(edit).every(isPossible)) side.edit(edit);
        [() => side.commit(), () => side.git("add", "--all")][below(4)]?.();
      }
    }
    const found = (await overlaps(sides[0])).filter((line) => line.startsWith("conflict")).map((line) => line.split(" ")[1]);
    for (const side of sides) side.commit();
    const merged = spawnSync("git", ["merge", "--no-edit", "theirs"], { cwd: sides[0].path, env: clone.world.env });
    const unmerged = sides[0].git("diff", "--name-only", "--diff-filter=U").split("\n").filter(Boolean).map((path) => path.replace(/~.*/, ""));
    assert.deepEqual(found, [...new Set(unmerged)].toSorted(), `round ${round}`);
    assert.equal(found.length > 0, merged.status !== 0, `round ${round}`);
    outcomes.add(merged.status);
  }
  assert.equal(outcomes.size, 2);
});
