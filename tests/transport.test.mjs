// What git and servers do to a landing: each accident heals, or its real cause is named.
import assert from "node:assert/strict";
import { chmodSync, cpSync, readFileSync, readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { eachBackEnd, eachProgram, npx, npxIsomorphic, programs } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const POST = ["post", "--agent", "worker", "--kind", "finding", "--push"];
const ON_A_BRANCH = { "board/config.toml": 'branch = "agent-board"\n' };

/** Posts a note that must stay in the queue, and gives all that was said about it. */
async function queued(clone, options) {
  return (await clone.expect(3, [...POST, "Hello."], options)).stderr;
}

async function pushCheck(clone) {
  return JSON.parse((await clone.run(["doctor", "--json"])).stdout).checks.find(({ name }) => name === "push");
}

/** Makes the next push lose a race, either before the remote lists its refs for it or after. */
function loseOnce(world, remote, isLate) {
  let hasLost = false;
  world.server.intercept = ({ url, isPush }) => {
    if (hasLost || !(isLate ? isPush : url.includes("git-receive-pack"))) return;
    hasLost = true;
    remote.commit({ "other.txt": `${isLate}` });
  };
}

eachBackEnd((program) => {
  test("a lost race is tried again, whatever the remote and branch are called and the server says", async (t) => {
    const world = await World.create(t, program, { http: true });
    const remote = world.bare("zerofs.git", { files: { "a.txt": "1\n" }, branch: "gh006-enospc" });
    remote.hook("pre-receive", "echo 'Mind that this is a protected branch, with no space left. HTTP 403'");
    const clone = world.clone({ remote });
    for (const isLate of [false, true]) {
      loseOnce(world, remote, isLate);
      await clone.ok(...POST, `Late: ${isLate}.`);
    }
    assert.deepEqual([remote.ids().length, remote.commits()], [2, 5]);
  });

  test("a refusal is final, whatever the server says", async (t) => {
    const world = await World.create(t, program, { http: true });
    world.remote.hook("pre-receive", "echo 'no space left'; echo '! [rejected] (fetch first)'; exit 1");
    assert.match(await queued(world.clone()), /refused the push.*no space left/);
    assert.equal(world.server.pushes.length, 1);
  });

  test("GitHub's fatal error in commit_refs is tried again", async (t) => {
    const world = await World.create(t, program, { http: true });
    const packet = (text) => (text.length + 4).toString(16).padStart(4, "0") + text;
    const report = `${packet("unpack ok\n")}${packet("ng refs/heads/main failure\n")}0000`;
    const reply = `${packet("\x02fatal error in commit_refs\n")}${packet(`\x01${report}`)}0000`;
    world.server.intercept = ({ isPush }) => isPush && world.server.pushes.length === 1 && Buffer.from(reply);
    const id = await world.clone().post("worker", "finding", "Once.", "--push");
    assert.deepEqual([world.remote.ids(), world.server.pushes.length], [[id], 2]);
  });

  test("a branch whose name rules out the board's is named, by doctor too", async (t) => {
    const world = await World.create(t, program, { http: true, files: ON_A_BRANCH });
    world.remote.git("branch", "agent-board/setup");
    const clone = world.clone();
    assert.match(await queued(clone), /clashes.*agent-board\/setup.*rename or delete/s);
    assert.match((await pushCheck(clone)).message, /agent-board\/setup/);
    world.remote.git("branch", "--move", "agent-board/setup", "setup");
    assert.deepEqual((await clone.json("sync")).landed, world.remote.ids("agent-board"));
  });

  test("a stale lock on the remote is not taken for other pushes", async (t) => {
    const world = await World.create(t, program, { http: true });
    world.remote.write("refs/heads/main.lock", "");
    const { stderr } = await world.clone().expect(3, [...POST, "--timeout", "600", "Hello."]);
    assert.match(stderr, /no other push moved it.*main\.lock/);
  });

  test("a repository that is hidden, or closed to writing, names access as the cause", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    world.server.intercept = () => 404;
    assert.match(await queued(clone), /hides it from this login.*give this login access/s);
    world.server.intercept = ({ url }) => url.includes("git-receive-pack") && 403;
    assert.match(await queued(clone), /lacks access.*give it write access/s);
  });

  test("doctor's trial push starts nothing, and a rule against it is no fault", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    for (const hook of ["post-receive", "post-update"]) world.remote.hook(hook, "touch deployed");
    assert.match((await pushCheck(clone)).message, /takes this login for pushes/);
    assert.deepEqual([world.server.pushes.length, world.remote.has("deployed")], [1, false]);
    world.remote.hook("pre-receive", "! grep -v refs/heads/");
    assert.match((await pushCheck(clone)).message, /only a real one shows/);
  });

  test("any one ref or object of a private cache may be cut short", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone({ flags: ["--depth=1"] });
    await clone.ok(...POST, "First.");
    const [tip, saved] = [world.remote.git("rev-parse", "main"), `${clone.state}-saved`];
    cpSync(clone.state, saved, { recursive: true });
    const files = readdirSync(saved, { recursive: true }).filter((path) => /\.git.(refs|objects)./.test(path) && statSync(join(saved, path)).isFile());
    assert.ok(files.length >= 8, `${files}`);
    for (const [place, path] of files.entries()) {
      clone.stateFolder.remove(".");
      cpSync(saved, clone.state, { recursive: true });
      world.remote.git("update-ref", "refs/heads/main", tip);
      const file = join(clone.state, path);
      chmodSync(file, 0o644);
      truncateSync(file, place % 2 === 0 ? 0 : statSync(file).size >> 1);
      await clone.ok(...POST, `After ${place}.`);
      assert.equal(world.remote.ids().length, 2, path);
    }
    world.remote.fsck();
  });

  test("a broken ref of ours in the clone heals, and git fetch works again", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    // isomorphic-git writes no ref there, but heals one that is cut short.
    for (const content of program === npxIsomorphic ? ["", "12ab"] : ["", "12ab", `${"1".repeat(40)}\n`]) {
      await clone.expect(0, [...POST, `Before "${content.length}".`], { env: { AGENT_BOARD_GIT: "system" } });
      clone.write(`.git/refs/agent-board/${clone.list(".git/refs/agent-board")[0]}`, content);
      world.remote.commit({ "other.txt": content });
      assert.throws(() => clone.fetch(), /bad object/);
      await clone.ok(...POST, `After "${content.length}".`);
      clone.fetch();
    }
    clone.fsck();
  });
});

