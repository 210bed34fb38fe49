// Which board a clone uses: an answer on who may work comes from the shared board, or says that it does not.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, renameSync } from "node:fs";
import { createHash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";

import { check, note, start, team } from "./support/items.mjs";
import { eachBackEnd, eachProgram, native } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const POST = ["post", "--agent", "worker", "--kind", "finding", "--push"];

test("with no origin, the only remote or the one that the default branch tracks has the board", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(0, start("first", "A-1"));
  const other = world.clone();
  other.git("remote", "rename", "origin", "upstream");
  await other.expect(1, start("second", "A-1"));
  other.git("remote", "add", "backup", world.bare("backup.git").url);
  await other.expect(1, check("second", "A-1"));

  other.git("branch", "--unset-upstream");
  for (const line of [check("second", "A-1"), start("second", "A-1"), ["search", "Mine"], [...POST, "Hello."]]) {
    assert.match((await other.expect(2, line)).stderr, /backup, upstream with `git config agent-board\.remote NAME`/);
  }
  assert.deepEqual(other.queued(), []);
  other.git("config", "agent-board.remote", "upstream");
  await other.expect(1, check("second", "A-1"));
  other.git("config", "agent-board.remote", "gone");
  assert.match((await other.expect(2, check("second", "A-1"))).stderr, /names no remote/);
});

test("a fork says which board it uses, and the configuration follows the choice", async (t) => {
  const { world } = await team(t, native, 'branch = "notes"');
  const fork = world.bare("fork.git", { files: { "README.md": "A fork.\n" } });
  const clone = world.clone({ remote: fork });
  clone.git("remote", "add", "upstream", world.remote.url);
  const lines = [check("a", "A-1"), start("a", "A-1"), ["brief"], ["init", "--dry-run"], ["doctor"], ["card", "claim", "--next", "--agent", "a"]];
  for (const line of lines) {
    const { stdout, stderr } = await clone.run(line);
    assert.equal((stdout + stderr).match(/board of origin, not of upstream; choose with `git config agent-board\.remote/g)?.length, 1, line[0]);
  }
  assert.equal((await clone.run(["search", "Mine"])).stderr, "");

  clone.git("config", "agent-board.remote", "upstream");
  const { stdout, stderr } = await clone.expect(0, start("a", "A-2"));
  assert.deepEqual([world.remote.ids("notes"), stderr], [[stdout.trim()], ""]);
});

test("a remote that only a conditional include defines is found", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(0, start("first", "A-1"));
  world.home.write("remote.inc", `[remote "origin"]\n\turl = ${world.remote.url}\n`);
  for (const scope of ["--local", "--global"]) {
    const other = world.clone();
    other.git("remote", "remove", "origin");
    other.git("config", scope, `includeIf.gitdir:**/${basename(other.path)}/.path`, join(world.home.path, "remote.inc"));
    await other.expect(1, check("second", "A-1"));
  }
});

test("a tracked queue file is not ours, in any version of git's index", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(3, [...POST, "--timeout", "0", "Planted."]);
  const [file] = clone.queued();
  const planted = `.agent-board/queues/${basename(dirname(file))}`;
  const other = world.clone();
  other.commit({ [`${planted}/0.txt`]: "", [`${planted}/${basename(file)}`]: readFileSync(file) });
  other.git("update-index", "--index-version", "4");
  await other.ok("sync");
  assert.deepEqual(world.remote.ids(), []);
});

test("two users' home folders on one host have separate queues, and a released queue is still found", async (t) => {
  const world = await World.create(t, native);
  world.home.write("ssh", `#!/bin/sh\nfor last; do host=$before; before=$last; done\ncd "${world.path}/\${host%@*}" && exec sh -c "$last"\n`, { mode: 0o755 });
  Object.assign(world.env, { GIT_SSH_COMMAND: join(world.home.path, "ssh"), GIT_SSH_VARIANT: "simple" });
  const [one, two] = ["one", "two"].map((user) => world.bare(`${user}/app.git`, { files: { "README.md": user } }));
  const first = world.clone({ remote: one });
  const second = world.clone({ remote: two, beside: first });
  first.git("remote", "set-url", "origin", "one@box:app.git");
  second.git("remote", "set-url", "origin", "two@box:app.git");
  const id = (await first.expect(3, [...POST, "--timeout", "0", "For one."])).stdout.trim();
  await second.ok("sync");

  const [file] = first.queued();
  const released = join(first.state, "queues", createHash("sha256").update("box/app").digest("hex").slice(0, 16));
  mkdirSync(released);
  renameSync(file, join(released, basename(file)));
  await second.ok("sync");
  await first.ok("sync");
  assert.deepEqual([one.ids(), two.ids(), first.queued()], [[id], [], []]);
});

test("a clone with no board inside one that has a board refuses, and says how to choose", async (t) => {
  const { world, clone } = await team(t, native);
  const library = world.bare("library.git", { files: { "lib.js": "" } });
  clone.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.path, "vendor/library");
  clone.git("init", "--quiet", "scratch");
  await clone.expect(0, start("first", "A-1"));
  for (const [path, up] of [["vendor/library", "../.."], ["scratch", ".."]]) {
    const inner = clone.at(path);
    for (const line of [check("second", "A-1"), start("second", "A-1"), note("second", "finding", "A-1", "Hello."), ["brief"]]) {
      assert.ok((await inner.expect(2, line)).stderr.includes(`\`-C ${up}\``));
    }
    await inner.expect(1, ["-C", up, ...check("second", "A-1")]);
    await inner.ok("init");
    await inner.expect(0, check("second", "A-1"));
  }
  assert.equal(library.commits(), 1);
});

test("AGENT_BOARD_PUSH=0 stops an exclusive start as --no-push does", async (t) => {
  const { world, clone } = await team(t, native);
  clone.env.AGENT_BOARD_PUSH = "0";
  await clone.expect(2, start("a", "A-1"));
  await clone.expect(2, ["run", "--agent", "a", "--package", "A-1", "--exclusive", "--", "true"]);
  assert.deepEqual(world.remote.ids(), []);
  await clone.expect(0, start("a", "A-1", "--push"));
});

test("sync exits 3 while a damaged or unadopted note waits", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(3, [...POST, "--timeout", "0", "Waiting."]);
  clone.git("remote", "set-url", "origin", world.bare("moved.git", { files: { "README.md": "" } }).url);
  await clone.expect(3, ["sync"]);
  await clone.ok("sync", "--adopt");
  await clone.expect(3, [...POST, "--timeout", "0", "Damaged."]);
  clone.stateFolder.write(clone.queued()[0].slice(clone.state.length), "{");
  await clone.expect(3, ["sync"]);
});

test("posting a queued note again does not drop it when it cannot land", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(3, [...POST, "--timeout", "0", "About the skunkworks."]);
  world.remote.commit({ "board/config.toml": "push = true\n[leaks]\ndeny = ['skunk']\n" });
  await clone.expect(1, [...POST, "About the skunkworks."]);
  assert.equal(clone.queued().length, 1);
});

