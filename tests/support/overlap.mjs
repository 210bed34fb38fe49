// What the tests of `overlap` share.
import assert from "node:assert/strict";

const LINES = Array.from({ length: 30 }, (_, number) => `line ${number + 1}\n`);
/** Thirty lines that start with `name`, of which `changes` replaces some by their numbers. */
export const text = (changes = {}, name = "") => LINES.map((line, place) => (place + 1 in changes ? `${changes[place + 1]}\n` : name + line)).join("");
export const FILES = { "board/config.toml": "push = true\n", "a.txt": text(), "b.txt": text(), "src/c.txt": text() };

export function worktree(clone, branch, from = "main") {
  const folder = clone.at(`../worktree-${branch}`);
  clone.git("worktree", "add", "--quiet", "--no-track", "-b", branch, folder.path, from);
  return folder;
}

/** As in `conflict a.txt theirs w2`. */
export async function overlaps(folder, ...flags) {
  const json = await folder.jsonWithExit((found) => (found.overlaps?.some(({ level }) => level === "conflict") ? 1 : 0), "overlap", ...flags);
  assert.deepEqual([json.total, json.warnings], [json.overlaps.length, undefined]);
  return json.overlaps.map(({ level, path, branch, agent, other }) => [level, path, other?.branch, branch, agent].filter(Boolean).join(" "));
}

/** Puts a commit on the remote's default branch, and tells the clone. */
export async function land(clone, files) {
  clone.world.remote.commit(files);
  clone.fetch();
  await clone.ok("tail", "--fetch");
}
