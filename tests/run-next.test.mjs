// `run --next`: from a backlog to the default branch.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { landed, onTerminal } from "./support/agents.mjs";
import { contract } from "./support/cards.mjs";
import { HUMAN, assertEnded, backlog, branchesOf, eventsOf } from "./support/loop.mjs";
import { LIB, passes } from "./support/merging.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";

const ASK = "agent-board card report question $TASK 'Which currency?'";

test("two machines drain 30 tasks: each good one merges once, main is never red, and two wait for a human", async (t) => {
  const meet = (own, other) => `if [ $RUN = 1 ]; then touch ~/${own}; await ${other}; fi`;
  const edit = (word) => `if [ $RUN = 1 ]; then echo ${word} > notes.txt; else grep -v '^[<=>]' notes.txt > both; mv both notes.txt; fi`;
  const merged = (id) => `until agent-board status --fetch --package ${id} | grep -q ^done; do sleep 0.3; done`;
  const tasks = {
    "TEXT-1": `${meet("t1", "t2")}; ${edit("one")}`,
    "TEXT-2": `${meet("t2", "t1")}; ${edit("two")}`,
    RENAME: `${meet("rename", "call")}; sed -i.old s/refund/repay/ lib.txt; rm lib.txt.old`,
    CALL: `${meet("call", "rename")}; if [ $RUN = 1 ]; then ${merged("RENAME")}; echo refund; else echo repay; fi > uses/CALL`,
    CRASH: "echo 'out of cheese'; exit 7",
    HANG: "work; hang",
    ASK: `if grep -q 'answer: Euros' ~/prompts/ASK.$RUN; then work; else echo draft > draft.txt; ${ASK}; fi`,
    "LAST --after ASK": "test -e uses/ASK && work",
  };
  for (let number = 1; number <= 22; number++) {
    tasks[number > 6 ? `T-${number} --after T-${number - 6}` : `T-${number}`] = `${number > 6 ? `test -e uses/T-${number - 6} && ` : ""}work`;
  }
  const { world, clone, machine, runs, prompt, sleepers } = await backlog(t, native, tasks, { http: true, merge: HUMAN, files: { "notes.txt": "none\n" } });
  const machines = [clone, machine()];
  const lead = machine();
  const loops = machines.map((each) => each.loop(1, "--jobs", "3", "--merge", "--max-time", "25s"));
  await until(async () => (await lead.show("ASK")).list === "Question");
  await lead.act("lead", "answer", "ASK", "Euros.");
  const ended = await Promise.all(loops);

  const good = Object.keys(tasks).map((words) => words.split(" ")[0]).filter((id) => !["CRASH", "HANG"].includes(id));
  assert.deepEqual(ended.flat().filter(({ event }) => event === "merged").map((event) => event.package).toSorted(), good.toSorted());
  for (const events of ended) assert.ok(events.some(({ event }) => event === "merged"));
  assert.deepEqual((await lead.states()).filter((line) => !line.endsWith(" done")).map((line) => line.split(" ", 2).join(" ")).toSorted(), ["CRASH needs-human", "HANG needs-human"]);
  assert.deepEqual([runs("CRASH").length, runs("HANG").length, runs("CALL").length, runs("TEXT-1").length + runs("TEXT-2").length], [3, 3, 2, 3]);
  assert.match(prompt("CRASH", 2), /the agent exited 7\n\| out of cheese/);
  assert.match(prompt("CALL", 2), /refund is not defined.*Merged since this work began:.*RENAME/s);
  assert.match((await lead.show("HANG")).open_questions[0].text, /^@pm Failed 3 times: .*time limit.* \.git\/agent-board-logs\/HANG\.3\.log\. Its work is on run-hang\.$/);
  await assertEnded(await sleepers(3));

  lead.pull();
  assert.deepEqual(lead.read("notes.txt").trim().split("\n").toSorted(), ["one", "two"]);
  assert.ok(lead.has("draft.txt"));
  assert.equal(lead.git("log", "--format=%B", "--", "uses/CALL"), "Work on CALL\n\nTask: CALL");
  for (const commit of lead.git("rev-list", "HEAD").split("\n")) {
    lead.git("checkout", "--quiet", commit);
    execFileSync("sh", ["check.sh"], { cwd: lead.path, env: world.env });
    assert.doesNotMatch(lead.read("notes.txt"), /<<<</);
  }
  assert.deepEqual(branchesOf(world.remote), ["run-hang"]);
  assert.deepEqual(machines.flatMap(branchesOf), ["run-hang"]);
  assert.deepEqual(machines.map((each) => [each.worktrees(), each.git("status", "--short")]), [[0, ""], [0, ""]]);
});

