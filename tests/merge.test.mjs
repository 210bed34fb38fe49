// `merge`: rebase, check, push and finish.
import assert from "node:assert/strict";
import { test } from "node:test";

import { withItems } from "./support/items.mjs";
import { LIB, claimed, codeOf, hook, passes, project, projectFiles } from "./support/merging.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const CALLER = { "uses/new": "refund\n" };
const RENAME = { "lib.txt": LIB.replace("refund", "repay") };
const tip = (world) => world.remote.git("rev-parse", "main");

eachProgram((program) => {
  test("of two changes that pass alone and fail together, the second is stopped, and lands once it is mended", async (t) => {
    const { world, lead, worker } = await project(t, program, { http: true });
    const first = await worker("T-1", RENAME);
    const second = await worker("T-2", CALLER);
    const merged = await first.merge(0, "Renamed.");
    assert.deepEqual([merged.status, merged.state, merged.commit, merged.checks], ["merged", "done", tip(world), 1]);
    const card = await lead.show("T-1");
    assert.deepEqual([card.list, card.commit, card.check, card.trail.at(-1).text], ["Done", tip(world), "sh check.sh", "Renamed."]);

    const { error } = await second.merge(1);
    assert.equal(error.code, "check-failed");
    assert.match(error.message, /exited 3.*\| uses\/new: refund is not defined\nMerged since this work began: T-1\./s);
    assert.match((await second.merge(1)).error.message, /began: T-1/);
    assert.equal(tip(world), merged.commit);
    second.commit({ "uses/new": "repay\n" });
    assert.match(await second.ok("merge"), /^T-2 is done: main has [0-9a-f]{10}, and the check passed on it\.\n$/);
    assert.equal(second.git("rev-parse", "HEAD"), tip(world));
    assert.equal(passes(world).at(-1), codeOf(second, "HEAD"));
    assert.equal(world.remote.git("for-each-ref", "refs/agent-board/merging"), "");

    const ids = world.remote.ids("board");
    assert.equal((await second.merge(0)).checks, 0);
    assert.deepEqual(world.remote.ids("board"), ids);
  });

  test("a check is stopped at its time limit, with all that it started", async (t) => {
    const { world, worker } = await project(t, program, { check: `echo begun; trap 'touch "$HOME/tidied"; exit' TERM; timeout 60 sh -c 'sleep 3; touch "$HOME/late"' & wait`, merge: "timeout_seconds = 1" });
    const { error } = await (await worker("T-1", CALLER)).merge(1);
    assert.match(error.message, /stopped at its limit of 1 s.*\| begun/s);
    await new Promise((done) => setTimeout(done, 1500));
    assert.deepEqual([world.home.has("tidied"), world.home.has("late")], [true, false]);
  });
});

test("a conflict changes nothing, and names the files, their item and the command", async (t) => {
  const { world, worker } = await project(t, native);
  const first = await worker("T-1", RENAME);
  const second = await worker("T-2", { "lib.txt": LIB.replace("refund", "return"), "README.md": "Ours.\n" });
  first.commit({ "uses/other": "charge\n" });
  await first.merge(0);
  const byHand = world.remote.commit({ "README.md": "Theirs.\n" });
  const before = second.fingerprint();
  const { error } = await second.merge(1);
  assert.equal(error.code, "conflict");
  assert.match(error.message, new RegExp(`t-2 conflicts with main in:\n  README.md, changed by commit ${byHand.slice(0, 10)}\n  lib.txt, changed by T-1\n`));
  assert.match(error.hint, /`git fetch origin && git rebase origin\/main`/);
  assert.deepEqual(second.fingerprint(), before);

  second.fetch();
  assert.throws(() => second.git("rebase", "origin/main"));
  assert.match((await second.merge(1)).error.message, /a rebase is under way/);
});

