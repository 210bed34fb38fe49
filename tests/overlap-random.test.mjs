// `overlap`, against what `git merge` really does with random edits.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

import { overlaps, text, worktree } from "./support/overlap.mjs";
import { native } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const ROUNDS = Number(process.env.OVERLAP_ROUNDS ?? 60);
const NAMES = ["a.txt", "b.txt", "old/c.txt", "old/d.txt"];
const BASE = { ...Object.fromEntries(NAMES.map((name) => [name, text({}, name)])), "image.bin": "\0base" };

let seed = Number(process.env.OVERLAP_SEED ?? 14);
const below = (bound) => Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * bound);
const oneOf = (choices) => choices[below(choices.length)];

/** Replaces, removes or adds a line near the top. */
const editLine = (side, name, mark) => ({ [name]: side.read(name).split("\n").toSpliced(below(8), below(2), ...[mark, "alike"].slice(below(3))).join("\n") });
const EDITS = [
  editLine,
  editLine,
  editLine,
  (_, name) => ({ [name]: null }),
  (side, name) => ({ [name]: null, [`renamed-${below(2)}.txt`]: side.read(name) }),
  (_, __, mark) => ({ [oneOf(["new.txt", "old/new.txt", "place", "place/inner.txt"])]: oneOf(["same\n", mark]) }),
  (_, __, mark) => ({ "image.bin": `\0${mark}` }),
  () => ({ "old/c.txt": null, "old/d.txt": null, "fresh/c.txt": BASE["old/c.txt"], "fresh/d.txt": BASE["old/d.txt"] }),
];

/** Each edit is left as it is, staged or committed. */
function editAtRandom(side, mark) {
  for (let count = 1 + below(3); count > 0; count--) {
    const edit = oneOf(EDITS)(side, oneOf(NAMES.filter((name) => side.has(name))), mark);
    const isPossible = ([path, content]) => (content === null ? side.has(path) : !(path.startsWith("place") && side.has("place")));
    if (Object.entries(edit).every(isPossible)) side.edit(edit);
    [() => side.commit(), () => side.git("add", "--all")][below(4)]?.();
    if (!NAMES.some((name) => side.has(name))) return;
  }
}

const tryGit = (folder, ...args) => spawnSync("git", args, { cwd: folder.path, env: folder.world.env }).status === 0;

/** Merges, and commits whatever comes of it. It gives the paths that conflicted. */
function merge(folder, branch) {
  const isClean = tryGit(folder, "merge", "--no-edit", branch);
  const unmerged = folder.git("diff", "--name-only", "--diff-filter=U").split("\n").filter(Boolean).map((path) => path.replace(/~.*/, ""));
  if (!isClean) folder.commit();
  return [...new Set(isClean || unmerged.length > 0 ? unmerged : ["."])].toSorted();
}

test("the conflicts are those of a real merge, also with landed, squashed and rebasing sides", async (t) => {
  const main = (await World.create(t, native, { files: BASE })).clone();
  main.git("remote", "remove", "origin");
  const first = main.git("rev-parse", "HEAD");
  const [ours, theirs, idle] = ["ours", "theirs", "idle"].map((name) => worktree(main, name));
  const seen = new Set();
  for (let round = 0; round < ROUNDS; round++) {
    const kind = ["plain", "landed", "landed", "squashed", "rebasing"][round % 5];
    for (const folder of [main, ours, theirs]) folder.git("reset", "--quiet", "--hard", first);
    if (kind === "squashed") {
      editAtRandom(theirs, "theirs");
      theirs.commit();
      main.git("merge", "--quiet", "--squash", "theirs");
      main.commit();
    }
    if (kind !== "plain" && NAMES.some((name) => main.has(name))) editAtRandom(main, "landed");
    main.commit();
    idle.git("reset", "--quiet", "--hard", "main");
    for (const side of kind === "squashed" ? [ours] : [ours, theirs]) {
      if (below(3) === 0 && NAMES.some((name) => main.has(name))) side.git("reset", "--quiet", "--hard", "main");
      editAtRandom(side, side === ours ? "ours" : "theirs");
    }
    const rebasing = oneOf([ours, theirs]);
    if (kind === "rebasing") rebasing.commit();
    const isStopped = kind === "rebasing" && !tryGit(rebasing, "rebase", "main");

    const found = (await overlaps(ours)).map((line) => line.split(" "));
    const conflictsWith = (branch) => found.filter(([level, , other]) => level === "conflict" && other === branch).map(([, path]) => path);
    const message = `round ${round}, ${kind}: ${found.join("; ")}`;
    const blameless = kind === "squashed" ? ["ours", "idle", "theirs"] : ["ours", "idle"];
    assert.ok(found.every(([, , other]) => !blameless.includes(other)), message);

    if (isStopped) rebasing.git("rebase", "--abort");
    for (const side of [ours, theirs]) side.commit();
    const withMain = merge(ours, "main");
    assert.deepEqual(conflictsWith("main"), withMain, message);
    // Once a side conflicts with the default branch, what it makes of that file is not known yet.
    const unsettled = kind === "squashed" ? [] : [...withMain, ...merge(theirs, "main")];
    const isSettled = (path) => !unsettled.includes(path);
    const withTheirs = kind === "squashed" ? [] : merge(ours, "theirs");
    assert.deepEqual(conflictsWith("theirs").filter(isSettled), withTheirs.filter(isSettled), message);
    seen.add(`${kind} ${withMain.length > 0}`).add(`pair ${withTheirs.length > 0}`).add(`stopped ${isStopped}`);
  }
  // Each kind has come out both ways, except that nothing conflicts with a default branch that has not moved.
  assert.equal(seen.size, 11, [...seen].join(", "));
});
