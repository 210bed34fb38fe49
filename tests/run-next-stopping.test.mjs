// `run --next`: what ends an agent or the loop, and what is kept then.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { landed } from "./support/agents.mjs";
import { contract } from "./support/cards.mjs";
import { HUMAN, assertEnded, backlog, branchesOf, eventsOf } from "./support/loop.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";

const HANGS_ONCE = 'if [ $RUN = 1 ]; then echo draft > "draft-$TASK"; hang; fi; test -e "draft-$TASK" && work';
const drafts = (remote, branch) => remote.files(branch).filter((path) => path.startsWith("draft"));

eachProgram((program) => {
  test("Ctrl-C ends the agents, keeps their work and hands the tasks back, so another machine goes on", async (t) => {
    const { world, clone, machine, sleepers } = await backlog(t, program, { A: HANGS_ONCE, B: `trap '' TERM; ${HANGS_ONCE}` });
    const running = clone.startLoop("--merge", "--jobs", "2");
    const ids = await sleepers(2);
    running.kill("SIGINT");
    const result = await running.done;
    assert.deepEqual([result.signal ?? result.status, eventsOf(result).of("A"), result.stderr], ["SIGINT", "claimed started handed-back", ""]);
    await assertEnded(ids);
    assert.deepEqual([await clone.states(), clone.worktrees(), drafts(world.remote, "run-a")], [["A ready", "B ready"], 0, ["draft-A"]]);
    await machine().loop(0, "--merge");
    await clone.loop(0);
    assert.deepEqual([drafts(world.remote), branchesOf(world.remote), branchesOf(clone)], [["draft-A", "draft-B"], [], []]);
  });

  test("after SIGKILL no agent lives on, and the next run picks up, with fewer jobs and another name", async (t) => {
    const { world, clone, sleepers } = await backlog(t, program, { A: HANGS_ONCE, B: HANGS_ONCE });
    const running = clone.startLoop("--merge", "--jobs", "2");
    const ids = await sleepers(2);
    running.kill("SIGKILL");
    await running.done;
    await assertEnded(ids);
    const events = await clone.loop(0, "--merge", "--agent", "next");
    assert.deepEqual([events.of("B"), drafts(world.remote), clone.worktrees(), branchesOf(clone)], ["handed-back claimed started merged", ["draft-A", "draft-B"], 0, []]);
  });
});

for (const signal of ["SIGKILL", "SIGINT"]) {
  test(`a merge that ${signal} cuts off after its push is settled, and its agent does not run again`, async (t) => {
    const { world, clone, runs } = await backlog(t, native, { A: null });
    const running = clone.startLoop("--merge");
    world.remote.hook("post-receive", `if grep -q " refs/heads/main$"; then kill -${signal.slice(3)} ${running.pid}; sleep 3; fi`);
    await running.done;
    await clone.loop(0, "--merge");
    assert.deepEqual([runs("A").length, await clone.states(), branchesOf(clone)], [1, ["A done"], []]);
    assert.equal((await clone.show("A")).commit, world.remote.git("rev-parse", "main"));
  });
}

test("a lost hold ends the agent, and its work is kept out of the new holder's way", async (t) => {
  const { world, clone, machine, sleepers } = await backlog(t, native, { A: HANGS_ONCE });
  const ending = clone.loop(1, "--merge");
  const ids = await sleepers(1);
  await machine().act("person", "claim", "A", "--take-over", "--branch", "mine");
  assert.equal((await ending).of("A"), "claimed started lost");
  await assertEnded(ids);
  assert.deepEqual([await clone.states(), branchesOf(world.remote), clone.git("show", "run-a:draft-A")], [["A held person"], [], "draft"]);
});

test("a cap of hours ends the agent, and a human's decision frees the task", async (t) => {
  const { world, clone, sleepers } = await backlog(t, native, {}, { merge: HUMAN });
  world.home.write("scripts/A", HANGS_ONCE);
  await clone.add(contract("A", "review: false", "budget: {hours: 0.002}"));
  const events = await clone.loop(1, "--merge");
  await assertEnded(await sleepers(1));
  assert.deepEqual([events.of("A"), (await clone.show("A")).list], ["claimed started needs-human", "Human Review"]);
  await clone.act("pm", "decide", "A", "--budget", "hours=1", "Go on.");
  await clone.loop(0, "--merge");
});

