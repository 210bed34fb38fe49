// Merges that race, wait, and are cut off.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assertSoundUnderFaults, claimed, faulty, hook, passes, project } from "./support/merging.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";

const change = (id) => ({ [`uses/${id}`]: "refund\n" });
const line = (world) => world.remote.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/agent-board/merging").split("\n").filter(Boolean);
/** The check of a clone that has `.git/slow` goes on until that file is removed. */
const SLOW = 'echo $$ > .git/checking; while [ -e .git/slow ]; do sleep 0.05; done; sh check.sh';

async function startSlowly(folder) {
  folder.write(".git/slow", "");
  const running = folder.start(["merge"]);
  await until(() => folder.has(".git/checking") && folder.read(".git/checking").endsWith("\n"));
  return running;
}

function isRunning(id) {
  try {
    return process.kill(id, 0) && !/\) Z /.test(readFileSync(`/proc/${id}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("merges go in the order of asking, with one check each, behind a check that outlasts a dead merge's turn", async (t) => {
  const { world, worker } = await project(t, native, { check: SLOW });
  const ids = ["T-1", "T-2", "T-3", "T-4"];
  const folders = [];
  for (const id of ids) folders.push(await worker(id, change(id)));
  const running = [await startSlowly(folders[0])];
  for (const folder of folders.slice(1)) {
    running.push(folder.start(["merge"]));
    await until(() => line(world).length === running.length);
  }
  // Three renewals take longer than the silence that frees a turn.
  const marks = new Set();
  await until(() => marks.add(world.remote.git("rev-parse", "refs/agent-board/merging/current")).size > 3);
  folders[0].remove(".git/slow");
  for (const { done } of running) assert.equal((await done).status, 0);
  assert.deepEqual(world.remote.git("log", "--reverse", "-4", "--format=%s", "main").split("\n"), ids.map((id) => `Work on ${id}`));
  assert.deepEqual([passes(world).length, line(world)], [4, []]);
});

test("a worktree that moves on while its merge waits is not merged", async (t) => {
  const { world, lead, worker } = await project(t, native, { check: SLOW });
  const [first, second] = [await worker("T-1", change("T-1")), await worker("T-2", change("T-2"))];
  const running = await startSlowly(first);
  const waiting = second.start(["merge"]);
  await until(() => line(world).length === 2);
  second.git("switch", "--quiet", "-c", "next", "origin/main");
  first.remove(".git/slow");
  assert.match((await waiting.done).stderr, /has gone to another commit or branch/);
  await running.done;
  assert.deepEqual(await lead.states(), ["T-2 held w-t-2", "T-1 done"]);
});

test("the turn of a merge that was killed on another machine frees itself", async (t) => {
  const { world, worker } = await project(t, native, { check: SLOW });
  const [dead, next] = [await worker("T-1", change("T-1")), await worker("T-2", change("T-2"))];
  const running = await startSlowly(dead);
  running.kill("SIGKILL");
  await running.done;
  assert.deepEqual(line(world), ["current"]);
  await next.merge(0);
  assert.deepEqual(line(world), []);
});

eachProgram((program) => {
  for (const signal of ["SIGINT", "SIGKILL"]) {
    test(`${signal} ends the check too, and the same command then merges`, async (t) => {
      const { world, lead, worker } = await project(t, program, { check: SLOW });
      const own = await worker("T-1", change("T-1"));
      const running = await startSlowly(own);
      running.kill(signal);
      assert.equal((await running.done).signal, signal);
      await until(() => !isRunning(Number(own.read(".git/checking"))));
      assert.deepEqual(line(world), signal === "SIGKILL" ? ["current"] : []);
      own.remove(".git/slow");
      await own.merge(0);
      assert.deepEqual(await lead.states(), ["T-1 done"]);
    });
  }
});

for (const [host, rule] of [["takes no refs of ours", " refs/agent-board/merging/"], ["deletes none", " 0\\{40\\} refs/agent-board/merging/"]]) {
  test(`where the host ${host}, merges race and all land checked`, async (t) => {
    const { world, lead, worker } = await project(t, native);
    world.remote.hook("pre-receive", `! grep -q '${rule}'`);
    const folders = [];
    for (const id of ["T-1", "T-2", "T-3"]) folders.push(await worker(id, change(id)));
    await Promise.all(folders.map((folder) => folder.merge(0)));
    assert.deepEqual((await lead.states()).toSorted(), ["T-1 done", "T-2 done", "T-3 done"]);
    assert.equal(world.remote.files().filter((path) => path.startsWith("uses/T-")).length, 3);
  });
}

test("on a default branch whose board's writers never pause, a slow push lands with one check", async (t) => {
  const { world, worker } = await project(t, native, { settings: "" });
  const own = await worker("T-1", change("T-1"));
  hook(own, "pre-push", "sleep 1");
  const merged = new AbortController();
  const write = async (folder, name) => {
    for (let count = 0; !merged.signal.aborted; count++) await folder.post(name, "finding", `Note ${count}.`);
  };
  const writers = ["a", "b"].map((name) => write(world.clone(), name));
  const { checks } = await own.merge(0).finally(() => merged.abort());
  await Promise.all(writers);
  assert.equal(checks, 1);
});

test("killed after any of its git commands, the same command settles it", async (t) => {
  const { world, lead } = await project(t, native);
  const run = faulty(world);
  const own = world.clone();
  const begin = async (id) => {
    await lead.task(id);
    await claimed(own, id, change(id));
    world.remote.commit({ "later.txt": id });
  };
  await begin("T-0");
  const { calls } = await run(own, {});
  // The first half only reads, so every fourth call there is enough.
  for (let at = 1; at <= calls; at += at < calls / 2 ? 4 : 1) {
    await begin(`T-${at}`);
    await run(own, { at });
    assert.equal((await own.merge(0)).package, `T-${at}`);
    assert.equal(world.remote.git("log", "-2", "--format=%s", "main"), `Work on T-${at}\nChange`);
    assert.equal((await own.entries("search", "--package", `T-${at}`, "--kind", "done")).length, 1);
  }
});

for (const [seed, settings] of [[1, "branch = 'board'"], [2, ""]]) {
  test(`among kills, lost replies and plain pushes, only checked work lands, once (seed ${seed})`, async (t) => {
    const { world } = await project(t, native, { settings });
    await assertSoundUnderFaults(world, seed, { clone: () => world.clone(), git: async (folder, ...args) => folder.git(...args) });
  });
}
