// `run --next`: what becomes of an agent's work, in whatever state it leaves its worktree.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { backlog, branchesOf } from "./support/loop.mjs";
import { hook } from "./support/merging.mjs";
import { native } from "./support/programs.mjs";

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
    PRIVATE: "if [ $RUN = 1 ]; then git switch -q side; else work; fi",
    REBASE: "if [ $RUN = 1 ]; then work; git add -A; git commit -qm First; git rebase -q --exec false --onto side HEAD^; touch late; fi",
  };
  const { world, clone } = await backlog(t, native, scripts, { check: "sh check.sh && touch left-by-check" });
  clone.git("branch", "users");
  clone.git("switch", "--quiet", "-c", "side");
  clone.commit({ side: "" });
  clone.git("switch", "--quiet", "main");
  const events = await clone.loop(0, "--merge");
  assert.match(events.findLast(({ event }) => event === "failed").text, /left its branch, so its last work is on run-rebase-aside-/);
  assert.deepEqual(world.remote.files().filter((path) => !/^board|\.(sh|txt)$/.test(path)), ["more", "uses/BRANCH", "uses/OWN", "uses/PRIVATE", "uses/REBASE", "uses/USERS", "uses/first"]);
  const [feature, , aside, ...rest] = branchesOf(clone);
  assert.deepEqual([feature, clone.git("show", `${aside}:late`), rest, clone.git("rev-parse", "users")], ["feature", "", ["side", "users"], clone.git("rev-parse", "main")]);
});

test("a conflict lands only once it is resolved, with markers or without", async (t) => {
  const late = (change, fix) => `if [ $RUN = 1 ]; then touch ~/$TASK; agent-board wait FIRST; ${change}; else ${fix}; fi`;
  const scripts = {
    MARKED: late("echo mine > a.txt", "echo $RUN > other-1"),
    DELETED: late("echo mine > b.txt", "echo $RUN > other-2"),
    AMENDED: late("echo mine > c.txt", "echo both > c.txt; git commit -qa --amend --no-edit"),
    FIRST: "await MARKED; await DELETED; await AMENDED; echo theirs | tee a.txt > c.txt; rm b.txt",
  };
  const { world, clone, prompt } = await backlog(t, native, scripts, { files: { "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n" } });
  const waiting = async () => (await clone.loop(1, "--merge", "--jobs", "4")).at(-1).items.map((item) => item.package).toSorted();
  assert.deepEqual(await waiting(), ["DELETED", "MARKED"]);
  for (const run of [2, 3]) assert.match(prompt("MARKED", run) + prompt("DELETED", run), /ask\.\n\| a\.txt\n.*ask\.\n\| b\.txt\n/s);
  assert.deepEqual([world.remote.file("a.txt"), world.remote.files().includes("b.txt"), world.remote.file("c.txt")], ["theirs\n", false, "both\n"]);
  // An answer lets a file stand as it is, but never one with markers.
  for (const id of ["DELETED", "MARKED"]) await clone.act("lead", "answer", id, "Keep it.");
  assert.deepEqual([await waiting(), world.remote.file("b.txt")], [["MARKED"], "mine\n"]);
});

test("a file that one task has git ignore does not become the next task's work", async (t) => {
  const { world, clone } = await backlog(t, native, { A: "echo .env > .gitignore; echo SECRET > .env", B: "true" });
  const events = await clone.loop(1);
  assert.match(events.findLast(({ event }) => event === "failed").text, /changed nothing/);
  assert.deepEqual([branchesOf(world.remote), world.remote.files("run-a").includes(".env")], [["run-a"], false]);
});

test("a repository inside the worktree goes back to the agent, and is never lost or merged as an empty link", async (t) => {
  const nest = "git init -q sub; echo x > sub/file";
  const scripts = { A: `if [ $RUN = 1 ]; then ${nest}; else rm -rf sub/.git; fi`, B: `mkdir -p deep; cd deep; ${nest}`, C: null };
  const { world, clone, prompt } = await backlog(t, native, scripts);
  const events = await clone.loop(1, "--merge");
  assert.match(prompt("A", 2), /a `\.git` of its own keeps this from being committed: sub/);
  assert.deepEqual([world.remote.file("sub/file"), events.of("C"), clone.worktrees()], ["x\n", "claimed started merged", 0]);
  assert.equal(readFileSync(`${/is now in (.*)/.exec(events.stderr)[1]}/file`, "utf8"), "x\n");
});

test("a person mends a stuck branch in another clone, and the task goes on from there", async (t) => {
  const { world, clone, machine } = await backlog(t, native, { A: "if [ $RUN -lt 4 ]; then echo unknown > uses/A; fi" });
  const events = await clone.loop(1, "--merge");
  assert.equal(readFileSync(events.findLast(({ log }) => log).log, "utf8"), "uses/A: unknown is not defined\n");
  const person = machine();
  person.git("switch", "--quiet", "run-a");
  person.commit({ "uses/A": "charge\n" });
  person.push();
  await person.act("lead", "answer", "A", "Mended.");
  assert.match((await person.loop(1, "--merge")).find(({ event }) => event === "needs-human").text, /Another worktree has run-a checked out/);
  await person.act("lead", "answer", "A", "Go on.");
  await clone.loop(0, "--merge");
  assert.deepEqual([world.remote.file("uses/A"), branchesOf(world.remote)], ["charge\n", []]);
});