test("a working agent's hold outlasts the sweep's limit, with a note only at each half of it", async (t) => {
  const limitSeconds = 18;
  const { world, clone, machine, runs } = await backlog(t, native, { A: "await swept; work" }, { merge: `[sweep]\nsilent_agent_hours = ${limitSeconds / 3600}` });
  const ending = clone.loop(0, "--merge");
  await until(() => runs("A").length > 0);
  const sweeper = machine();
  const signs = async () => (await landed(world)).filter(({ body }) => body.includes("still at work"));
  await until(async () => (await sleep(1000), await sweeper.ok("sweep", "--push"), await signs()), (found) => found.length >= 3);
  world.home.write("swept", "");
  assert.equal((await ending).of("A"), "claimed started merged");
  const stamps = (await signs()).map(({ ts }) => Date.parse(ts) / 1000);
  assert.ok(stamps.slice(1).every((stamp, place) => stamp - stamps[place] >= limitSeconds / 2), stamps.join());
});

test("an outage of the remote in mid-task is waited out", async (t) => {
  const { world, clone, runs } = await backlog(t, native, { A: "await down; work" }, { http: true });
  const running = clone.startLoop("--merge");
  let warnings = "";
  running.stderr.on("data", (text) => (warnings += text));
  await until(() => runs("A").length > 0);
  await world.server.stop();
  world.home.write("down", "");
  await until(() => warnings.includes("trying again"));
  await world.server.resume();
  assert.equal(eventsOf(await running.done).of("A"), "claimed started merged");
});

test("two loops in one clone share the backlog, and never a job", async (t) => {
  const { clone, runs } = await backlog(t, native, { A: "touch ~/a; await b; work", B: "touch ~/b; await a; work" });
  const first = clone.loop(0, "--merge");
  await until(() => runs("A").length > 0);
  await Promise.all([first, clone.loop(0, "--merge")]);
  assert.deepEqual([runs("A")[0].slice(-5), runs("B")[0].slice(-5), clone.worktrees()], ["job-1", "job-2", 0]);
});

test("two clones on one machine share the backlog, though each learns of commits that only the other has", async (t) => {
  const { world, clone, machine } = await backlog(t, native, Object.fromEntries([..."ABCDEF"].map((id) => [id, "sleep 0.5; work"])));
  await Promise.all([clone, machine(world.clone({ beside: clone }))].map((each) => each.loop(0, "--merge")));
});

test("a task that was merged and reopened is not finished again when the loop is stopped", async (t) => {
  const { world, clone, sleepers } = await backlog(t, native, { A: "if [ $RUN = 1 ]; then work; else hang; fi", B: "await reopened; work" });
  const running = clone.startLoop("--merge", "--jobs", "2");
  await until(async () => (await clone.show("A")).list === "Done");
  await clone.act("lead", "reopen", "A");
  await sleepers(1);
  running.kill("SIGTERM");
  await running.done;
  assert.deepEqual([await clone.states(), world.remote.files().includes("uses/A")], [["A ready", "B ready"], true]);
});

test("what a check had written when the loop was killed is no part of the work", async (t) => {
  const check = 'touch report; echo more >> lib.txt; test -e "$HOME/killed" || { touch "$HOME/checking"; sleep 600; }; git checkout lib.txt';
  const { world, clone } = await backlog(t, native, { A: null }, { check });
  const running = clone.startLoop("--merge");
  await until(() => world.home.has("checking"));
  running.kill("SIGKILL");
  await running.done;
  world.home.write("killed", "");
  await clone.loop(0, "--merge");
  assert.equal(world.remote.git("diff", "--name-only", "main^", "main"), "uses/A");
});

test("an agent that signals its own process group is not taken for hung, and what it leaves running is ended", async (t) => {
  const { clone, sleepers } = await backlog(t, native, { A: `work; trap '' TERM; kill 0; sleep 600 & echo $! > "$HOME/sleepers"` });
  assert.equal((await clone.loop(0, "--merge")).of("A"), "claimed started merged");
  await assertEnded(await sleepers(1));
});
