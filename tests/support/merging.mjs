// A small project with a check, and workers that merge into it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";

import { NOW } from "./cards.mjs";
import { withItems } from "./items.mjs";
import { World } from "./world.mjs";

/** Each file in `uses/` names a line that `lib.txt` must have. A pass is logged with the code that it was for. */
const CHECK = `for use in uses/*; do
  grep -qx "$(cat "$use")" lib.txt || { echo "$use: $(cat "$use") is not defined"; exit 3; }
done
git ls-tree HEAD lib.txt uses | git hash-object --stdin >> "$HOME/passed"
`;
export const LIB = "refund\n1\n2\n3\n4\n5\ncharge\n";

/** `settings` are top-level lines, and `merge` lines of that table. The board is on a branch of its own, unless told. */
export function projectFiles({ settings = "branch = 'board'", check = "sh check.sh", merge = "" } = {}) {
  const config = `push = true\n${settings}\n[merge]\ncheck = ${JSON.stringify(check)}\n${merge}\n`;
  return { "board/config.toml": config, "check.sh": CHECK, "lib.txt": LIB, "uses/first": "charge\n" };
}

/** A world with that project, and the lead's clone. `worker(id, files)` is a new clone that has claimed a new task. */
export async function project(t, program, { http = false, ...options } = {}) {
  const world = await World.create(t, program, { http, now: NOW, files: projectFiles(options) });
  const lead = withItems(world.clone());
  const worker = async (id, files, ...flags) => {
    await lead.task(id, ...flags);
    return claimed(world.clone(), id, files);
  };
  return { world, lead, worker };
}

/** Claims a card on a new branch, and commits `files` there. The folder gets `merge(exit, …flags)`, which gives JSON. */
export async function claimed(folder, id, files) {
  const agent = `w-${id}`.toLowerCase();
  withItems(folder).env = { ...folder.env, AGENT_BOARD_AGENT: agent };
  folder.git("switch", "--quiet", "-c", id.toLowerCase());
  await folder.act(agent, "claim", id);
  if (files) folder.commit(files, `Work on ${id}`);
  return Object.assign(folder, { agent, merge: (exit, ...flags) => folder.jsonWithExit(exit, "merge", ...flags) });
}

export function passes(world) {
  return world.home.has("passed") ? world.home.read("passed").trim().split("\n") : [];
}

/** What the check logs for a commit. */
export function codeOf(folder, commit) {
  const listing = `${folder.git("ls-tree", commit, "lib.txt", "uses")}\n`;
  return execFileSync("git", ["hash-object", "--stdin"], { input: listing, encoding: "utf8" }).trim();
}