eachProgram((program) => {
  test("a broken ref of the user's is named, and left alone", async (t) => {
    const world = await World.create(t, program);
    const clone = world.clone();
    clone.write(".git/refs/heads/feature", "");
    world.remote.commit({ "other.txt": "1\n" });
    assert.match(await queued(clone), /is broken.*refs\/heads\/feature.*git fsck/s);
    assert.equal(clone.read(".git/refs/heads/feature"), "");
  });

  test("git flushes our ref and its objects to the disk", async (t) => {
    const world = await World.create(t, program);
    const [clone, trace] = [world.clone(), join(world.path, "trace")];
    await clone.expect(0, [...POST, "Hello."], { env: { GIT_TRACE2_EVENT: trace } });
    const events = readFileSync(trace, "utf8").trim().split("\n").map((line) => JSON.parse(line));
    for (const command of ["unpack-objects", "update-ref"]) {
      const { sid } = events.find(({ event, name }) => event === "cmd_name" && name === command);
      assert.ok(events.some((event) => event.sid === sid && event.category === "fsync"), command);
    }
  });

  test("a clone that git takes for another user's names safe.directory", async (t) => {
    const world = await World.create(t, program);
    const clone = world.clone();
    clone.env.GIT_TEST_ASSUME_DIFFERENT_OWNER = "1";
    assert.match(await queued(clone), /another user owns.*safe\.directory/s);
    assert.match((await clone.expect(2, ["validate", "--pr-base", "origin/main"])).stderr, /safe\.directory/);
    world.home.git("config", "--global", "safe.directory", "*");
    assert.deepEqual((await clone.json("sync")).landed, world.remote.ids());
  });
});

eachProgram(
  (program) => {
    test("git takes over for a name that isomorphic-git rejects, and a refusal is still certain", async (t) => {
      const world = await World.create(t, program, { http: true, files: { "a\\b.txt": "1\n" } });
      const clone = world.clone();
      const before = clone.fingerprint();
      assert.match(await queued(clone, { program: npxIsomorphic }), /isomorphic-git failed.*so that git takes over/s);
      loseOnce(world, world.remote, true);
      await clone.ok(...POST, "Another.");
      assert.deepEqual([world.remote.ids().length, clone.fingerprint()], [2, before]);
      world.remote.fsck();

      world.remote.hook("pre-receive", "exit 1");
      const { stderr } = await clone.expect(2, ["post", "--agent", "worker", "--kind", "start", "--package", "A-1", "--exclusive", "Mine."]);
      assert.match(stderr, /refused the push/);
    });

    test("git takes over for a login in ~/.netrc that only a push needs", async (t) => {
      const world = await World.create(t, program, { http: true });
      Object.assign(world.server, { token: "a-token-for-tests", isPublic: true });
      world.home.write(".netrc", "machine 127.0.0.1 login me password a-token-for-tests\n");
      const id = await world.clone().post("worker", "finding", "Hello.", "--push");
      assert.deepEqual(world.remote.ids(), [id]);
    });

    test("git does not repeat a push whose reply isomorphic-git lost", async (t) => {
      const world = await World.create(t, program, { http: true });
      world.server.intercept = ({ isPush }) => isPush && "lose-reply";
      const id = await world.clone().post("worker", "finding", "Once.", "--push");
      assert.deepEqual([world.remote.ids(), world.server.pushes.length], [[id], 1]);
    });
  },
  programs.filter((program) => program === npx),
);