test("it refuses before the check: uncommitted files, a no from the board, no work, and a finish that would fail", async (t) => {
  const { world, lead, worker } = await project(t, native);
  const own = await worker("T-1");
  const refusal = async (...flags) => (await own.merge(1, ...flags)).error;
  assert.equal((await refusal()).code, "nothing-to-merge");
  own.commit(CALLER);
  own.git("revert", "--no-edit", "HEAD");
  assert.equal((await refusal()).code, "nothing-to-merge");
  own.commit({ ...CALLER, ".gitignore": "build/\n" });
  own.edit({ "lib.txt": "edited", "new/file": "new", "build/cache": "ignored" });
  own.git("config", "status.showUntrackedFiles", "no");
  assert.match((await refusal()).message, /uncommitted changes: lib.txt, new\/file$/);
  own.git("stash", "--quiet", "--include-untracked");

  await lead.task("T-2");
  assert.match((await refusal("--package", "T-2")).hint, /card claim T-2/);
  assert.match((await refusal("--package", "T1")).message, /t-1 is that of T-1, not of T1/);
  assert.equal((await refusal("--agent", "another", "--package", "T-1")).code, "held");
  assert.equal((await refusal("The key is in /home/someone/key.")).code, "forbidden-pattern");
  const blocker = await lead.post("lead", "blocker", "Not yet.", "--package", "T-1");
  assert.equal((await refusal()).code, "blocked");
  await lead.post("lead", "finding", "Now.", "--resolves", blocker);

  own.push();
  world.remote.commit({ "uses/suggested": "charge\n" }, { branch: "t-1" });
  assert.match((await refusal()).message, /origin\/t-1 has work on T-1 that this worktree lacks/);
  assert.deepEqual(passes(world), []);
  own.pull("origin", "t-1");
  await own.merge(0);
});

