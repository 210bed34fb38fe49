// `card import`, and keeping a backlog in order, as far as files, git, an editor and the clock have a part in it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { note, team, withItems } from "./support/items.mjs";
import { land, worktree } from "./support/overlap.mjs";
import { native, programs } from "./support/programs.mjs";
import { until } from "./support/until.mjs";

const commits = (world) => Number(world.remote.git("rev-list", "--count", "main"));
const titles = async (clone, ...flags) => (await clone.json("card", "list", "--fetch", ...flags)).cards.map((card) => card.title).toSorted();

for (const program of programs) {
  test(`${program.name}: a backlog lands in one commit, and a dry run or an unchanged one in none`, async (t) => {
    const { world, clone } = await team(t, program);
    clone.write("docs/TODO.md", "- [ ] Pay\n  - [ ] Visa\n- [x] Old\n- [ ] Ask jo@corp.io\n");
    const before = commits(world);
    const planned = await clone.ok("card", "import", "docs/TODO.md", "--dry-run");
    assert.match(planned, /Added: Ask \[redacted]\nnote: T-\w+: its title: what looks like an e-mail address is masked\nRead 3 open tasks and 1 finished .* dry run/);
    assert.equal(commits(world), before);

    const done = await clone.json("card", "import", "docs/TODO.md");
    assert.deepEqual([done.status, done.changes.length, commits(world)], ["landed", 3, before + 1]);
    const { owner, source } = await clone.show(done.changes[0].card);
    assert.deepEqual([owner, source], ["pm", "docs/TODO.md"]);
    const other = world.clone();
    other.write("docs/TODO.md", clone.read("docs/TODO.md"));
    assert.match(await other.ok("-C", "docs", "card", "import", "TODO.md", "--agent", "w1"), /nothing was written/);
    assert.equal(commits(world), before + 1);
    await clone.ok("validate", "--remote");
  });

  test(`${program.name}: the editor amends a contract, and an edit that cannot land is kept`, async (t) => {
    const { clone } = await team(t, program);
    await clone.task("T-1");
    const edit = (status, script) => clone.expect(status, ["card", "amend", "t-1", "--agent", "lead"], { env: { EDITOR: `sh -c '${script}' editor` } });
    await edit(0, 'sed -i s/Work/Play/ "$1"');
    assert.equal((await clone.show("T-1")).goal, "Play on T-1");

    const meanwhile = `${program.command.join(" ")} card amend T-1 --priority 1 --agent pm >/dev/null`;
    const { stderr } = await edit(1, `${meanwhile}; sed -i s/Play/Rest/ "$1"`);
    assert.match(stderr, /T-1 was amended while you were editing it/);
    await clone.ok("card", "amend", /`agent-board card amend (\S+) --agent lead` lands it/.exec(stderr)[1], "--agent", "lead");
    assert.equal((await clone.show("T-1")).title, "Rest on T-1");
    assert.match((await edit(2, "false")).stderr, /the editor failed/);
  });
}

