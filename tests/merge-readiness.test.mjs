// What `card done`, `check --for merge` and `card check` learn from git.
import assert from "node:assert/strict";
import { test } from "node:test";

import { check, note, team, withItems } from "./support/items.mjs";
import { native } from "./support/programs.mjs";

const TEXT = "1\n2\n3\n4\n5\n6\n7\n";

/** A lead, and a worker that has claimed T-1 on main, and so was proposed the branch t-1. */
async function setUp(t, ...flags) {
  const { world, clone: lead } = await team(t, native, "branch = 'board'");
  world.remote.commit({ "src/a.txt": TEXT });
  await lead.task("T-1", ...flags);
  const worker = withItems(world.clone());
  await worker.act("w1", "claim", "T-1");
  return { world, lead, worker };
}

const UNMERGED = {
  "an edit": [(worker) => worker.write("src/a.txt", "new"), /uncommitted changes: src\/a.txt/],
  "a new file": [(worker) => worker.write("src/b.txt", "new"), /uncommitted changes: src\/b.txt/],
  "a detached HEAD": [(worker) => [worker.git("switch", "--quiet", "--detach"), worker.commit({ b: "new" })], /lacks the changes of the detached HEAD/],
  "a main that is not pushed": [(worker) => worker.commit({ b: "new" }), /main has commits that are not pushed/],
  "a change to the board's settings": [(worker) => worker.commit({ "board/config.toml": `${worker.read("board/config.toml")}# More.\n` }), /not pushed/],
  "another branch than the claim's": [
    (worker) => [worker.git("branch", "t-1"), worker.git("switch", "--quiet", "-c", "other"), worker.commit({ b: "new" })],
    /lacks the changes of the branch other/,
  ],
};

for (const [where, [work, message]] of Object.entries(UNMERGED)) {
  test(`a task whose work is ${where} is not done`, async (t) => {
    const { lead, worker } = await setUp(t);
    work(worker);
    assert.match((await worker.refused("w1", "done", "T-1")).message, message);
    assert.match((await worker.expect(1, note("w1", "done", "T-1", "Over."))).stderr, message);
    assert.deepEqual(await lead.states(), ["T-1 held w1"]);
    worker.commit();
    worker.push("HEAD:main");
    assert.equal((await worker.act("w1", "done", "T-1")).list, "Done");
  });
}

