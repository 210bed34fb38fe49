// A protected main, and each way out: a board branch, a board repository, and the pull request.
import assert from "node:assert/strict";
import { test } from "node:test";

import { GitServer } from "./support/git-server.mjs";
import { eachBackEnd, native } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const POST = ["post", "--agent", "worker", "--kind", "finding", "--push"];
const ON_A_BRANCH = { "board/config.toml": 'branch = "agent-board"\n' };

async function protectedWorld(t, program, files) {
  const world = await World.create(t, program, { http: true, files });
  world.remote.hook("pre-receive", "! grep -q refs/heads/main || { echo 'GH006: Protected branch update failed'; exit 1; }");
  return world;
}

test("a worktree from before the board branch was configured lands on it", async (t) => {
  const world = await World.create(t, native, { http: true, files: { "board/config.toml": 'branch = "main"\n' } });
  const clone = world.clone();
  clone.git("worktree", "add", "--quiet", "../old");
  await clone.ok("tail");
  world.remote.commit(ON_A_BRANCH);
  const id = await clone.at("../old").post("worker", "finding", "Hello.", "--push");
  assert.deepEqual([world.remote.ids("agent-board"), world.remote.ids("main")], [[id], []]);
});

test("sync --into-checkout moves queued notes into the working tree", async (t) => {
  const world = await protectedWorld(t, native);
  const clone = world.clone();
  const { stdout } = await clone.expect(3, [...POST, "By pull request."]);
  assert.equal(await clone.ok("sync", "--into-checkout"), stdout);
  assert.deepEqual([clone.list("board/entries"), clone.queued()], [[`${stdout.trim()}.md`], []]);
  await clone.ok("validate", "--pr-base", "origin/main");
});

test("sync --render moves a board onto its branch, heals it, and then has nothing to do", async (t) => {
  const [long, leaky] = [entry({ body: "word ".repeat(60).trim() }), entry({ suffix: "0001", body: "Ask someone@example.com" })];
  const [merged, later] = [entry({ suffix: "0002", body: "A name that must go." }), entry({ suffix: "0002", body: "[redacted]" })];
  const world = await protectedWorld(t, native, { ...ON_A_BRANCH, ...filesOf(long, leaky, merged) });
  const clone = world.clone();
  await clone.ok("sync", "--render");
  await clone.ok("sync", "--render");
  assert.deepEqual([world.remote.ids("agent-board"), world.remote.commits("agent-board")], [[long.id, merged.id], 1]);
  await clone.ok("validate", "--remote", "--check-generated");

  world.remote.commit(filesOf(later));
  await clone.ok("sync", "--render");
  assert.equal(world.remote.file(merged.path, "agent-board"), later.text);
  assert.doesNotMatch(world.remote.file("AGENT-BOARD.md", "agent-board"), /must go/);
});

test("sync --render makes a digest current after a merge, and validate --remote tells", async (t) => {
  const world = await World.create(t, native, { http: true });
  const clone = world.clone();
  await clone.ok(...POST, "First.");
  world.remote.commit(filesOf(entry({ body: "Merged.\n" })));
  const { stdout } = await clone.expect(1, ["validate", "--remote", "--check-generated"]);
  assert.match(stdout, /stale-digest.*format\[/s);
  await clone.ok("sync", "--render");
  await clone.ok("validate", "--remote", "--check-generated");
});

test("several repositories share the board that remote names", async (t) => {
  const world = await World.create(t, native, { http: true });
  const board = world.bare("board.git", { branch: "unborn" });
  const files = { "board/config.toml": `remote = "${board.url}"\nbranch = "notes"\n` };
  const [one, two] = ["one.git", "two.git"].map((name) => world.clone({ remote: world.bare(name, { files }) }));
  const first = await one.post("one", "start", "From one.", "--push");
  const second = await two.post("two", "start", "From two.", "--push");
  assert.deepEqual([board.ids("notes"), await one.ids("tail", "--fetch")], [[first, second], [second, first]]);
  assert.deepEqual([one.remote.commits(), two.remote.commits()], [1, 1]);
});

test("a remote in the configuration runs no command", async (t) => {
  const world = await World.create(t, native, { http: true });
  world.home.git("config", "--global", "protocol.allow", "always");
  const clone = world.clone();
  for (const remote of ["--upload-pack=touch ran", "ext::sh -c touch% ran", "ssh://-oProxyCommand=touch%20ran/x", "fd::7", "./inner"]) {
    world.remote.commit({ "board/config.toml": `remote = "${remote}"\n` });
    assert.match((await clone.expect(3, [...POST, "Hello."])).stderr, /`remote` in board\/config.toml/);
    assert.match((await clone.expect(0, ["tail", "--fetch"])).stderr, /warning: `remote`/);
  }
  assert.deepEqual([clone.has("ran"), world.remote.ids()], [false, []]);
});

eachBackEnd((program) => {
  test("one refused push, exit 3 and the ways out; the queue then follows the board's branch", async (t) => {
    const world = await protectedWorld(t, program);
    const [clone, reader] = [world.clone(), world.clone()];
    const { stdout, stderr } = await clone.expect(3, [...POST, "Hello."]);
    assert.equal(world.server.pushes.length, 1);
    assert.match(stderr, /GH006.*branch = "agent-board".*--into-checkout/s);

    world.remote.commit(ON_A_BRANCH);
    assert.equal(await clone.ok("sync"), stdout);
    assert.deepEqual(world.remote.files("agent-board"), ["AGENT-BOARD.md", `board/entries/${stdout.trim()}.md`]);
    assert.equal(world.remote.commits("agent-board"), 1);
    assert.deepEqual(await reader.ids("tail"), [stdout.trim()]);
  });

  test("no credential goes to another host that the configuration names", async (t) => {
    const world = await World.create(t, program, { http: true });
    const other = await GitServer.start(world.path, world.env);
    t.after(() => other.stop());
    other.token = "nobody-has-this";
    world.remote.commit({ "board/config.toml": `remote = "${other.url}/remote.git"\n` });
    const clone = world.clone();
    clone.env.AGENT_BOARD_TOKEN = "a-token-for-tests";
    clone.git("config", "http.extraheader", "Authorization: Basic c2VjcmV0");
    clone.git("config", "credential.helper", "!f() { echo username=me; echo password=from-a-helper; }; f");
    await clone.expect(3, [...POST, "Hello."]);
    assert.deepEqual([...new Set(other.requests.map((request) => request.authorization))], [undefined]);
  });
});