test("sync --into-checkout writes no copy of a note that has landed unseen", async (t) => {
  const { world, clone } = await team(t, native);
  const id = (await clone.expect(3, [...POST, "--timeout", "0", "Once."])).stdout.trim();
  world.remote.commit({ [`board/entries/${id}.md`]: JSON.parse(readFileSync(clone.queued()[0], "utf8")).text });
  assert.match((await clone.expect(0, ["sync", "--into-checkout"])).stderr, /has landed already/);
  assert.deepEqual([clone.has(`board/entries/${id}.md`), clone.queued()], [false, []]);
});

test("a copy of the files with no .git refuses, wherever it lies", async (t) => {
  const { world, clone } = await team(t, native);
  await clone.expect(0, start("first", "A-1"));
  const unrelated = world.folder();
  unrelated.git("init", "--quiet");
  const copies = [[world.folder(), "board/config.toml"], [world.folder(), ".jj/repo"], [unrelated.at("copy"), "board/config.toml"]];
  for (const [copy, sign] of copies) {
    copy.edit({ [sign]: "", "src/a.js": "" });
    for (const line of [check("second", "A-1"), start("second", "A-1"), note("second", "finding", "A-1", "Hello."), ["status"], ["card", "claim", "--next", "--agent", "second"]]) {
      assert.match((await copy.at("src").expect(2, line)).stderr, /no \.git.*`-C FOLDER`/s, line[0]);
    }
    assert.deepEqual([copy.has("board/entries"), copy.queued()], [false, []]);
    await copy.expect(1, ["-C", clone.path, ...check("second", "A-1")]);
  }
  clone.write("second-workspace/board/config.toml", "");
  await clone.at("second-workspace").expect(1, check("second", "A-1"));
});

test("a note in the queue turns no no into a yes", async (t) => {
  const { clone } = await team(t, native);
  const post = (kind, ...flags) => ["post", "--agent", "first", "--kind", kind, "--package", "A-1", ...flags, "Text."];
  await clone.expect(0, start("first", "A-1"));
  await clone.expect(3, post("handoff", "--timeout", "0"));
  assert.match((await clone.expect(1, check("second", "A-1"))).stderr, /would change that, but have not landed/);
  await clone.ok("sync");
  assert.equal((await clone.expect(0, check("second", "A-1"))).stderr, "");
});

eachProgram((program) => {
  test("a reftable clone knows its branch and its remote's notes", async (t) => {
    const { world, clone } = await team(t, program);
    const id = await clone.post("first", "finding", "Early.");
    const other = world.clone({ flags: ["--ref-format=reftable"] });
    other.git("switch", "--quiet", "-c", "work", "HEAD~1");
    assert.deepEqual(await other.ids("search", "Early", "--offline"), [id]);
    await other.post("second", "finding", "Late.");
    assert.equal((await other.entries("search", "Late"))[0].branch, "work");
  });
});

eachBackEnd((program) => {
  test("a push URL counts only where readers will find the note", async (t) => {
    const { world, clone } = await team(t, program, "", { http: true });
    const fork = world.bare("fork.git");
    fork.commit({ "README.md": "A fork.\n" });
    clone.git("remote", "set-url", "--push", "origin", fork.url);
    assert.match((await clone.expect(3, [...POST, "Hello."])).stderr, /push URL leads to another repository/);
    await clone.expect(2, start("a", "A-1"));
    assert.match((await clone.run(["doctor"])).stdout, /push URL/);

    clone.git("remote", "set-url", "--push", "--add", "origin", world.remote.url);
    await clone.ok("sync");
    assert.deepEqual([world.remote.ids().length, fork.ids()], [1, []]);
  });

  test("where the URLs do not tell, the fetch URL is asked after the push", async (t) => {
    const { world, clone } = await team(t, program, "", { http: true });
    const alias = (remote) => remote.url.replace("127.0.0.1", "localhost");
    clone.git("remote", "set-url", "--push", "origin", alias(world.remote));
    await clone.expect(0, [...POST, "By another name."]);

    const fork = world.bare("fork.git");
    world.remote.git("push", "--quiet", fork.path, "main");
    clone.git("remote", "set-url", "--push", "origin", alias(fork));
    for (const line of [[...POST, "Astray."], ["sync"]]) assert.match((await clone.expect(3, line)).stderr, /push URL/);
  });
});