test("a start on a closed task names a command that its owner can run as it stands", async (t) => {
  const { clone } = await team(t, native);
  await clone.task("T-1");
  await clone.ok("card", "drop", "T-1", "--agent", "lead", "Not needed.");
  const { stderr } = await clone.expect(1, ["post", "--agent", "w1", "--kind", "start", "--package", "T-1", "--exclusive", "Mine."]);
  assert.match(stderr, /lead.*`agent-board card reopen T-1/);
  assert.doesNotMatch(stderr, /--agent w1/);
});

test("a folder, a pipe and a file of over 1 MiB are read, with a remote or without", async (t) => {
  const { world, clone } = await team(t, native);
  for (const folder of [clone, withItems(world.folder())]) {
    folder.write("backlog/tasks/task-1 - Pay.md", "---\nid: task-1\ntitle: Pay\nstatus: To Do\n---\n");
    await folder.ok("card", "import", "backlog");
    const rows = [{ id: "bd-1", title: "Ship" }, { id: "bd-2", title: "Old", status: "closed", notes: "x".repeat(2 << 20) }];
    await folder.expect(0, ["card", "import", "-"], { input: rows.map((row) => JSON.stringify(row)).join("\n") });
    assert.deepEqual(await titles(folder, "--ready"), ["Pay", "Ship"]);
  }
  assert.match((await clone.expect(1, ["card", "import", "README.md"])).stderr, /README.md cannot be imported: .*\nhint: .*checklist.*spec-kit.*gh issue.*beads.*Backlog.md/);
  assert.match((await clone.expect(2, ["card", "import", "nowhere"])).stderr, /cannot read nowhere/);
});

test("options amend several cards in one commit, and a contract is printed for scripts", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("T-1");
  await clone.task("T-2", "--after", "T-1", "--goal", "It is typed.", "--criterion", "No `any`, anywhere.");
  const before = commits(world);
  await clone.act("lead", "amend", "T-1", "t-2", "--priority", "0", "--after", "");
  await clone.act("pm", "amend", "T-1", "T-2", "--priority", "0");
  assert.equal(commits(world), before + 1);
  const { priority, depends_on, goal, acceptance } = await clone.show("T-2");
  assert.deepEqual([priority, depends_on, goal, acceptance], [0, [], "It is typed.", ["No `any`, anywhere."]]);
  assert.match((await clone.refused("lead", "amend", "T-1", "--priority", "soon")).message, /^no card was changed: --priority: write a whole number/);

  const { stdout } = await clone.expect(0, ["card", "show", "T-1", "--contract"]);
  await clone.expect(0, ["card", "amend", "-", "--agent", "lead"], { input: stdout.replace("Work on", "Finish") });
  assert.equal((await clone.show("T-1")).title, "Finish T-1");
  const { stderr } = await clone.expect(2, ["card", "amend", "T-1", "--agent", "lead"], { env: { EDITOR: "true", CLAUDECODE: "1" } });
  assert.match(stderr, /no editor can be opened here/);
  assert.match((await clone.expect(2, clone.line("lead", "amend", "T-1.md"))).stderr, /cannot read T-1.md/);
});

test("a task that is filed gets an id of its clone's own, once, and names the item in hand", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("T-1");
  await clone.act("w1", "claim", "T-1");
  const file = async (folder) => (await folder.act("w1", "add", "--title", "Fix the flaky test")).actions[0].card;
  const id = await file(clone);
  assert.deepEqual([await file(clone), (await clone.show(id)).source], [id, "T-1"]);
  const [one, other] = [world.folder(), world.folder()].map(withItems);
  assert.notEqual(await file(one), await file(other));
});

test("a small review goes by its hints, as they are printed", async (t) => {
  const { clone } = await team(t, native);
  await clone.task("T-1", "--review");
  const follow = (text, ...flags) => clone.ok(.../`agent-board ([^`]*)`[^`]*$/.exec(text)[1].replaceAll("'", "").split(" "), ...flags);
  const claimed = await clone.ok("card", "claim", "--next", "--agent", "w1");
  assert.doesNotMatch(claimed + (await clone.ok("card", "show", "T-1")), /criteri|acceptance/);
  await follow(claimed);
  await clone.act("critic", "review changes", "T-1", "It lacks a test.");
  assert.match(await clone.ok("card", "inbox", "--agent", "w1"), /Changes needed: It lacks a test\./);
  await follow((await clone.refused("w1", "done", "T-1")).hint);
  await follow((await clone.refused("lead", "done", "T-1")).hint);
  await follow((await clone.refused("w1", "done", "T-1")).hint, "--agent", "lead");
  assert.deepEqual(await clone.states(), ["T-1 done"]);
});

test("a human finishes another's task only once its work is seen to be merged", async (t) => {
  const { world, clone } = await team(t, native);
  const worker = withItems(world.clone());
  await clone.task("T-1");
  await worker.act("w1", "claim", "T-1");
  worker.git("switch", "-qc", "t-1");
  worker.write("pay.txt", "paid\n");
  worker.commit();
  assert.match((await clone.refused("pm", "done", "T-1")).message, /nothing shows that its work is merged/);
  worker.git("push", "-q", "origin", "t-1");
  assert.match((await clone.refused("pm", "done", "T-1")).message, /main lacks the changes of/);
  await worker.act("w1", "release", "T-1", "It only needs a merge.");
  assert.equal((await clone.refused("pm", "done", "T-1")).code, "not-merged");
  await land(clone, { "pay.txt": "paid\n" });
  assert.equal((await clone.act("pm", "done", "T-1")).list, "Done");

  await clone.task("T-3");
  worker.git("switch", "-qc", "mail");
  worker.write("mail.txt", "mailed\n");
  worker.commit();
  worker.git("push", "-q", "origin", "mail");
  await worker.ok(...note("w1", "start", "T-3", "Mine."));
  assert.match((await clone.refused("pm", "done", "T-3")).message, /main lacks the changes of the branch mail/);
  clone.pull();
  clone.git("merge", "-q", "--no-edit", "origin/mail");
  assert.equal((await clone.refused("pm", "done", "T-3")).hint, "push it");
  clone.push();

  await clone.task("T-2");
  clone.write("ship.txt", "shipped\n");
  assert.equal((await clone.refused("pm", "done", "T-2")).code, "uncommitted");
  clone.commit();
  clone.pull();
  clone.push();
  assert.equal((await clone.act("pm", "done", "T-2")).list, "Done");
});

test("a task that is held by a plain start is not done while its holder's work is unmerged", async (t) => {
  const { clone } = await team(t, native);
  await clone.task("T-1");
  await clone.ok(...note("w1", "start", "T-1", "Mine."));
  clone.write("pay.txt", "paid\n");
  assert.match((await clone.expect(1, note("w1", "done", "T-1", "It pays."))).stderr, /uncommitted changes: pay.txt/);
});

test("an approved task is not done while its work is nowhere to be seen", async (t) => {
  const { world, clone } = await team(t, native);
  const worker = withItems(world.clone());
  await clone.task("T-1", "--review");
  worker.git("switch", "-qc", "t-1");
  await worker.act("w1", "claim", "T-1");
  worker.write("pay.txt", "paid\n");
  worker.commit();
  await worker.act("w1", "report qa", "T-1", "It pays.");
  await clone.act("lead", "review approve", "T-1");
  assert.equal((await clone.refused("lead", "done", "T-1")).code, "not-merged");
});

test("the next claim avoids files that another worktree changes, and says why the last holder stopped", async (t) => {
  const { clone } = await team(t, native);
  for (const name of ["README.md", "docs/pay.md"]) await clone.ok("card", "add", "--id", name[0], "--title", `Improve ${name}`, "--agent", "lead");
  worktree(clone, "busy").write("README.md", "Changed.\n");
  assert.equal((await clone.act("w1", "claim", "--next")).card, "d");
  clone.git("switch", "-qc", "d");
  await clone.act("w1", "release", "d", "The sandbox is down.");
  assert.equal((await clone.act("w1", "claim", "--next")).branch, "r");
  assert.match(await clone.ok("card", "claim", "--next", "--agent", "w2"), /\| w1 had it on d, and last said: The sandbox is down\./);
});

test("the next claim avoids files that a holder has changed on its pushed branch", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.task("T-1");
  for (const name of ["README.md", "docs/pay.md"]) await clone.ok("card", "add", "--id", name[0], "--title", `Improve ${name}`, "--agent", "lead");
  const worker = withItems(world.clone());
  worker.git("switch", "-qc", "t-1");
  await worker.act("w1", "claim", "T-1");
  worker.write("README.md", "Changed.\n");
  worker.commit();
  worker.push();
  assert.equal((await withItems(world.clone()).act("w2", "claim", "--next")).card, "d");
});

test("--wait takes a task as it becomes ready, and ends when none is left", async (t) => {
  const { world, clone } = await team(t, native, "", { now: undefined });
  await clone.task("T-1");
  await clone.task("T-2", "--after", "T-1");
  await clone.act("w1", "claim", "T-1");
  const waiter = withItems(world.clone());
  assert.match((await waiter.refused("w2", "claim", "--next", "--wait", "--timeout", "0")).message, /the time ran out/);
  const waitAs = async (agent) => {
    const running = waiter.start(waiter.line(agent, "claim", "--next", "--wait"));
    let said = "";
    running.stderr.on("data", (text) => (said += text));
    await until(() => said.includes("this waits"));
    return running;
  };
  const first = await waitAs("w2");
  await clone.act("w1", "done", "T-1");
  assert.equal(JSON.parse((await first.done).stdout).card, "T-2");
  const second = await waitAs("w3");
  await waiter.act("w2", "done", "T-2");
  assert.equal(JSON.parse((await second.done).stdout).error.code, "none-left");
});

test("a decision is posted by its kind, and a listing says when one was replaced", async (t) => {
  const { clone } = await team(t, native);
  const first = (await clone.ok(...note("w1", "decision", "T-1", "Amounts are floats."))).trim();
  const second = (await clone.ok(...note("w2", "decision", "T-1", "Decision: amounts are cents.", "--resolves", first))).trim();
  for (const line of [["search", "amounts"], ["tail"]]) {
    const { stdout, stderr } = await clone.expect(0, line);
    assert.match(stdout, /finding .* Decision: amounts are cents\..*\n.*finding .* decision: Amounts are floats\./);
    assert.equal(stderr, `${first} was replaced by ${second}\n`);
  }
  assert.equal((await clone.expect(0, ["search", "amounts", "--open"])).stderr, "");
});
