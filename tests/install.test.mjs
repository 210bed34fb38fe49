// How the npm package reaches the native program, and the copy that hooks run.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { landed, shell } from "./support/agents.mjs";
import { asDependency } from "./support/installed.mjs";
import { native, version } from "./support/programs.mjs";
import { until } from "./support/until.mjs";
import { World } from "./support/world.mjs";

const COPY = ".agent-board/agent-board";

async function setUp(t) {
  const world = await World.create(t, native, { http: true });
  world.env.PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  return [world, world.clone()];
}

for (const nativeProgram of [true, false]) {
  test(`hooks and the server run a copy of the ${nativeProgram ? "native" : "wasm"} program, which each teammate's init makes`, async (t) => {
    const [world, clone] = await setUp(t);
    const program = asDependency(clone, { nativeProgram });
    world.home.write("package.json", '{"type": "module"}');
    const fromNpx = { program, env: { npm_lifecycle_event: "npx", npm_lifecycle_script: "agent-board" } };
    await clone.expect(0, ["init", "--hooks", "claude", "--mcp"], fromNpx);
    clone.commit({ "src/a.txt": "a" });
    clone.push();
    assert.ok(readFileSync(join(world.home.path, COPY)).equals(readFileSync(nativeProgram ? native.command[0] : join(program.command[1], "../wasm.cjs"))));

    clone.git("worktree", "add", "--quiet", "--detach", "../fresh tree");
    const fresh = clone.at("../fresh tree/src");
    const { hooks } = JSON.parse(clone.read(".claude/settings.json"));
    const fire = (event) => shell(fresh, hooks[event][0].hooks[0].command, { input: JSON.stringify({ hook_event_name: event, session_id: "s", cwd: fresh.path }), env: { AGENT_BOARD_PACKAGE: "A-1" } });
    world.home.remove(".agent-board");
    const [start, later] = [await fire("SessionStart"), await fire("PostToolUse")];
    assert.match(start.stdout, /not installed.*run npx --no-install agent-board init$/m);
    assert.deepEqual([start.status, later.status, later.stdout], [0, 0, ""]);
    assert.match((await clone.expect(1, ["doctor"], fromNpx)).stdout, /which is not installed\n +fix: run `npx --no-install agent-board init`/);
    assert.match((await clone.expect(0, ["init"], fromNpx)).stdout, /^Nothing to change.*The program is copied/s);

    clone.remove("node_modules");
    assert.match((await fire("SessionStart")).stdout, /Your name is claude-/);
    await until(async () => (await landed(world)).length === 1);
    const { command, args } = JSON.parse(clone.read(".mcp.json")).mcpServers["agent-board"];
    const served = await fresh.run(args, { program: { command: [command] }, input: '{"jsonrpc":"2.0","id":1,"method":"ping"}\n' });
    assert.deepEqual(JSON.parse(served.stdout).result, {});
    assert.equal((await shell(clone, `~/${COPY} doctor`)).status, 0);
  });
}

test("an older copy is a fault that init mends, and a newer one stays", async (t) => {
  const [world, clone] = await setUp(t);
  asDependency(clone);
  await clone.ok("init");
  const copyOf = (number) => world.home.write(COPY, `#!/bin/sh\necho agent-board ${number}\n`);
  copyOf("0.0.9");
  assert.match((await clone.expect(1, ["doctor"])).stdout, /is older than this program/);
  await clone.ok("init");
  assert.equal((await shell(clone, `~/${COPY} --version`)).stdout, `agent-board ${version}\n`);
  copyOf("10.0.0");
  await clone.ok("init");
  assert.match(world.home.read(COPY), /10\.0\.0/);
});

test("the command hands over with its streams, exit code and signals, and npx stays wasm", async (t) => {
  const [world, clone] = await setUp(t);
  const script = 'case $1 in exit) cat; exit "$2";; die) kill -s "$2" $$;; wait) trap "echo caught; exit 7" TERM; touch ready; while :; do sleep 0.1; done;; *) echo native;; esac';
  world.home.write("stand-in", `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const nativeProgram = join(world.home.path, "stand-in");
  const program = asDependency(clone, { nativeProgram });
  assert.equal((await clone.expect(3, ["exit", "3"], { program, input: "Typed." })).stdout, "Typed.");
  assert.equal((await clone.run(["die", "TERM"], { program })).signal, "SIGTERM");
  const waiting = clone.start(["wait"], { program });
  await until(() => clone.has("ready"));
  waiting.kill("SIGTERM");
  assert.deepEqual(await waiting.done, { status: 7, signal: null, stdout: "caught\n", stderr: "" });

  const whoAnswers = async (folder, options, ...words) => ((await folder.expect(0, [...words, "--help"], options)).stdout === "native\n" ? "native" : "wasm");
  const npxOf = (name) => ({ npm_lifecycle_event: "npx", npm_lifecycle_script: name });
  assert.equal(await whoAnswers(clone, { program, env: npxOf("codex") }), "native");
  for (const env of [npxOf("agent-board"), { AGENT_BOARD_GIT: "isomorphic" }, { PATH: "/nowhere" }]) assert.equal(await whoAnswers(clone, { program, env }), "wasm");
  assert.equal(await whoAnswers(clone, { program }, "preview"), "native");
  const other = world.clone();
  assert.equal(await whoAnswers(other, { program: asDependency(other, { nativeProgram, nativeVersion: "0.0.1" }) }), "wasm");
});