eachProgram((program) => {
  test("jobs reuse their worktrees, a task's text reaches no shell, and only the logs are left", async (t) => {
    const title = "Quote $(cd; touch hit) `cd; touch hit` \"'; cd; touch hit";
    const script = 'echo "$AGENT_BOARD_AGENT on $(git branch --show-current)"; ls built; touch "built/$TASK"; work';
    const scripts = { A: `mkdir built; ${script}`, "B --after A": `test -e uses/A || exit 1; ${script}` };
    const { world, clone, runs, prompt } = await backlog(t, program, scripts, { files: { ".gitignore": "built\n" } });
    await clone.ok("card", "amend", "A", "--title", title, "--agent", "lead");
    clone.write("mine.txt", "Not committed.");
    const events = await clone.loop(0, "--merge", "--agent", "crew");
    assert.deepEqual([events.of("A"), events.of("B"), events.stderr], ["claimed started merged", "claimed started merged", ""]);
    assert.deepEqual([events.at(-1).text, events.at(-1).items], ["This run has finished 2 tasks, and none is left.", []]);
    assert.equal(readFileSync(events.findLast(({ log }) => log).log, "utf8"), "crew-1 on run-b\nA\n");
    assert.deepEqual(runs("A"), runs("B"));
    assert.ok(!runs("A")[0].startsWith(`${clone.path}/`) && !world.home.has("hit"));
    assert.ok(prompt("A", 1).includes(`> ${title}\n`));
    assert.match(prompt("A", 1), /Your name is crew-1\./);
    assert.deepEqual(world.remote.git("log", "--format=%s", "-2", "main").split("\n"), ["Work on B", title]);
    assert.deepEqual([clone.worktrees(), branchesOf(clone), branchesOf(world.remote), clone.git("status", "--short")], [0, [], [], "?? mine.txt"]);
    assert.equal(passes(world).length, 2);
  });
});

test("without --merge a branch is pushed, and its task is finished once a pull request has merged it", async (t) => {
  const { world, clone } = await backlog(t, native, { A: null, "B --after A": null }, { check: "false" });
  const first = await clone.loop(1);
  assert.deepEqual(first.at(-1).items.map((item) => `${item.package} ${item.state} ${item.waits_for}`), ["A in-review its pull request", "B waiting A"]);
  assert.deepEqual([branchesOf(world.remote), world.remote.files().includes("uses/A")], [["run-a"], false]);
  world.remote.git("branch", "--force", "main", "run-a");
  assert.equal((await clone.loop(1)).of("B"), "claimed started in-review");
  const { list, check } = await clone.show("A");
  assert.deepEqual([list, check, branchesOf(world.remote), branchesOf(clone)], ["Done", undefined, ["run-b"], ["run-b"]]);
});

test("on a protected default branch, the checked work waits for its pull request", async (t) => {
  const { world, clone } = await backlog(t, native, { A: null });
  world.remote.hook("pre-receive", 'if grep -q " refs/heads/main$"; then echo "main is protected"; exit 1; fi');
  const events = await clone.loop(1, "--merge");
  assert.deepEqual([events.of("A"), await clone.states(), branchesOf(world.remote)], ["claimed started in-review", ["A in-review"], ["run-a"]]);
});

test("a card that needs a review is never merged, and any job takes it up when changes are asked for", async (t) => {
  const handIn = "work; if [ $RUN = 2 ]; then agent-board card report qa B --criterion '1 pass ran'; fi";
  const { world, clone, machine, prompt } = await backlog(t, native, { "A --review": 'echo charge > "uses/A-$RUN"' });
  world.home.write("scripts/B", handIn);
  await clone.add(contract({ id: "B", acceptance: ["It runs."] }));
  const events = await clone.loop(1, "--merge");
  assert.deepEqual([events.of("A"), events.of("B")], ["claimed started in-review", "claimed started failed started in-review"]);
  assert.match(prompt("B", 1), /criterion 1: It runs\..*card report qa B --criterion '1 pass EVIDENCE'/s);
  await clone.act("critic", "review changes", "A", "It needs a second use.");
  assert.equal((await machine().loop(1, "--merge")).of("A"), "claimed started in-review");
  assert.match(prompt("A", 2), /a review asks for changes: It needs a second use/);
  assert.deepEqual(["main", "run-a", "run-b"].map((branch) => world.remote.files(branch).filter((path) => /uses\/[AB]/.test(path))), [[], ["uses/A-1", "uses/A-2"], ["uses/B"]]);

  await clone.act("critic", "review approve", "A");
  const { stdout } = await clone.expect(1, ["run", "--next", "--merge", "--", "true"]);
  assert.match(stdout, /^ +git switch run-a && agent-board merge --package A --agent lead$/m);
  assert.match(stdout, /^ +agent-board card review approve B --checked all --agent lead$/m);
});