export function hook(folder, name, script) {
  folder.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

/** Stands before git on the PATH. At call number FAULT_AT it kills its caller, and it loses the reply to push number LOSE_AT. */
const SHIM = `#!/bin/sh
PATH=\${PATH#*:}
# The check runs git too, and without this variable.
[ "$GIT_TERMINAL_PROMPT" = 0 ] || exec git "$@"
count() { echo >> "$COUNTS.$1"; wc -l < "$COUNTS.$1"; }
call=$(count calls)
if [ "$call" -eq "$FAULT_AT" ] && [ "$FAULT" = before ]; then kill -9 "$PPID"; exit 1; fi
if [ "$1" = push ] && [ "$(count pushes)" -eq "$LOSE_AT" ]; then
  git "$@" > /dev/null 2>&1
  echo 'fatal: the remote end hung up unexpectedly' >&2
  exit 128
fi
git "$@"
status=$?
if [ "$call" -eq "$FAULT_AT" ]; then kill -9 "$PPID"; fi
exit $status
`;

/** Gives `run(folder, { at, when, lose })`, which merges once with those faults. */
export function faulty(world) {
  world.home.write("shim/git", SHIM, { mode: 0o755 });
  let runs = 0;
  return (folder, { at = 0, when = "after", lose = 0 }) => {
    const PATH = `${join(world.home.path, "shim")}:${world.env.PATH}`;
    const COUNTS = join(world.home.path, `counts-${++runs}`);
    const done = folder.run(["merge"], { env: { PATH, COUNTS, FAULT_AT: String(at), FAULT: when, LOSE_AT: String(lose) } });
    return done.then((result) => ({ ...result, calls: fs.readFileSync(`${COUNTS}.calls`, "utf8").length }));
  };
}

function random(seed) {
  let state = seed;
  return (below) => ((state = (Math.imul(state, 1_103_515_245) + 12_345) >>> 0) >>> 8) % below;
}

/**
 * Four workers merge at once, among kills, lost replies and plain pushes. Two of them pass alone and fail together.
 * `clone()` gives a new clone, and `git(folder, …args)` runs a git command that reaches the remote.
 */
export async function assertSoundUnderFaults(world, seed, { clone, git }) {
  const lead = withItems(await clone());
  const changes = {
    [`A-${seed}`]: { [`uses/a-${seed}`]: "charge\n" },
    [`B-${seed}`]: { [`uses/b-${seed}`]: "charge\n" },
    [`CALL-${seed}`]: { [`uses/call-${seed}`]: "refund\n" },
    [`RENAME-${seed}`]: { "lib.txt": LIB.replace("refund", "repay") },
  };
  const workers = [];
  for (const [id, files] of Object.entries(changes)) {
    await lead.task(id);
    const folder = await claimed(await clone(), id, files);
    hook(folder, "pre-push", 'cut -d " " -f 2 >> .git/offered');
    workers.push({ id, files, folder });
  }
  const run = faulty(world);
  const pusher = await clone();
  const plain = [];
  let pushing = Promise.resolve();
  const pushPlainly = async (name) => {
    await git(pusher, "fetch", "--quiet");
    pusher.git("reset", "--quiet", "--hard", "origin/main");
    pusher.commit({ [name]: "charge\n" });
    await git(pusher, "push", "--quiet", "origin", "HEAD:main").then(() => plain.push(name), (error) => assert.match(error.message, /rejected|cannot lock/));
  };
  let kills = 0;
  const endings = await Promise.all(workers.map(async ({ folder }, place) => {
    const next = random(seed * 100 + place);
    for (let attempt = 0; ; attempt++) {
      if (next(2) === 0) pushing = pushing.then(() => pushPlainly(`uses/plain-${seed}-${place}-${attempt}`));
      const result = await run(folder, attempt < 4 ? { at: 1 + next(80), when: next(2) ? "before" : "after", lose: 1 + next(5) } : {});
      kills += Number(result.signal === "SIGKILL");
      if (result.status === 0 || result.status === 1) return result;
      assert.ok(attempt < 4, `with no fault, it gave ${result.status}: ${result.stderr}`);
    }
  }));
  await pushing;
  assert.ok(kills > 0);
  const told = endings.map(({ stderr }) => stderr).join("\n");
  assert.deepEqual([endings[0].status, endings[1].status, endings[2].status + endings[3].status], [0, 0, 1], told);
  assert.match(told, /refund is not defined/);

  await git(lead, "pull", "--quiet", "--no-rebase");
  for (const name of plain) assert.ok(lead.has(name), name);
  for (const [place, { id, files, folder }] of workers.entries()) {
    const offered = folder.has(".git/offered") ? folder.read(".git/offered").split("\n").filter(Boolean) : [];
    for (const commit of offered) assert.ok(passes(world).includes(codeOf(folder, commit)), `${id} pushed ${commit} unchecked`);
    const isMerged = endings[place].status === 0;
    const [[path, text]] = Object.entries(files);
    assert.equal(folder.git("show", `HEAD:${path}`), text.trim());
    assert.equal(lead.has(path) && lead.read(path) === text, isMerged);
    assert.equal(lead.git("log", "--format=%s").split("\n").filter((subject) => subject === `Work on ${id}`).length, Number(isMerged));
    const finished = await lead.entries("search", "--fetch", "--package", id, "--kind", "done");
    assert.equal(finished.length, Number(isMerged));
    if (isMerged) assert.ok(offered.includes((await lead.show(id)).commit));
  }
  execFileSync("sh", ["check.sh"], { cwd: lead.path, env: world.env });
}