test("the branch that has the work becomes the task's, in every view, and --branch takes that back", async (t) => {
  const { lead, worker } = await setUp(t);
  worker.git("switch", "--quiet", "-c", "real");
  worker.commit({ b: "new" });
  await worker.refused("w1", "done", "T-1");
  assert.equal((await lead.json("status", "--fetch")).items[0].branch, "real");
  assert.equal((await lead.show("T-1")).branch, "real");
  worker.git("switch", "--quiet", "main");
  assert.match((await worker.refused("w1", "done", "T-1")).hint, /not this card's work, .* --branch t-1/);
  await worker.expect(2, worker.line("w1", "done", "T-1", "--branch", "unheard-of"));
  assert.equal((await worker.act("w1", "done", "T-1", "--branch", "t-1")).list, "Done");
});

test("work is found in another worktree, beside a pushed version, and on the branch of an earlier task", async (t) => {
  const { world, lead, worker } = await setUp(t);
  worker.git("worktree", "add", "--quiet", "-b", "t-1", "../tree");
  const tree = worker.at("../tree");
  tree.write("b", "new");
  assert.match((await worker.refused("w1", "done", "T-1")).message, /tree has uncommitted changes: b/);
  tree.commit();
  world.remote.git("branch", "t-1", world.remote.commit({ c: "pushed from elsewhere, and merged" }));
  assert.equal((await worker.refused("w1", "done", "T-1")).code, "not-merged");
  tree.pull("origin", "main");
  tree.push("HEAD:main");
  await worker.act("w1", "done", "T-1");

  await lead.task("T-2");
  await tree.ok("card", "claim", "--next", "--agent", "w1");
  tree.commit({ d: "for the second task" });
  await tree.expect(1, ["card", "done", "T-2", "--agent", "w1"]);
});

test("a merged task is done from the branch of the next, and neither a file under a filter nor a nested worktree is a change", async (t) => {
  const { lead, worker } = await setUp(t);
  worker.git("switch", "--quiet", "-c", "t-1");
  worker.git("config", "filter.upper.clean", "tr a-z A-Z");
  worker.commit({ ".gitattributes": "b filter=upper\n", b: "lower" });
  worker.push("HEAD:main");
  worker.write("b", "lower");
  worker.git("worktree", "add", "--quiet", "--detach", ".claude/worktrees/other");
  await lead.task("T-3");
  await worker.act("w1", "claim", "T-3");
  await worker.act("w1", "done", "T-3");
  await lead.task("T-2");
  worker.git("switch", "--quiet", "-c", "t-2");
  await worker.act("w1", "claim", "T-2");
  worker.commit({ c: "unmerged" });
  await worker.post("w1", "progress", "From the other branch.", "--package", "T-1");
  assert.equal((await worker.act("w1", "done", "T-1")).list, "Done");
});

test("from another clone, done and check say that they could not look at the work", async (t) => {
  const { lead } = await setUp(t);
  assert.match((await lead.expect(0, check("w1", "T-1", "--for", "merge"))).stderr, /t-1 is neither here nor on the remote/);
  assert.match((await lead.expect(0, lead.line("w1", "done", "T-1"))).stderr, /claimed in another clone/);
});

const reasons = async (folder, agent) => {
  const answer = await folder.jsonWithExit(({ ok }) => (ok ? 0 : 1), ...check(agent, "T-1", "--for", "merge"));
  return answer.reasons.map(({ cause, paths = [] }) => [cause, ...paths].join(" "));
};

test("check --for merge says no to a conflict with the default branch, and to paths outside owns", async (t) => {
  const { world, worker } = await setUp(t, "--owns", "src/**", "--shares", "NEWS");
  worker.git("switch", "--quiet", "-c", "t-1");
  worker.commit({ "src/a.txt": TEXT.replace("1", "ours"), NEWS: "More." });
  assert.deepEqual(await reasons(worker, "w1"), []);
  worker.write("README.md", "Not committed yet.");
  assert.deepEqual(await reasons(worker, "w1"), ["strays README.md"]);
  worker.commit();
  assert.match((await worker.jsonWithExit(1, "card", "check", "T-1")).strays.join(), /^README.md$/);
  world.remote.commit({ "src/a.txt": TEXT.replace("1", "theirs") });
  assert.deepEqual(await reasons(worker, "w1"), ["conflict src/a.txt", "strays README.md"]);
  await worker.ok(...check("w1", "T-1"));
});

for (const isPushed of [true, false]) {
  test(`an approval names ${isPushed ? "the pushed branch" : "what was handed in"}, survives a clean rebase, and covers no later change`, async (t) => {
    const { world, lead, worker } = await setUp(t, "--review");
    const push = () => isPushed && worker.push("--force", "HEAD");
    worker.git("switch", "--quiet", "-c", "t-1");
    const approved = worker.commit({ "src/a.txt": TEXT.replace("2\n", "2\nguard\n") });
    push();
    await worker.act("w1", "report qa", "T-1", "--criterion", "1 pass it ran");
    await lead.act("critic", "review approve", "T-1", "--checked", "all");
    assert.ok((await lead.show("T-1")).trail.at(-1).lines.includes(`commit: ${approved}`));

    world.remote.commit({ "src/a.txt": null, "src/moved.txt": TEXT.replace("4", "four") });
    worker.pull("--rebase", "origin", "main");
    push();
    assert.deepEqual([await reasons(worker, "w1"), await reasons(world.clone(), "lead")], [[], []]);

    // The same line, in another place.
    const changed = worker.commit({ "src/moved.txt": `${TEXT.replace("4", "four")}guard\n` });
    push();
    assert.deepEqual(await reasons(worker, "w1"), ["unapproved"]);
    if (isPushed) assert.deepEqual(await reasons(lead, "lead"), ["unapproved"]);
    await lead.act("critic", "review approve", "T-1", "--checked", "all", ...(isPushed ? [] : ["--commit", changed]));
    assert.deepEqual(await reasons(worker, "w1"), []);
  });
}

test("an approval that saw no work covers none", async (t) => {
  const { lead, worker } = await setUp(t, "--review");
  await worker.act("w1", "report qa", "T-1", "--criterion", "1 pass it ran");
  await lead.act("critic", "review approve", "T-1", "--checked", "all");
  assert.deepEqual(await reasons(worker, "w1"), []);
  worker.commit({ b: "afterwards" });
  assert.deepEqual(await reasons(worker, "w1"), ["unapproved"]);
});

test("card check looks at the card's branch from the lead's checkout, and a reviewer is told of its strays", async (t) => {
  const { lead, worker } = await setUp(t, "--review", "--owns", "src/**");
  worker.git("switch", "--quiet", "-c", "t-1");
  worker.commit({ "src/b.txt": "fine", "README.md": "Stray." });
  await worker.act("w1", "report qa", "T-1", "--criterion", "1 pass it ran");
  assert.match((await lead.expect(2, ["card", "check", "T-1", "--fetch"])).stderr, /t-1 of T-1 is neither in this clone nor on the remote/);
  worker.push();
  lead.write("notes.txt", "The lead's own.");
  assert.equal((await lead.expect(1, ["card", "check", "T-1"])).stdout, "README.md\n");
  for (const words of [["show", "T-1", "--as", "reviewer"], ["review", "approve", "T-1", "--agent", "critic", "--checked", "all"]]) {
    assert.match((await lead.expect(0, ["card", ...words])).stderr, /T-1 changes 1 path that it does not own.*: README.md/);
  }
});
