// Landing while the network, the server, the disk or the process fails.
import assert from "node:assert/strict";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { backEndsOnEachHost, eachBackEnd, eachProgram } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const POST = ["post", "--agent", "worker", "--kind", "finding", "--push"];
const SECRET = "hunter2-not-a-real-password";

function locksOf(clone) {
  const below = (folder) => readdirSync(folder, { recursive: true });
  return [...below(clone.state), ...below(join(clone.path, ".git"))].filter((path) => path.endsWith(".lock"));
}

eachBackEnd((program) => {
  test("a push whose reply is lost gives exit 0 and one commit", async (t) => {
    const world = await World.create(t, program, { http: true });
    world.server.intercept = ({ isPush }) => isPush && "lose-reply";
    const id = await world.clone().post("worker", "finding", "Once.", "--push");
    assert.deepEqual([world.remote.ids(), world.remote.commits()], [[id], 2]);
  });

  test("a push that never arrives is not called landed", async (t) => {
    const world = await World.create(t, program, { http: true });
    world.server.intercept = ({ isPush }) => isPush && "drop";
    await world.clone().expect(3, [...POST, "Lost on the way."]);
    assert.deepEqual(world.remote.ids(), []);
  });

  test("killed at each request, before or after it is served, then posted again: one note", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    let kills = 0;
    for (let hasEnded = false; !hasEnded; kills++) {
      world.remote.commit({ "other.txt": `${kills}` });
      const [args, fatal] = [[...POST, `Note ${kills}.`], world.server.requests.length + Math.floor(kills / 2) + 1];
      const child = clone.start(args);
      world.server.intercept = () => {
        if (world.server.requests.length !== fatal) return;
        child.kill("SIGKILL");
        return kills % 2 === 0 ? "drop" : "lose-reply";
      };
      hasEnded = (await child.done).status === 0;
      world.server.intercept = () => {};
      await clone.ok(...args);
      assert.equal(world.remote.ids().length, kills + 1);
    }
    assert.ok(kills > 8);
    assert.deepEqual([locksOf(clone), (await clone.json("sync")).queued], [[], []]);
    clone.fsck();
    world.remote.fsck();
  });

  const faults = {
    "no network": [(server) => server.stop(), /cannot be reached/],
    "a refused login": [(server) => (server.token = "another"), /refused the login/],
    "HTTP 503": [(server) => (server.intercept = () => 503), /busy or failing.*503/],
    "HTTP 502 on the push": [(server) => (server.intercept = ({ isPush }) => isPush && 502), /502/],
    "a server that hangs": [(server) => (server.intercept = () => "hang"), /did not answer/],
  };
  for (const [name, [cause, message]] of Object.entries(faults)) {
    test(`${name}: exit 3 with the cause and no credential, and it lands later`, async (t) => {
      const world = await World.create(t, program, { http: true });
      const clone = world.clone();
      clone.git("remote", "set-url", "origin", world.remote.url.replace("//", `//user:${SECRET}@`));
      await cause(world.server);
      const timeout = name.includes("hangs") ? "2" : "60";
      const { stdout, stderr } = await clone.expect(3, [...POST, "--json", "--timeout", timeout, "Later."], { input: null });
      const { id, status } = JSON.parse(stdout);

      assert.equal(status, "queued");
      assert.match(stderr, message);
      assert.ok(!(stdout + stderr).includes(SECRET));
      assert.deepEqual(await clone.ids("tail", "--offline"), [id]);

      await world.server.stop();
      await Object.assign(world.server, { token: undefined, intercept: () => {} }).resume();
      assert.equal(await clone.ok("sync"), `${id}\n`);
      assert.deepEqual(world.remote.ids(), [id]);
    });
  }

  test("a damaged or deleted cache costs nothing", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone({ flags: ["--depth=1"] });
    const ids = [await clone.post("worker", "finding", "One.", "--push")];
    for (const damage of [/\.(pack|idx)$|objects.\w\w.\w+$/, /./]) {
      for (const file of readdirSync(join(clone.state, "caches"), { recursive: true, withFileTypes: true })) {
        const path = join(file.parentPath, file.name);
        if (!file.isFile() || !damage.test(path)) continue;
        rmSync(path);
        writeFileSync(path, "damaged");
      }
      ids.unshift(await clone.post("worker", "finding", `After ${damage}.`, "--push"));
    }
    assert.deepEqual([await clone.ids("tail"), world.remote.ids().toReversed()], [ids, ids]);
  });
});

