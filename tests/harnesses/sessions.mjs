// Each real harness against a scripted model, in a repository after `init --auto` and its user's trust alone.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { landed, putOnPath } from "../support/agents.mjs";
import { installed, native, root } from "../support/programs.mjs";
import { until } from "../support/until.mjs";
import { World } from "../support/world.mjs";
import { DRIVERS } from "./drivers.mjs";
import { Model } from "./model.mjs";

assert.ok(process.getuid() !== 0 && Object.keys(networkInterfaces()).join() === "lo", "run this through tests/full/harnesses.test.mjs");
const LIMIT = { timeout: 240_000 };

async function setUp(t, names, { files = {}, fromNpm = false } = {}) {
  const world = await World.create(t, native, { http: true });
  world.env.TMPDIR = world.folder().path;
  // The state folder is the usual one, which a sandbox cannot write.
  const clone = Object.assign(world.clone(), { env: { AGENT_BOARD_HOME: undefined } });
  clone.edit(files);
  if (fromNpm) {
    clone.edit({ "package.json": '{"devDependencies": {"agent-board": "0.1.0"}}', ".gitignore": "node_modules\n" });
    cpSync(join(root, "npm/dist/program"), join(clone.path, "node_modules/agent-board/npm/dist/program"), { recursive: true });
    clone.link(join(root, "node_modules/isomorphic-git"), "node_modules/isomorphic-git");
  } else putOnPath(world);
  await clone.expect(0, ["init", "--auto"], { env: { PATH: `${world.env.PATH}:${join(installed("harnesses", "claude"), "..")}` } });
  clone.commit();
  clone.push();
  const model = await Model.start(t);
  for (const name of names) await DRIVERS[name].trust(clone, model);
  const protocol = /```sh\n(.*?)```/s.exec(clone.read("AGENTS.md"))[1].replaceAll(/\bID\b/g, "T-1");
  const [, claim, , check, done] = protocol.trim().split(/\n(?=agent-board|node )/);
  const notes = async (count) => (await until(() => landed(world), (all) => all.length >= count)).map(({ agent, kind, packages }) => `${agent} ${kind} ${packages}`.trim());
  const elsewhere = (step, kind, text) => async () => (await world.clone().post("other", kind, text, "--package", "T-1"), step);
  return { world, clone, model, claim, check, done, notes, elsewhere };
}

async function finish(running, model, script) {
  const { status, stdout, stderr } = await running;
  assert.deepEqual([status, model.failure, script.steps.length], [0, undefined, 0], stdout + stderr);
  return /Your name is ([a-z0-9-]+)\./.exec(script.requests[0])?.[1] ?? assert.fail(`no brief reached the model:\n${stderr}`);
}