test("a question frees the job, the summary says how to answer, and the task comes back with the answer", async (t) => {
  const { world, clone, prompt, sleepers } = await backlog(t, native, { A: `work; if [ $RUN = 1 ]; then ${ASK}; hang; fi`, B: null });
  const { stdout } = await clone.expect(1, ["run", "--next", "--merge", "--", `${world.home.path}/agent`]);
  await assertEnded(await sleepers(1));
  assert.match(stdout, /^\S+Z job-\w{4}-1 asked +A +Which currency\?$/m);
  assert.match(stdout, /\nblocked +A .*run-a .*Which currency\?\n +agent-board card answer A 'TEXT' --agent lead\nThis run has finished 1 task\. Left: 1 listed above\.\n$/);
  await clone.act("lead", "answer", "A", "Euros.");
  assert.equal((await clone.loop(0, "--merge")).of("A"), "claimed started merged");
  assert.match(prompt("A", 2), /answer: Euros\. \(lead, to: Which currency\?\)/);
  assert.deepEqual(branchesOf(world.remote), []);
});

test("work is not taken for finished where its question was only queued, or was answered before the agent ended", async (t) => {
  const queued = "work; agent-board post --kind blocker --timeout 0 'No token.'; true";
  const answered = `work; if [ $RUN = 1 ]; then ${ASK}; AGENT_BOARD_SESSION= agent-board card answer B --agent lead Euros.; fi`;
  const { clone, prompt } = await backlog(t, native, { A: queued, B: answered });
  const events = await clone.loop(1, "--merge");
  assert.deepEqual([events.of("A"), events.of("B")], ["claimed started asked", "claimed started started merged"]);
  assert.match(prompt("B", 2), /answer: Euros/);
});

test("a run that changed nothing finishes nothing, and an agent cannot give a task back for ever", async (t) => {
  const scripts = { IDLE: "true", BACK: "agent-board post --kind handoff 'Too hard.'", NONE: "agent-board card done NONE 'It works already.'", GREEDY: "agent-board card claim LATER; work", LATER: null };
  const { world, clone, runs, prompt } = await backlog(t, native, scripts);
  const events = await clone.loop(1, "--merge");
  assert.equal(events.of("IDLE"), "claimed started failed started failed started failed needs-human");
  assert.deepEqual([runs("BACK").length, events.of("NONE"), events.of("LATER")], [3, "claimed started done", "handed-back claimed started merged"]);
  assert.match(events.find(({ event }) => event === "done").text, /It works already\.$/);
  assert.match(prompt("BACK", 2), /Too hard\./);
  assert.deepEqual(events.at(-1).items.map((item) => `${item.package} ${item.state}`).toSorted(), ["BACK blocked", "IDLE blocked"]);
  assert.deepEqual([branchesOf(clone), branchesOf(world.remote)], [[], []]);
  // An answer gives it three runs again.
  await clone.act("lead", "answer", "IDLE", "Try again.");
  await clone.loop(1, "--merge");
  assert.equal(runs("IDLE").length, 6);
});

for (const [cause, script, options] of [["a spent quota", "echo 'usage limit reached'; exit 1", {}], ["a red default branch", "work", { check: "test ! -e uses/GOOD -o $(ls uses | wc -l) = 2" }]]) {
  test(`with ${cause}, the loop stops and blames no task`, async (t) => {
    const failing = Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8].map((number) => [`T-${number} --after GOOD`, script]));
    const { world, clone, runs } = await backlog(t, native, { GOOD: null, ...failing }, options);
    const events = await clone.loop(2, "--merge", "--jobs", "2");
    assert.equal(events.at(-1).error.code, "all-tasks-fail");
    assert.match(events.stderr, cause === "a spent quota" ? /the agent exited 1\n {2}\| usage limit reached/ : /the check exited 1/);
    assert.deepEqual((await clone.states()).filter((line) => !line.endsWith(" ready")), ["GOOD done"]);
    assert.deepEqual([runs("T-5"), await landed(world, "--kind", "blocker").catch(() => [])], [[], []]);
  });
}

test("tasks that were spared go to a person once another has been merged, and so do those that fail each in its own way", async (t) => {
  const { clone, add } = await backlog(t, native, { A: "exit 1", B: "exit 1", C: "exit 1", GOOD: "sleep 3; work" });
  await clone.loop(2, "--merge");
  await add({ D: "exit 2", E: "exit 3", F: "exit 4" });
  const events = await clone.loop(1, "--merge");
  assert.deepEqual(events.at(-1).items.map((item) => `${item.package} ${item.state}`).toSorted(), [..."ABCDEF"].map((id) => `${id} blocked`));
});

test("work that an agent adds after it has finished its task is pushed, and the loop does not exit 0", async (t) => {
  const { world, clone } = await backlog(t, native, { A: "agent-board card done A Finished.; work" });
  assert.match((await clone.loop(1, "--merge")).at(-1).text, /A is done, but its agent went on: run-a has work that is not merged/);
  assert.ok(world.remote.files("run-a").includes("uses/A"));
});

