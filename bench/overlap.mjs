// `overlap` among 12 worktrees, beside `clash status` and a `git status` in each.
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

heading("Overlap, 12 worktrees");
for (const count of [200, 20_000]) {
  const files = Object.fromEntries(Array.from({ length: count }, (_, number) => [name(number), text(0, number)]));
  await inWorld(native, { files: { ...files, "board/config.toml": "push = true\n" } }, async (world) => {
    const clone = world.clone();
    // Each has a commit and an uncommitted edit. Every third one shares a file with the first.
    const trees = Array.from({ length: 12 }, (_, number) => {
      const tree = clone.at(`../tree-${number}`);
      clone.git("worktree", "add", "--quiet", "-b", `work-${number}`, tree.path);
      tree.commit({ [name(number % 3 === 0 ? 0 : number)]: text(number % 2 === 0 ? 10 : 30, number) });
      tree.write(name(100 + number), text(5, "uncommitted"));
      return tree;
    });
    await new Promise((resolve) => setTimeout(resolve, 2500));
    for (const tree of [clone, ...trees]) tree.git("status");
    const [first] = trees;
    const overlap = [...native.command, "overlap"];
    const exits = [0, 1];
    const fetch = [...native.command, "tail"];
    const results = await measure(7, {
      cold: timed(first, overlap, { before: [fetch, ["sh", "-c", 'rm -rf "$AGENT_BOARD_HOME"/caches/*/trials']], exits }),
      repeat: timed(first, overlap, { before: [overlap], exits }),
      clash: timed(first, [join(peer, "bin/clash"), "status"], { exits: [0, 1, 2] }),
      status: timed(first, ["sh", "-c", 'for tree; do git -C "$tree" status; done', "sh", ...[clone, ...trees].map(({ path }) => path)]),
    });
    report(`${count} files, the first time`, results.cold, "`clash status`", results.clash, 1);
    report(`${count} files, again`, results.repeat, "`git status` in each", results.status, 1.5);
  });
}