for (const [name, { shell, mcp, run }] of Object.entries(DRIVERS)) {
  test(`${name}: the protocol and the brief arrive, a claim lands unasked, a blocker arrives, and the end leaves a handoff`, LIMIT, async (t) => {
    const { world, clone, model, claim, notes } = await setUp(t, [name]);
    await world.clone().post("lead", "finding", "decision: tabs, for width");
    const blocked = async () => {
      await world.clone().post("other", "blocker", "The schema is wrong.", "--package", "T-1");
      // It stands for the fetch that a hook would start a minute later.
      await clone.ok("tail", "--fetch");
      return shell("agent-board active");
    };
    const script = model.script(shell(claim), blocked, mcp("post", { kind: "progress", text: "Through MCP." }), shell("agent-board sweep --push --agent lead"));
    const agent = await finish(run(clone, script.prompt), model, script);
    assert.match(script.requests[0], /## Agent board/);
    assert.match(script.requests[0], /decision: tabs, for width/);
    assert.match(script.requests[2], /Board news.*blocker on T-1: The schema is wrong/s);
    // The sweep is not allowed, so it has left no note.
    const expected = ["lead finding", "other blocker T-1", ...["start", "progress", "handoff"].map((kind) => `${agent} ${kind} T-1`)];
    assert.deepEqual((await notes(5)).toSorted(), expected.toSorted());
    assert.equal(clone.git("status", "--short"), "");
    assert.doesNotMatch(await clone.ok("doctor"), new RegExp(`no hook of ${name}`, "i"));
  });
}

for (const name of ["claude", "codex"]) {
  const { shell, launch, run, resume } = DRIVERS[name];

  test(`${name}: a subagent has its own name, the gate stops a merge, and the brief returns after compaction`, LIMIT, async (t) => {
    const { clone, model, claim, notes, elsewhere } = await setUp(t, [name]);
    const own = (request) => shell(`agent-board post ${/--agent [a-z0-9-]{9,}/.exec(request)?.[0] ?? ""} --kind finding 'From below.'`);
    const subagent = model.script(own);
    const merge = elsewhere(shell("timeout 60 gh pr merge 1"), "blocker", "Main is red.");
    const script = model.script(shell(claim), ...launch(subagent.prompt), merge, { ...shell("agent-board active"), tokens: 990_000 }, shell("agent-board tail"));
    const agent = await finish(run(clone, script.prompt), model, script);
    assert.match((await notes(4)).find((note) => note.includes("finding")), new RegExp(`^${agent}-[0-9a-f]{8} finding`));
    assert.match(script.requests.at(-3), /says no to this merge.*Main is red/s);
    assert.match(script.requests.at(-1), new RegExp(`Going on with.*Your name is ${agent}\\. Your .start. is posted`, "s"));
  });

  test(`${name}: one more turn keeps the name and the session, and adds no note`, LIMIT, async (t) => {
    const { world, clone, model, claim, notes } = await setUp(t, [name]);
    const [first, second] = [model.script(shell(claim)), model.script(shell("agent-board post --kind finding 'Again.'"), shell("agent-board post --package T-1 --kind done 'Over.'"))];
    const agent = await finish(run(clone, first.prompt), model, first);
    await notes(2);
    await finish(resume(clone, second.prompt), model, second);
    assert.deepEqual(await notes(4), ["start T-1", "handoff T-1", "finding", "done T-1"].map((note) => `${agent} ${note}`));
    assert.equal(new Set((await landed(world)).map(({ session }) => session)).size, 1);
  });

  test(`${name}: in its sandbox the protocol's forms land, and a command that stays inside names the sandbox`, LIMIT, async (t) => {
    const { world, clone, model, claim, check, done, notes } = await setUp(t, [name], { files: { "inside.sh": 'agent-board post "$@" Inside.', ".claude/settings.json": '{"sandbox": {"enabled": true, "failIfUnavailable": true}, "permissions": {"allow": ["Bash(sh inside.sh *)"]}}' } });
    const inside = (flags) => shell(`sh inside.sh ${flags}`);
    const script = model.script(inside("--package T-2 --kind start --exclusive"), inside("--kind finding"), async () => (await notes(1), shell(claim)), shell(check), shell(done));
    const agent = await finish(run(clone, script.prompt), model, script);
    assert.match(script.requests[1], /this runs in the harness's sandbox/);
    assert.match(script.requests[4], /yes: no other agent holds T-1/);
    assert.deepEqual(await notes(3), ["finding", "start T-1", "done T-1"].map((note) => `${agent} ${note}`));
    assert.match((await landed(world)).at(-1).body, /^The point first\.\nThen/);
  });

  test(`${name}: the npm install serves a worktree that has no node_modules`, LIMIT, async (t) => {
    const { clone, model, claim, notes } = await setUp(t, [name], { fromNpm: true });
    const script = model.script(shell(claim), DRIVERS[name].mcp("post", { kind: "progress", text: "Through MCP." }));
    const worktree = Object.assign(clone.at("../worktree"), { env: clone.env });
    clone.git("worktree", "add", "--quiet", "-b", "work", worktree.path);
    const agent = await finish(name === "claude" ? run(clone, script.prompt, "-w", "own") : run(worktree, script.prompt), model, script);
    assert.deepEqual(await notes(3), ["start", "progress", "handoff"].map((kind) => `${agent} ${kind} T-1`));
  });
}

test("Claude Code and Codex race for one item, and one of them has it", LIMIT, async (t) => {
  const names = ["claude", "codex"];
  const { clone, model, claim, notes } = await setUp(t, names);
  const meeting = (step) => {
    let arrived = 0;
    return (name) => async () => (arrived++, await until(() => arrived === 2), step(name));
  };
  const [claiming, leaving] = [meeting((name) => DRIVERS[name].shell(claim)), meeting(() => ({ text: "Finished." }))];
  const scripts = names.map((name) => model.script(claiming(name), leaving(name)));
  const agents = await Promise.all(names.map((name, place) => finish(DRIVERS[name].run(clone, scripts[place].prompt), model, scripts[place])));
  const [start, ...rest] = await notes(2);
  const winner = agents.indexOf(start.split(" ")[0]);
  assert.deepEqual(rest, [`${agents[winner]} handoff T-1`]);
  assert.match(scripts[1 - winner].requests[1], new RegExp(`${agents[winner]} holds T-1`));
});
