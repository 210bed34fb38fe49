// `overlap` among 12 worktrees and `status` among 50, beside `clash status` and a `git status` in each.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

import { native } from "../tests/support/programs.mjs";
import { inWorld } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

const peer = join(process.env.AGENT_BOARD_TOOLS, "clash");
if (!existsSync(join(peer, "bin/clash"))) execFileSync("cargo", ["install", "clash-sh", "--version", "^0.2", "--locked", "--root", peer], { stdio: "inherit" });
const text = (changed, by) => Array.from({ length: 40 }, (_, line) => (line === changed ? `${by}\n` : `line ${line}\n`)).join("");
const name = (number) => `src/${number % 100}/${number}.txt`;

const forget = ["sh", "-c", 'rm -rf "$AGENT_BOARD_HOME"/caches/*/trials "$AGENT_BOARD_HOME"/caches/*/conflicts'];
const fetch = [...native.command, "tail"];
const statusInEach = (folders) => ["sh", "-c", 'for tree; do git -C "$tree" status; done', "sh", ...folders.map(({ path }) => path)];
const filesOf = (count) => ({ ...Object.fromEntries(Array.from({ length: count }, (_, number) => [name(number), text(0, number)])), "board/config.toml": "push = true\n" });

/** Gives worktrees that `work` has changed, and whose indexes are up to date. */
async function worktrees(clone, count, work) {
  const trees = Array.from({ length: count }, (_, number) => {
    const tree = clone.at(`../tree-${number}`);
    clone.git("worktree", "add", "--quiet", "-b", `work-${number}`, tree.path);
    work(tree, number);
    return tree;
  });
  await new Promise((resolve) => setTimeout(resolve, 2500));
  for (const tree of [clone, ...trees]) tree.git("status");
  return trees;
}

heading("Overlap, 12 worktrees");
for (const count of [200, 20_000]) {
  await inWorld(native, { files: filesOf(count) }, async (world) => {
    const clone = world.clone();
    // Each has a commit and an uncommitted edit. Every third one shares a file with the first.
    const trees = await worktrees(clone, 12, (tree, number) => {
      tree.commit({ [name(number % 3 === 0 ? 0 : number)]: text(number % 2 === 0 ? 10 : 30, number) });
      tree.write(name(100 + number), text(5, "uncommitted"));
    });
    const [first] = trees;
    const overlap = [...native.command, "overlap"];
    const exits = [0, 1];
    const results = await measure(7, {
      cold: timed(first, overlap, { before: [fetch, forget], exits }),
      repeat: timed(first, overlap, { before: [overlap], exits }),
      clash: timed(first, [join(peer, "bin/clash"), "status"], { exits: [0, 1, 2] }),
      status: timed(first, statusInEach([clone, ...trees])),
    });
    report(`${count} files, the first time`, results.cold, "`clash status`", results.clash, 1);
    report(`${count} files, again`, results.repeat, "`git status` in each", results.status, 1.5);
  });
}

const lock = (changed, by) => Array.from({ length: 3000 }, (_, line) => (line === changed ? `${by}\n` : `package ${line}\n`)).join("");
heading("A first `status`, 50 worktrees that edit one lock file");
for (const [label, conflicts, work] of [
  ["the same line, committed", 1, (tree, number) => tree.commit({ "the.lock": lock(5, number) })],
  ["the same line, uncommitted", 1, (tree, number) => tree.write("the.lock", lock(5, number))],
  ["each its own line, committed", 0, (tree, number) => tree.commit({ "the.lock": lock(number * 50, number) })],
]) {
  await inWorld(native, { files: { ...filesOf(200), "the.lock": lock() } }, async (world) => {
    const clone = world.clone();
    const trees = await worktrees(clone, 50, work);
    const { stdout, stderr } = await clone.expect(0, ["status"]);
    assert.deepEqual([stdout.split("the.lock").length - 1, stderr], [conflicts, ""]);
    const results = await measure(7, {
      ours: timed(clone, [...native.command, "status"], { before: [fetch, forget] }),
      git: timed(clone, statusInEach([clone, ...trees])),
    });
    report(label, results.ours, "`git status` in each", results.git, 2);
  });
}

heading("Another worktree has 30,000 untracked files");
await inWorld(native, { files: filesOf(200) }, async (world) => {
  const clone = world.clone();
  const trees = await worktrees(clone, 2, (tree, number) => {
    tree.write(name(0), text(5, number));
    for (let file = 0; file < number * 30_000; file++) tree.write(`out/${file % 100}/${file}.js`, `${file}\n`);
  });
  const results = await measure(7, {
    ours: timed(trees[0], [...native.command, "overlap"], { before: [fetch, forget], exits: [0, 1] }),
    git: timed(trees[1], ["git", "status", "--untracked-files=all"]),
  });
  report("a first `overlap`", results.ours, "`git status -uall` there", results.git, Infinity);
});
