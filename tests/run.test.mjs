// `run`: whatever becomes of the program, it leaves one closing note.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { NOW, at, landed, onTerminal, putOnPath } from "./support/agents.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";
import { World } from "./support/world.mjs";

const RUN = ["run", "--agent", "Worker_1", "--package", "A-1"];
const run = (script, ...flags) => [...RUN, ...flags, "--", "sh", "-c", script];
const BLOCK = "agent-board post --kind blocker --package A-1 Stuck. > /dev/null";
// A shell that is blocked in `read` can miss a signal that came just before.
const POLL = "for n in $(seq 600); do sleep 0.1; done";
const kinds = async (world) => (await landed(world)).map((note) => note.kind);

async function setUp(t, program, options) {
  const world = await World.create(t, program, { now: NOW, ...options });
  putOnPath(world);
  return { world, clone: world.clone() };
}

/** Starts a script that prints its process id once it is ready, and then reads its input. */
async function started(t, clone, script, { wait = "read -r line", ...options } = {}) {
  const running = clone.start(run(`${script}; echo $$; ${wait}`), { input: null, ...options });
  t.after(() => running.stdin.destroy());
  const [text] = await once(running.stdout, "data");
  return Object.assign(running, { childId: Number(text) });
}

eachProgram((program) => {
  test("the identity, the streams and the status pass through, and a handoff gives the status", async (t) => {
    const { world, clone } = await setUp(t, program);
    const script = 'cat; echo "$AGENT_BOARD_AGENT $AGENT_BOARD_SESSION $AGENT_BOARD_PACKAGE"; echo oops >&2; exit 7 # private words';
    const result = await clone.expect(7, run(script, "--session", "s1"), { input: "in\n" });
    assert.deepEqual([result.stdout, result.stderr], ["in\nworker-1 s1 A-1\n", "oops\n"]);
    assert.deepEqual((await landed(world)).map((note) => [note.kind, note.session, note.packages, note.body]), [
      ["start", "s1", ["A-1"], "Started sh under `run`."],
      ["handoff", "s1", ["A-1"], "The program ended with exit status 7, and left no closing note."],
    ]);
    assert.equal(clone.git("status", "--short"), "");
  });

  test("a closing note of the program's own is the only one, even from another machine", async (t) => {
    for (const place of ["", 'AGENT_BOARD_HOME="$HOME/other"']) {
      const { world, clone } = await setUp(t, program);
      await clone.expect(0, run(`${place} agent-board post --kind done --package A-1 Done. && ${place} agent-board post --kind finding Also.`));
      assert.deepEqual(await kinds(world), ["start", "done", "finding"]);
    }
  });

  test("a killed child leaves one handoff, and its blocker stays open", async (t) => {
    const { world, clone } = await setUp(t, program);
    const running = await started(t, clone, BLOCK);
    process.kill(running.childId, "SIGKILL");
    assert.equal((await running.done).status, 137);
    await clone.expect(0, ["sweep", "--push"], at(180));
    assert.deepEqual(await kinds(world), ["start", "blocker", "handoff"]);
    assert.match((await landed(world)).at(-1).body, /killed by SIGKILL \(exit status 137\)/);
    assert.equal((await clone.ids("blockers")).length, 1);
  });

  test("so does a killed run, after two sweeps at once", async (t) => {
    const { world, clone } = await setUp(t, program, { http: true });
    const running = await started(t, clone, BLOCK);
    running.kill("SIGKILL");
    process.kill(running.childId, "SIGKILL");
    await running.done;

    const before = world.server.pushes.length;
    world.server.intercept = ({ isPush }) => isPush && until(() => world.server.pushes.length > before + 1);
    await Promise.all([125, 130].map((minutes) => world.clone().expect(0, ["sweep", "--push"], at(minutes))));
    assert.deepEqual(await kinds(world), ["start", "blocker", "handoff"]);
    assert.equal((await world.clone().ids("blockers")).length, 1);
  });

  for (const signal of ["TERM", "INT", "HUP", "USR1"]) {
    test(`SIG${signal} reaches the program`, async (t) => {
      const { world, clone } = await setUp(t, program);
      const running = await started(t, clone, `trap 'exit 42' ${signal}`, { wait: POLL });
      running.kill(`SIG${signal}`);
      assert.equal((await running.done).status, 42);
      assert.deepEqual(await kinds(world), ["start", "handoff"]);
    });
  }

  test("the program has the terminal, and gets Ctrl-C once", async (t) => {
    const { world, clone } = await setUp(t, program);
    const count = "let n = 0; process.on('SIGINT', () => ++n > 1 || setTimeout(() => process.exit(10 + n), 500)); console.log('tty', process.stdin.isTTY, process.stdout.isTTY); process.stdin.resume()";
    clone.write("count.cjs", count);
    const running = onTerminal(clone, `agent-board ${RUN.join(" ")} -- node count.cjs`, { input: null, env: { NO_COLOR: "1" } });
    let seen = "";
    running.stdout.on("data", (text) => (seen += text));
    await until(() => seen.includes("tty"));
    running.stdin.write("\x03");
    assert.equal((await running.done).status, 11);
    assert.match(seen, /tty true true/);
    assert.deepEqual(await kinds(world), ["start", "handoff"]);
  });

  test("it lands a sandboxed child's queue while the child runs", async (t) => {
    const { world, clone } = await setUp(t, program);
    const running = await started(t, clone, `AGENT_BOARD_HOME=README.md/none ${BLOCK} --timeout 0`);
    await until(() => world.remote.ids().length === 2);
    running.stdin.end("\n");
    assert.match((await running.done).stderr, /It waits in \.agent-board\//);
    assert.deepEqual(await kinds(world), ["start", "blocker", "handoff"]);
    assert.equal(clone.has(".agent-board"), false);
  });

  test("with --exclusive, a held item runs nothing", async (t) => {
    const { world, clone } = await setUp(t, program);
    await world.clone().post("other", "start", "Mine.", "--package", "A-1", "--push");
    assert.match((await clone.expect(1, run("touch ran", "--exclusive"))).stderr, /other holds A-1/);
    assert.deepEqual([clone.has("ran"), await kinds(world)], [false, ["start"]]);
  });

  test("an exclusive start that may have landed names the session to try again with", async (t) => {
    const { world, clone } = await setUp(t, program, { http: true });
    world.server.intercept = () => (world.server.pushes.length > 0 ? "drop" : undefined);
    assert.match((await clone.expect(4, run("touch ran", "--exclusive"))).stderr, /again settles that, with --session \S+/);
    assert.ok(!clone.has("ran"));
  });

  test("a missing program, a remote that is down, and no remote", async (t) => {
    const { world, clone } = await setUp(t, program, { http: true });
    assert.match((await clone.expect(127, [...RUN, "--", "no-such-program"])).stderr, /cannot run no-such-program/);
    await world.server.stop();
    assert.match((await clone.expect(5, run("exit 5"))).stderr, /queued/);
    await world.server.resume();
    await clone.ok("sync");
    assert.deepEqual(await kinds(world), ["start", "handoff", "start", "handoff"]);

    const alone = world.folder();
    await alone.expect(0, run("true"));
    assert.equal(alone.list("board/entries").length, 2);
  });
});

test("under nohup, the native program and its child outlive a hangup", async (t) => {
  const { clone } = await setUp(t, native);
  const running = await started(t, clone, "trap 'exit 42' TERM", { wait: POLL, wrapper: ["nohup"] });
  running.kill("SIGHUP");
  running.kill("SIGTERM");
  // Elsewhere it cannot tell that hangups are ignored, and sends this one on.
  assert.equal((await running.done).status, process.platform === "linux" ? 42 : 129);
});