test("the check sees just the commit's files, and the rebase overwrites none of the user's", async (t) => {
  const { world, worker } = await project(t, native);
  world.remote.commit({ ".gitignore": ".env\ngenerated\n" });
  const own = await worker("T-1", CALLER);
  const refusal = async (exit = 1) => (await own.merge(exit)).error.message;
  for (const flag of ["skip-worktree", "assume-unchanged"]) {
    own.git("update-index", `--${flag}`, "lib.txt");
    assert.match(await refusal(), /would not see the commit's own version of: lib.txt$/);
    own.git("update-index", `--no-${flag}`, "lib.txt");
  }
  own.git("sparse-checkout", "set", "board");
  assert.match(await refusal(), /own version of: uses/);
  own.git("sparse-checkout", "disable");

  own.edit({ ".env": "mine", generated: "stale" });
  world.remote.commit({ ".gitignore": "", ".env": "theirs" });
  assert.match(await refusal(2), /would be overwritten.*\.env/);
  assert.equal(own.read(".env"), "mine");
  own.remove(".env");
  assert.match(await refusal(), /uncommitted changes: generated$/);
  assert.deepEqual(passes(world), []);
});

test("it pushes no submodule's commit that others cannot fetch, and nothing to a push URL that leads elsewhere", async (t) => {
  const { world, worker } = await project(t, native);
  const own = await worker("T-1");
  own.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", world.bare("inner.git", { files: { a: "a" } }).path, "inner");
  own.at("inner").commit({ a: "not pushed" });
  own.commit();
  assert.match((await own.merge(1)).error.message, /submodule paths/);
  own.at("inner").git("push", "--quiet");
  const fork = world.bare("fork.git");
  own.git("config", "remote.origin.pushurl", fork.path);
  assert.match((await own.merge(2)).error.message, /push URL leads to another repository/);
  own.git("config", "--unset", "remote.origin.pushurl");
  await own.merge(0);
  assert.deepEqual(fork.files(), []);
});

test("work that waits for a review does not land under the name of the next task", async (t) => {
  const { lead, worker } = await project(t, native);
  const own = await worker("T-1", { "uses/risky": "refund\n" }, "--review");
  await own.act(own.agent, "report qa", "T-1", "--criterion", "1 pass it ran");
  await lead.task("T-2");
  assert.match((await own.expect(0, ["card", "claim", "--next"])).stderr, /git switch -c t-2 --no-track origin\/main\n/);
  own.commit({ "uses/plain": "charge\n" });
  assert.match((await own.merge(1, "--package", "T-2")).error.message, /t-1 is that of T-1, not of T-2/);
  own.git("switch", "--quiet", "-c", "t-2");
  own.git("branch", "--force", "t-1", "HEAD^");
  assert.match((await own.merge(1)).error.message, /t-2 has the work of T-1 too, which is not approved/);
  await own.expect(1, ["check", "--package", "T-2", "--for", "merge"]);
  own.git("rebase", "--quiet", "--onto", "origin/main", "t-1");
  await own.merge(0);
});

test("the check is the default branch's, and with none it exits 2", async (t) => {
  const { world, worker } = await project(t, native, { check: "exit 7" });
  const own = await worker("T-1", projectFiles({ check: "true" }));
  assert.match((await own.merge(1)).error.message, /exited 7/);
  world.remote.commit({ "board/config.toml": "push = true\nbranch = 'board'\n" });
  const { error } = await own.merge(2);
  assert.equal(error.code, "no-check");
  assert.match(error.hint, /init --check/);
});

test("a check that changes the files has not tested the commit, and its output is masked and harmless", async (t) => {
  const { world, worker } = await project(t, native, { check: "echo more >> lib.txt" });
  const own = await worker("T-1", CALLER);
  assert.match((await own.merge(1)).error.message, /after the check, this worktree has uncommitted changes: lib.txt/);
  own.git("checkout", "--quiet", ".");
  world.remote.commit(projectFiles({ check: String.raw`seq 5000; printf '\033[2J%s\n' "$API_TOKEN" >&2; false` }));
  const { stderr } = await own.expect(1, ["merge"], { env: { API_TOKEN: "s3cr3t-value-0123456789" } });
  assert.match(stderr, /\| 5000\n {2}\| \uFFFD\[2J\[redacted\]\n/i);
  assert.ok(stderr.length < 1500 && !stderr.includes("s3cr3t"));
});

test("code that lands during the check costs another, the board's own commits do not, and a blocker stops the push", async (t) => {
  const check = 'sh check.sh && touch left-by-check && if [ -e "$HOME/meanwhile" ]; then mv "$HOME/meanwhile" "$HOME/now"; sh "$HOME/now"; fi';
  const { world, lead, worker } = await project(t, native, { settings: "", check });
  const post = (kind, id) => `${native.command[0]} -C ${lead.path} post --agent lead --kind ${kind} --package ${id} Meanwhile.`;
  const cases = [
    ["T-1", post("finding", "T-1"), 1],
    ["T-2", `cd ${lead.path} && git pull -q && echo charge > uses/by-hand && git add uses && git commit -qm Hand && git push -q`, 2],
  ];
  for (const [id, meanwhile, checks] of cases) {
    const own = await worker(id, { [`uses/${id}`]: "refund\n" });
    world.home.write("meanwhile", meanwhile);
    const merged = await own.merge(0);
    assert.equal(merged.checks, checks);
    assert.equal(passes(world).at(-1), codeOf(own, merged.commit));
    assert.equal(world.remote.git("rev-parse", "main^"), merged.commit);
  }
  const own = await worker("T-3", CALLER);
  world.home.write("meanwhile", post("blocker", "T-3"));
  assert.equal((await own.merge(1)).error.code, "blocked");
  assert.ok(!world.remote.files().includes("uses/new"));
});

test("the user's pre-push hook runs once, for the checked commit, and its no is final", async (t) => {
  const { world, worker } = await project(t, native);
  const own = await worker("T-1", CALLER);
  hook(own, "pre-push", 'echo "$1 $(cut -d " " -f 2,3)" >> .git/offered; echo "Total 5: connection refused"; test -e .git/fine');
  const before = tip(world);
  assert.match((await own.merge(1)).error.message, /pre-push hook refused.*Total 5: connection refused/s);
  assert.equal(tip(world), before);
  own.edit({ ".git/fine": "", ".git/offered": null });
  const { commit } = await own.merge(0);
  assert.equal(own.read(".git/offered"), `origin ${commit} refs/heads/main\n`);
});

test("a rebase keeps each commit's author and message, a squash makes one, and a merge commit's own changes survive", async (t) => {
  const { world, worker } = await project(t, native);
  const log = (count) => world.remote.git("log", `-${count}`, "--format=%an %at %B", "main").replaceAll(/\n+/g, "|");
  const twoCommits = async (id) => {
    const own = await worker(id);
    for (const step of ["one", "two"]) {
      own.write(`uses/${id}-${step}`, "refund\n");
      own.git("add", ".");
      own.git("commit", "--quiet", "--author", "Änne <a@example.com>", "--date", "@1700000000", "-m", `Step ${step}\n\nWhy.`);
    }
    world.remote.commit({ [`${id}.txt`]: "meanwhile" });
    return own;
  };
  await (await twoCommits("T-1")).merge(0);
  assert.equal(log(3), "Änne 1700000000 Step two|Why.|Änne 1700000000 Step one|Why.|Test 1790000000 Change");
  await (await twoCommits("T-2")).merge(0, "--squash");
  assert.equal(log(2), "Änne 1700000000 Work on T-2|Step one|Why.|Step two|Why.|Test 1790000000 Change");

  const own = await twoCommits("T-3");
  own.fetch();
  own.git("merge", "--quiet", "--no-commit", "origin/main");
  own.commit({ "only-in-the-merge.txt": "kept" });
  world.remote.commit({ "later.txt": "later" });
  assert.match((await own.expect(0, ["merge"])).stderr, /become one/);
  assert.equal(world.remote.file("only-in-the-merge.txt"), "kept");

  world.remote.commit(projectFiles({ merge: "squash = true" }));
  await (await twoCommits("T-4")).merge(0);
  assert.match(log(1), /Work on T-4/);
  await (await twoCommits("T-5")).merge(0, "--no-squash");
  assert.match(log(1), /^\S+ \d+ Step two/);
});

test("it merges from a detached HEAD, from the default branch itself, and from shallow and partial clones", async (t) => {
  const { world, lead } = await project(t, native, { http: true });
  world.remote.git("config", "uploadpack.allowFilter", "true");
  const places = {
    "T-1": [[], (own) => own.git("switch", "--quiet", "--detach")],
    "T-2": [[], (own) => own.git("switch", "--quiet", "-C", "main")],
    "T-3": [["--depth=1"], () => {}],
    "T-4": [["--filter=blob:none"], () => {}],
  };
  for (const [id, [flags, move]] of Object.entries(places)) {
    await lead.task(id);
    const own = await claimed(world.clone({ flags }), id);
    move(own);
    own.commit({ "lib.txt": `${own.read("lib.txt")}${id}\n` });
    world.remote.commit({ "lib.txt": `${id}-theirs\n${world.remote.file("lib.txt")}` });
    await own.ok("check", "--package", id, "--for", "merge");
    assert.equal((await own.merge(0)).commit, tip(world));
    assert.match(world.remote.file("lib.txt"), new RegExp(`^${id}-theirs\n.*\n${id}\n$`, "s"));
  }
});

test("an item with no card is finished by a note, and a reviewed card is left for its owner", async (t) => {
  const { world, lead, worker } = await project(t, native);
  const plain = withItems(world.clone());
  await plain.post("solo", "start", "Mine.", "--package", "OPS-1", "--exclusive");
  plain.commit({ "uses/ops": "charge\n" });
  const { commit } = await plain.json("merge", "--agent", "solo", "Tidied.");
  const [done] = await lead.entries("search", "--fetch", "--kind", "done");
  assert.equal(done.body, `Tidied.\nMerged into main as ${commit.slice(0, 10)}, where \`sh check.sh\` passed.`);

  const own = await worker("T-1", CALLER, "--review", "--criterion", "It runs.");
  assert.equal((await own.merge(1)).error.code, "unapproved");
  await own.act(own.agent, "report qa", "T-1", "--criterion", "1 pass it ran");
  await lead.act("critic", "review approve", "T-1", "--checked", "all");
  world.remote.commit({ "later.txt": "later" });
  const merged = await own.merge(0);
  assert.deepEqual([merged.state, merged.next], ["in-review", `agent-board card done T-1 --commit ${merged.commit.slice(0, 10)} --checked all`]);
  assert.match(await lead.ok("card", "inbox", "--agent", "lead", "--fetch"), /T-1 .* done +Merged as/);
  assert.equal((await own.merge(0)).checks, 0);
  await lead.act("lead", "done", "T-1", "--checked", "all");
  assert.equal((await lead.show("T-1")).commit, merged.commit);
});

for (const isPrivate of [false, true]) {
  test(`${isPrivate ? "on a private board" : "with no remote"} it moves the local default branch, and spares uncommitted work`, async (t) => {
    const world = await World.create(t, native, { files: { ...projectFiles(), "board/config.toml": null } });
    const lead = withItems(world.clone());
    if (!isPrivate) lead.git("remote", "remove", "origin");
    await lead.ok("init", "--check", "sh check.sh", ...(isPrivate ? ["--local"] : []));
    lead.commit();
    const before = tip(world);
    const worker = async (id, files) => {
      await lead.task(id);
      lead.git("worktree", "add", "--quiet", "--detach", `../${id}`, "main");
      const own = await claimed(lead.at(`../${id}`), id);
      own.edit(files);
      own.git("add", ...Object.keys(files));
      own.git("commit", "--quiet", "-m", id);
      return own;
    };
    const [first, second] = [await worker("T-1", { "uses/a": "charge\n" }), await worker("T-2", RENAME)];
    lead.git("config", "merge.autoStash", "true");
    lead.write("lib.txt", `${LIB}unsaved\n`);
    await first.merge(0);
    assert.deepEqual([lead.read("uses/a"), lead.read("lib.txt")], ["charge\n", `${LIB}unsaved\n`]);
    assert.match((await second.merge(1)).error.message, /has main checked out, with uncommitted work in the way.*lib.txt/);
    assert.equal(lead.read("lib.txt"), `${LIB}unsaved\n`);

    lead.git("switch", "--quiet", "-c", "elsewhere");
    assert.equal((await second.merge(0)).commit, lead.git("rev-parse", "main"));
    assert.deepEqual((await lead.states()).toSorted(), ["T-1 done", "T-2 done"]);
    assert.equal(lead.git("for-each-ref", "refs/agent-board/merging"), "");
    assert.equal(tip(world), before);
  });
}