test("a part is told of its parent, and the parent of its parts", async (t) => {
  const { clone, prompt } = await backlog(t, native, { "P --goal Cents": "agent-board card done P", "A --parent P": null });
  await clone.loop(0, "--merge");
  assert.match(prompt("A", 1), /> it is only a part of: Work on P\n> Cents\n.*merged if `sh check\.sh` passes/s);
  assert.doesNotMatch(prompt("A", 1), /card done/);
  assert.match(prompt("P", 1), /> this part of it is merged already: Work on A\n.*card done P/s);
});

test("what no task can mend is refused before any is claimed", async (t) => {
  const { world, clone } = await backlog(t, native, { A: null }, { files: { "board/config.toml": "branch = 'board'\n" } });
  const refusal = async (flags, options) => (await clone.expect(2, ["run", "--next", ...flags], options)).stderr;
  assert.match(await refusal(["--", "no-such-agent"]), /there is no program no-such-agent/);
  assert.match(await refusal(["--merge", "--", "true"]), /has no `\[merge\] check`/);
  assert.match(await refusal(["--max-time", "30", "--", "true"]), /as in 90s, 30m or 2h/);
  assert.match(await refusal(["--package", "A", "--", "true"]), /cannot be used with/);
  assert.match(await refusal(["--", "true"], { env: { AGENT_BOARD_HOME: `${clone.path}/state` } }), /outside the checkout/);
  assert.match((await clone.expect(2, ["run", "--merge", "--", "true"])).stderr, /--next/);
  clone.git("remote", "set-url", "origin", "../remote.git");
  assert.ok((await refusal(["--", "true"])).includes(`git remote set-url origin ${world.remote.path}`));
  assert.equal((await clone.show("A")).version, 1);
});

test("the loop waits for another agent's work only where that may free a task", async (t) => {
  const { clone, machine } = await backlog(t, native, { A: null, "B --after A": null, C: null });
  const other = machine();
  for (const id of ["A", "C"]) await other.act("person", "claim", id);
  const running = clone.startLoop("--merge");
  let printed = "";
  running.stdout.on("data", (text) => (printed += text));
  await until(() => printed.includes('"waiting"'));
  await other.act("person", "done", "A");
  const result = await running.done;
  assert.deepEqual([result.status, eventsOf(result).of("B"), eventsOf(result).at(-1).items.map((item) => item.package)], [1, "claimed started merged", ["C"]]);
});

test("on a terminal each job has a live line, with its task, its time and its last note", async (t) => {
  const { world, clone } = await backlog(t, native, { A: "agent-board post --kind progress 'Half way.'; await seen; work" });
  const running = onTerminal(clone, `agent-board run --next --jobs 2 --merge --agent w -- ${world.home.path}/agent`);
  let printed = "";
  running.stdout.on("data", (text) => (printed += text));
  await until(() => /w-1 +working +A +0:\d\d +Half way\.\r\nw-2 +idle\r\n/.test(printed));
  world.home.write("seen", "");
  const { status, stdout } = await running.done;
  assert.equal(status, 0);
  const afterLastErasure = stdout.split("\u001B[2A\u001B[J").at(-1);
  // Events may come after the last drawing of the live lines, and they stay on the screen.
  const withoutEvents = afterLastErasure.replaceAll(/^\d\d:\d\d:\d\dZ .*/gm, "");
  assert.equal(withoutEvents.trim(), "This run has finished 1 task, and none is left.");
});

for (const [where, settings] of [["no remote", null], ["the board on the default branch", ""]]) {
  test(`with ${where}, conflicts are resolved and no note is lost`, async (t) => {
    const edit = (own, other) => `agent-board post --kind finding "From $TASK $RUN."; touch ~/${own}; await ${other}; if [ $RUN = 1 ]; then echo $TASK >> lib.txt; else grep -v '^[<=>]' lib.txt > both; mv both lib.txt; fi`;
    const { clone, add } = await backlog(t, native, {}, { settings: "" });
    if (settings === null) {
      clone.git("remote", "remove", "origin");
      clone.commit({ "board/config.toml": "[merge]\ncheck = 'sh check.sh'\n" });
    }
    await add({ A: edit("a", "b"), B: edit("b", "a"), C: null });
    const events = await clone.loop(0, "--merge", "--jobs", "2");
    if (settings !== null) clone.pull();
    assert.deepEqual([events.stderr, clone.read("lib.txt").replace(LIB, "").trim().split("\n").toSorted()], ["", ["A", "B"]]);
    assert.equal((await clone.entries("search", "From")).length, 3);
    assert.deepEqual([clone.worktrees(), branchesOf(clone), await clone.problems()], [0, [], []]);
  });
}
