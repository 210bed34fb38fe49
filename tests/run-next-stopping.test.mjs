// `run --next`: what ends an agent or the loop, and what is kept then.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { landed } from "./support/agents.mjs";
import { contract } from "./support/cards.mjs";
import { HUMAN, assertEnded, backlog, branchesOf, eventsOf } from "./support/loop.mjs";
import { hook } from "./support/merging.mjs";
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

test("work that a hook refuses goes back to the agent, and is never pushed", async (t) => {
  const scripts = { A: "work; if [ $RUN = 1 ]; then echo SECRET > key; else rm key; fi", B: "if [ $RUN -lt 4 ]; then echo SECRET > key; else work; fi" };
  const { world, clone, prompt } = await backlog(t, native, scripts);
  hook(clone, "pre-commit", "if git diff --cached | grep -q '^+SECRET'; then echo 'a secret is staged'; exit 1; fi");
  const events = await clone.loop(1, "--merge");
  assert.equal(events.of("A"), "claimed started failed started merged");
  assert.match(prompt("A", 2), /a secret is staged/);
  assert.deepEqual([branchesOf(world.remote), clone.git("show", "run-b:key")], [[], "SECRET"]);
  // The hook sees that work again when the task goes on.
  await clone.act("lead", "answer", "B", "Go on.");
  await clone.loop(1, "--merge");
  assert.doesNotMatch(world.remote.git("log", "--all", "--patch"), /^\+SECRET/m);
});

test("an agent that commits, makes a branch or stops in a rebase loses no work, and moves no branch of the user's", async (t) => {
  const scripts = {
    OWN: "work; git add -A; git commit -qm 'My own words'; touch more",
    BRANCH: "git switch -qc feature; work",
    USERS: "git switch -q users; work",
    REBASE: "if [ $RUN = 1 ]; then work; git add -A; git commit -qm First; git rebase -q --exec false --onto side HEAD^; touch late; fi",
  };
  const { world, clone } = await backlog(t, native, scripts, { check: "sh check.sh && touch left-by-check" });
  clone.git("branch", "users");
  clone.git("switch", "--quiet", "-c", "side");
  clone.commit({ side: "" });
  clone.git("switch", "--quiet", "main");
  const events = await clone.loop(0, "--merge");
  assert.match(events.find(({ event }) => event === "failed").text, /left its branch, so its last work is on run-rebase-aside-/);
  assert.deepEqual(world.remote.files().filter((path) => !/^board|\.(sh|txt)$/.test(path)), ["more", "uses/BRANCH", "uses/OWN", "uses/REBASE", "uses/USERS", "uses/first"]);
  const [feature, aside, ...rest] = branchesOf(clone);
  assert.deepEqual([feature, clone.git("show", `${aside}:late`), rest, clone.git("rev-parse", "users")], ["feature", "", ["side", "users"], clone.git("rev-parse", "main")]);
});

test("a conflict that the agent leaves unresolved never lands, with markers or without", async (t) => {
  const late = (change) => `if [ $RUN = 1 ]; then touch ~/$TASK; agent-board wait FIRST; ${change}; fi`;
  const scripts = { MARKED: `${late("echo mine > a.txt")}; echo $RUN > b.txt`, DELETED: late("echo mine > c.txt"), FIRST: "await MARKED; await DELETED; echo theirs > a.txt; rm c.txt" };
  const { world, clone, prompt } = await backlog(t, native, scripts, { files: { "a.txt": "old\n", "c.txt": "old\n" } });
  await clone.loop(1, "--merge", "--jobs", "3");
  assert.deepEqual((await clone.states()).map((line) => line.split(" ", 2).join(" ")).toSorted(), ["DELETED blocked", "FIRST done", "MARKED blocked"]);
  for (const run of [2, 3]) assert.match(prompt("MARKED", run) + prompt("DELETED", run), /no conflict marker is left:\n\| a\.txt\n.*no conflict marker is left:\n\| c\.txt\n/s);
  assert.deepEqual([world.remote.file("a.txt"), world.remote.files().includes("c.txt"), world.remote.file("c.txt", "run-deleted")], ["theirs\n", false, "mine\n"]);
});
