// One-line tasks, `claim --next`, and what `card done` must know of the branch.
import assert from "node:assert/strict";
import { test } from "node:test";

import { HOSTILE, landed, outsideFrame } from "./support/agents.mjs";
import { contract } from "./support/cards.mjs";
import { check, note, start, team, withItems } from "./support/items.mjs";
import { native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";

const PATIENT = ["--timeout", "600"];

test("a task is added in one line, claimed with its goal and a branch, and finished in one command", async (t) => {
  const { clone } = await team(t, native);
  await clone.ok("card", "add", "--id", "T-1", "--title", `Fix #12: ${HOSTILE}`, "--owns", "a/*.{ts,js},b", "--agent", "lead");
  await clone.task("T-2", "--after", "T-1", "--review", "--priority", "0");
  const { stdout, stderr } = await clone.expect(0, ["card", "claim", "--next", "--agent", "w1"]);
  assert.match(stdout, /^T-1 v2 In Progress .*\| goal: Fix #12: .*card done T-1 --agent w1/s);
  assert.doesNotMatch(outsideFrame(stdout), /INJECTED/);
  assert.match(stderr, /git switch -c t-1\n/);
  const again = await clone.act("w1", "claim", "--next");
  assert.deepEqual([again.card, again.version, again.branch, again.acceptance.length], ["T-1", 2, "t-1", 0]);
  assert.equal((await clone.refused("w2", "claim", "--next")).code, "none-ready");
  assert.match((await clone.refused("w2", "done", "T-1")).hint, /for the implementer \(w1\): `agent-board card done T-1`/);

  const done = await clone.act("w1", "done", "T-1");
  assert.deepEqual([done.list, (await clone.act("w1", "done", "T-1")).id], ["Done", done.id]);
  assert.equal((await clone.act("w1", "claim", "--next")).card, "T-2");
  assert.match((await clone.refused("w1", "done", "T-2")).hint, /^run `agent-board card report qa T-2 'TEXT' --agent w1`$/);
  assert.deepEqual((await clone.show("T-1")).owns, ["a/*.{ts,js}", "b"]);
  await clone.ok("validate", "--remote");
});

test("an agent that only knows start and done finishes a task too, with a remote or without", async (t) => {
  const { world, clone } = await team(t, native);
  for (const folder of [clone, withItems(world.folder())]) {
    await folder.task("T-1");
    await folder.ok(...start("w1", "T-1"));
    assert.match((await folder.expect(0, note("w1", "done", "T-1", "Typed."))).stderr, /the card T-1 is now in Done/);
    assert.deepEqual(await folder.states(), ["T-1 done"]);
  }
});

test("a repeated closing note is one note, though card actions came after it", async (t) => {
  const { world, clone } = await team(t, native);
  for (const [id, kind] of [["T-1", "done"], ["T-2", "handoff"]]) {
    await clone.task(id);
    await clone.act("w1", "claim", id);
    const first = await clone.ok(...note("w1", kind, id, "Typed."));
    const ids = world.remote.ids();
    assert.deepEqual([await clone.ok(...note("w1", kind, id, "Typed.")), world.remote.ids()], [first, ids]);
  }
});

test("a done that names nothing finishes only the one task that its agent took", async (t) => {
  const { clone } = await team(t, native);
  const done = async (status, text) => (await clone.expect(status, ["post", "--agent", "w1", "--kind", "done", text])).stderr;
  for (const id of ["T-1", "T-2"]) await clone.task(id);
  await clone.act("w1", "claim", "T-1");
  await clone.act("lead", "dispatch", "T-2", "--implementer", "w1", "--due", "2h", "--branch", "t-2");
  assert.match(await done(1, "One."), /may not be meant for the card T-1.*card done T-1/s);
  await clone.act("w1", "done", "T-1");
  assert.match(await done(1, "Two."), /may not be meant for the card T-2/);
  await clone.act("w1", "report progress", "T-2", "Begun.");
  assert.match(await done(0, "Three."), /the card T-2 is now in Done/);
});

test("a task with a budget says how to report the spend, and is then finished", async (t) => {
  const { clone } = await team(t, native);
  await clone.add(contract("T-1", "review: false", "budget: {usd: 5}"));
  await clone.act("w1", "claim", "T-1");
  assert.match(await clone.ok("card", "show", "T-1"), /done by the implementer/);
  assert.match((await clone.refused("w1", "done", "T-1")).hint, /card report progress T-1 --spend usd=N/);
  await clone.act("w1", "report progress", "T-1", "--spend", "usd=2", "Typed.");
  assert.equal((await clone.act("w1", "done", "T-1")).list, "Done");
});

test("a redacted start still holds a card, and a redacted claim hides no branch in silence", async (t) => {
  const { clone } = await team(t, native);
  for (const id of ["T-1", "T-2"]) await clone.task(id);
  const plain = (await clone.json(...note("w1", "start", "T-1", "Mine."))).id;
  const claim = (await clone.act("w2", "claim", "T-2")).id;
  for (const id of [plain, claim]) await clone.ok("redact", id, "--push");
  assert.deepEqual((await clone.states()).toSorted(), ["T-1 held w1", "T-2 held w2"]);
  assert.match((await clone.expect(0, clone.line("w2", "done", "T-2"))).stderr, /a branch of T-2 was redacted/);
});

test("a card in review is said to be so, and one that has lost its contract gets a no", async (t) => {
  const { clone } = await team(t, native);
  await clone.add(contract("A"));
  await clone.act("worker", "claim", "A");
  await clone.handBack("A");
  assert.match(await clone.ok(...check("w2", "A")), /A is handed in/);
  assert.match((await clone.expect(0, start("w2", "A"))).stderr, /the card A is handed in/);
  clone.pull();
  clone.commit(Object.fromEntries(clone.list("board/artifacts").map((name) => [`board/artifacts/${name}`, null])));
  clone.push();
  assert.match((await clone.expect(1, check("w2", "A", "--for", "merge"))).stdout, /its contract is missing/);
  assert.match((await clone.expect(1, check("w2", "A"))).stdout, /its contract is missing/);
});

test("an owner's shares must reach as deep as the other card's", async (t) => {
  const { clone } = await team(t, native);
  await clone.add(contract("A", "owns: ['src/**']", "shares: ['src/*']"));
  for (const deep of ["src/**", "src/"]) {
    assert.match((await clone.refused("lead", "add", clone.draft(contract("B", `shares: ['${deep}']`)))).message, /does not share/);
  }
  await clone.add(contract("B", "shares: ['src/*.ts']"));
});

test("a wrong task is refused by its option", async (t) => {
  const { world, clone } = await team(t, native);
  const refusal = async (...flags) => (await clone.refused("lead", "add", "--id", "T-1", "--title", "Typings", ...flags)).message;
  assert.equal(await refusal("--priority", "high"), "no card was added: --priority: write a whole number; 0 is the most urgent");
  assert.match(await refusal("--after", "T-9"), /^no card was added: T-1 names T-9, which is neither/);
  for (const words of [["--id", "T-1"], ["--goal", "It is typed."], ["plan.md", "--review"]]) await clone.expect(2, clone.line("lead", "add", ...words));
  assert.deepEqual(world.remote.ids(), []);
});

test("contracts: priority, shared paths, route folders and a title with #", async (t) => {
  const { clone } = await team(t, native);
  const keys = (folder, priority) => [`owns: ['app/[${folder}]/page.tsx']`, "shares: [package.json]", `priority: ${priority}`];
  await clone.add(contract("A", ...keys("id", 2)), contract("B", ...keys("orderId", 1)));
  assert.equal((await clone.act("w1", "claim", "--next")).card, "B");
  clone.edit({ "package.json": "{}", "app/[orderId]/page.tsx": "", "app/[id]/page.tsx": "" });
  assert.equal((await clone.expect(1, ["card", "check", "B"])).stdout, "app/[id]/page.tsx\n");
  const cut = contract("C").replace("Work on C", "Fix issue #12 in parser");
  assert.match((await clone.refused("lead", "add", clone.draft(cut))).message, /md:3:18: .*put the value in quotes/);
});

test("eight clones drain twenty tasks, each exactly once and in dependency order", async (t) => {
  const { world, clone } = await team(t, native, "", { now: undefined });
  const before = (n) => [n - 7, n - 10].filter((other) => other >= 0).map((other) => `T-${other}`);
  const ids = Array.from({ length: 20 }, (_, n) => `T-${n}`);
  await clone.add(...ids.map((id, n) => contract(id, "review: false", `priority: ${20 - n}`, `depends_on: [${before(n)}]`)));
  const [taken, entries] = [[], { claim: {}, done: {} }];
  async function drain(folder, n) {
    while (taken.length < ids.length) {
      const claim = () => folder.run(folder.line(`w${n}`, "claim", "--next", ...PATIENT));
      const { status, stdout, stderr } = await until(claim, (ended) => !ended.stdout.includes("none-ready"));
      const { card, id, error } = JSON.parse(stdout);
      if (error?.code === "none-left") return;
      assert.equal(status, 0, stderr);
      taken.push(card);
      entries.claim[card] = id;
      entries.done[card] = (await folder.act(`w${n}`, "done", card, ...PATIENT)).id;
    }
  }
  await Promise.all(Array.from({ length: 8 }, () => withItems(world.clone())).map(drain));
  assert.deepEqual(taken.toSorted(), ids.toSorted());
  // By the files, since a claim may land in another writer's commit.
  const history = world.remote.git("log", "--reverse", "--name-only", "--diff-filter=A", "--format=%x00").split("\0");
  const place = (action, id) => history.findIndex((files) => files.includes(`board/entries/${entries[action][id]}.md`));
  for (const [n, id] of ids.entries()) {
    for (const other of before(n)) assert.ok(place("done", other) > 0 && place("done", other) < place("claim", id), `${id} after ${other}`);
  }
  assert.deepEqual([(await landed(world, "--kind", "start")).length, (await clone.json("card", "list", "--list", "done", "--fetch")).total], [20, 20]);
});

test("beside a board branch a claim on main proposes a branch, and work on another one counts too", async (t) => {
  const { clone } = await team(t, native, "branch = 'board'", { http: true });
  await clone.task("T-1");
  assert.equal((await clone.act("w1", "claim", "T-1")).branch, "t-1");
  clone.git("switch", "--quiet", "-c", "typings");
  clone.commit({ "a.txt": "work" });
  assert.match((await clone.refused("w1", "done", "T-1")).message, /lacks the changes of the branch typings/);
  clone.push("HEAD:main");
  assert.equal((await clone.act("w1", "done", "T-1")).list, "Done");
});

test("a task is not finished while its branch is unmerged", async (t) => {
  const { clone } = await team(t, native, "", { http: true });
  await clone.task("T-1");
  await clone.act("w1", "claim", "T-1");
  clone.git("switch", "--quiet", "-c", "t-1");
  clone.commit({ "a.txt": "work" });
  assert.equal((await clone.refused("w1", "done", "T-1")).code, "not-merged");
  assert.match((await clone.expect(1, note("w1", "done", "T-1", "Typed."))).stderr, /lacks the changes.*merge t-1 into main/s);
  clone.pull("origin", "main");
  clone.push("HEAD:main");
  assert.equal((await clone.act("w1", "done", "T-1")).list, "Done");
});

test("done is refused until the commit has the branch's changes, by a merge, a squash or a rebase", async (t) => {
  const { world, clone: lead } = await team(t, native, "", { http: true });
  const worker = withItems(world.clone());
  const merges = {
    merge: (branch) => worker.git("merge", "--quiet", "--no-edit", branch),
    squash: (branch) => [worker.git("merge", "--quiet", "--squash", branch), worker.commit()],
    rebase: (branch) => worker.git("cherry-pick", `${branch}~1`, branch),
  };
  await lead.add(...Object.keys(merges).map((id) => contract(id)));
  for (const [id, merge] of Object.entries(merges)) {
    worker.git("switch", "--quiet", "-c", id);
    worker.commit({ [`${id}.txt`]: "one\n" });
    worker.commit({ [`${id}.txt`]: "one\ntwo\n" });
    worker.push();
    await worker.act("worker", "claim", id);
    await worker.handBack(id);
    await lead.act("critic", "review approve", id, "--checked", "all");
    const done = ["lead", "done", id, "--commit", "origin/main", "--checked", "all"];
    const refs = lead.fingerprint();
    assert.match((await lead.refused(...done)).message, new RegExp(`lacks the changes of the branch ${id}`));
    assert.deepEqual(lead.fingerprint(), refs);

    worker.git("switch", "--quiet", "main");
    worker.pull();
    merge(id);
    // A later change to the same lines does not undo the merge.
    worker.commit({ [`${id}.txt`]: "three\n" });
    worker.push();
    lead.fetch();
    assert.equal((await lead.expect(0, lead.line(...done))).stderr, "");
  }
  lead.fsck();
});