eachProgram((program) => {
  test("readers fetch once a minute, always with --fetch, and never with --offline", async (t) => {
    const world = await World.create(t, program, { http: true, now: "2026-10-05T09:00:00Z" });
    const [writer, reader] = [world.clone(), world.clone()];
    const count = async (...flags) => (await reader.ids("tail", ...flags)).length;
    await writer.post("worker", "finding", "One.", "--push");
    assert.deepEqual([await count("--offline"), await count()], [0, 1]);
    await writer.post("worker", "finding", "Two.", "--push");
    assert.deepEqual([await count(), await count("--fetch")], [1, 2]);
    await writer.post("worker", "finding", "Three.", "--push");
    reader.env = { AGENT_BOARD_NOW: "2026-10-05T09:01:01Z", AGENT_BOARD_OFFLINE: "1" };
    assert.equal(await count(), 2);
    reader.env.AGENT_BOARD_OFFLINE = "0";
    assert.equal(await count(), 3);
  });

  test("killed at each git process, then posted again: one note", { skip: process.platform === "win32" }, async (t) => {
    const world = await World.create(t, program);
    const [clone, tools] = [world.clone(), world.folder()];
    const script = `#!/bin/sh
      echo >> "$COUNT"
      PATH=$REAL_PATH git "$@"; status=$?
      [ "$(wc -l < "$COUNT")" -ne "$FATAL" ] || kill -9 $PPID
      exit $status`;
    tools.write("git", script, { mode: 0o755 });
    let fatal = 0;
    for (let hasEnded = false; !hasEnded; ) {
      world.remote.commit({ "other.txt": `${++fatal}` });
      const env = { PATH: `${tools.path}:${process.env.PATH}`, REAL_PATH: process.env.PATH, FATAL: `${fatal}`, COUNT: join(tools.path, `${fatal}`) };
      hasEnded = (await clone.run([...POST, `Note ${fatal}.`], { env })).status === 0;
      await clone.ok(...POST, `Note ${fatal}.`);
      assert.equal(world.remote.ids().length, fatal);
    }
    assert.ok(fatal > 5);
    assert.deepEqual(locksOf(clone), []);
    clone.fsck();
  });

  test("a disk that takes no more gives a clear error, and no half-written entry", { skip: process.platform === "win32" }, async (t) => {
    const world = await World.create(t, program);
    const clone = world.clone();
    const limit = (blocks) => ({ wrapper: ["sh", "-c", `trap '' XFSZ; ulimit -f ${blocks}; exec "$@"`, "sh"] });
    const text = Array.from({ length: 8 }, (_, line) => `${line} ${"long ".repeat(30)}end`).join("\n");
    for (const delivery of ["--push", "--no-push"]) {
      const { stdout, stderr } = await clone.expect(2, [...POST, delivery, text], limit(1));
      assert.deepEqual([stdout, clone.git("status", "--porcelain", "--ignored"), world.remote.ids()], ["", "", []]);
      assert.match(stderr, /^error: cannot .*size limit\nhint: /);
    }
    // Room for the queue, and not for git or the index.
    const { status, stdout } = await clone.run([...POST, text], limit(4));
    assert.deepEqual(world.remote.ids(), status === 0 ? [stdout.trim()] : []);
    await clone.ok("sync");
    assert.deepEqual(world.remote.ids(), [stdout.trim()]);
    clone.fsck();
  });
});

eachProgram((program) => {
  test("a remote that says nothing holds a reader up once, which then answers from what it has", async (t) => {
    const world = await World.create(t, program, { http: true });
    const id = await world.clone().post("worker", "finding", "Known.", "--push");
    const clone = world.clone({ flags: ["--no-checkout"] });
    world.server.intercept = () => "hang";
    const before = world.server.requests.length;
    for (let reads = 0; reads < 2; reads++) {
      const { stdout, stderr } = await clone.expect(0, ["tail"]);
      assert.ok(stdout.includes(id));
      assert.match(stderr, /did not answer.*fetched/);
    }
    assert.equal(world.server.requests.length, before + 1);
  });
}, backEndsOnEachHost);

eachProgram((program) => {
  test("a git that closes its output and hangs is stopped at the timeout", { skip: process.platform === "win32" }, async (t) => {
    const clone = (await World.create(t, program)).clone();
    const hangs = 'case "$*" in *fetch\\ *|*ls-remote*) exec >&- 2>&-; sleep 600;; esac';
    clone.world.home.write("bin/git", `#!/bin/sh\n${hangs}\nPATH='${process.env.PATH}' exec git "$@"\n`, { mode: 0o755 });
    const env = { PATH: `${clone.world.home.path}/bin:${process.env.PATH}` };
    assert.match((await clone.expect(3, [...POST, "--timeout", "1", "Later."], { env })).stderr, /did not answer in time/);
  });
});
