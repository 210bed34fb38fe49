// Each real harness uses the board, after `init --auto` and its user's trust alone.
import assert from "node:assert/strict";
import { test } from "node:test";

import { landed } from "../support/agents.mjs";
import { until } from "../support/until.mjs";
import { DRIVERS } from "./drivers.mjs";
import { LIMIT, finish, setUp } from "./team.mjs";

for (const [name, { shell, mcp, run }] of Object.entries(DRIVERS)) {
  test(`${name}: the protocol and the brief arrive, a claim lands unasked, a blocker arrives, and the end leaves a handoff`, LIMIT, async (t) => {
    const { world, clone, model, claim, notes, elsewhere } = await setUp(t, [name]);
    await world.clone().post("lead", "finding", "decision: tabs, for width");
    const blocked = elsewhere(DRIVERS[name].read(`${clone.path}/README.md`), "blocker", "The schema is wrong.");
    const script = model.script(claim(name), blocked, mcp("post", { kind: "progress", text: "Through MCP." }), shell("agent-board sweep --push --agent lead"));
    const agent = await finish(run(clone, script.prompt), model, script);
    assert.match(script.requests[0], /## Agent board/);
    assert.match(script.requests[0], /decision: tabs, for width/);
    assert.match(script.requests[2], /Board news.*blocker on T-1: The schema is wrong/s);
    // Some model servers refuse a second system message.
    if (name === "opencode") assert.equal(JSON.parse(script.requests[0]).system.length, 1);
    // The sweep is not allowed, so it has left no note.
    const expected = ["lead finding", "other blocker T-1", ...["start", "progress", "handoff"].map((kind) => `${agent} ${kind} T-1`)];
    assert.deepEqual((await notes(5)).toSorted(), expected.toSorted());
    assert.equal(clone.git("status", "--short"), "");
    assert.doesNotMatch(await clone.ok("doctor"), new RegExp(`no hook of ${name}`, "i"));
  });
}

for (const name of ["claude", "codex"]) {
  const { shell, mcp, launch, run, resume } = DRIVERS[name];

  test(`${name}: a subagent has its own name, the gate stops a merge, and the brief returns after compaction`, LIMIT, async (t) => {
    const { clone, model, claim, notes, elsewhere } = await setUp(t, [name]);
    const own = (request) => shell(`agent-board post ${/--agent [a-z0-9-]{9,}/.exec(request)?.[0] ?? ""} --kind finding 'From below.'`);
    const subagent = model.script(own, mcp("post", { kind: "finding", text: "Through MCP." }));
    const merge = elsewhere(shell("timeout 60 gh pr merge 1"), "blocker", "Main is red.");
    const script = model.script(claim(name), ...launch(subagent.prompt), merge, { ...shell("agent-board active"), tokens: 990_000 }, shell("agent-board tail"));
    const agent = await finish(run(clone, script.prompt), model, script);
    const findings = (await notes(5)).filter((note) => note.includes("finding"));
    assert.match(findings.join(), new RegExp(`^(${agent}-[0-9a-f]{8} finding),\\1$`));
    assert.match(script.requests.at(-3), /says no to this merge.*Main is red/s);
    assert.match(script.requests.at(-1), new RegExp(`Going on with.*Your name is ${agent}\\. Your .start. is posted`, "s"));
  });

  test(`${name}: one more turn keeps the name and the session, and adds no note`, LIMIT, async (t) => {
    const { world, clone, model, claim, notes } = await setUp(t, [name]);
    const first = model.script(claim(name));
    const second = model.script(mcp("post", { kind: "finding", text: "Again." }), mcp("post", { package: "T-1", kind: "done", text: "Over." }));
    const agent = await finish(run(clone, first.prompt), model, first);
    await notes(2);
    await finish(resume(clone, second.prompt), model, second);
    assert.deepEqual(await notes(4), ["start T-1", "handoff T-1", "finding", "done T-1"].map((note) => `${agent} ${note}`));
    assert.equal(new Set((await landed(world)).map(({ session }) => session)).size, 1);
  });

  test(`${name}: the npm install serves a worktree that has no node_modules`, LIMIT, async (t) => {
    const { clone, model, claim, notes } = await setUp(t, [name], { fromNpm: true });
    const script = model.script(claim(name), mcp("post", { kind: "progress", text: "Through MCP." }));
    const worktree = Object.assign(clone.at("../worktree"), { env: clone.env });
    clone.git("worktree", "add", "--quiet", "-b", "work", worktree.path);
    const agent = await finish(name === "claude" ? run(clone, script.prompt, "-w", "own") : run(worktree, script.prompt), model, script);
    assert.deepEqual(await notes(3), ["start", "progress", "handoff"].map((kind) => `${agent} ${kind} T-1`));
  });
}

for (const [name, { run, trust }] of Object.entries(DRIVERS)) {
  test(`${name}: a session that ends after its worktree was removed leaves a handoff`, LIMIT, async (t) => {
    const { clone, model, claim, notes } = await setUp(t, [name]);
    const worktree = Object.assign(clone.at("../worktree"), { env: clone.env });
    clone.git("worktree", "add", "--quiet", "-b", "work", worktree.path);
    if (name !== "codex") await trust(Object.assign(Object.create(worktree), { trusted: clone.path }), model);
    const script = model.script(claim(name), () => (clone.git("worktree", "remove", "--force", worktree.path), { text: "Finished." }));
    const agent = await finish(run(worktree, script.prompt), model, script);
    assert.deepEqual(await notes(2), ["start", "handoff"].map((kind) => `${agent} ${kind} T-1`));
  });
}

test("codex: a subagent keeps its item from one turn to the next", LIMIT, async (t) => {
  const { mcp, launch, run } = DRIVERS.codex;
  const { world, clone, model, claim, notes } = await setUp(t, ["codex"]);
  const subagent = model.script(claim("codex"), { text: "A turn ends." }, mcp("post", { kind: "progress", text: "Going on." }));
  const [spawn, wait] = launch(subagent.prompt);
  const goOn = async (request) => {
    await world.clone().expect(1, ["post", "--agent", "rival", "--package", "T-1", "--kind", "start", "--exclusive", "Mine."]);
    return { name: "send_input", namespace: "multi_agent_v1", input: { target: wait(request).input.targets[0], message: subagent.prompt } };
  };
  const script = model.script(spawn, wait, goOn, wait);
  const agent = await finish(run(clone, script.prompt), model, script);
  const all = await notes(3);
  const [own] = all[0].split(" ");
  assert.match(own, new RegExp(`^${agent}-`));
  assert.deepEqual(all, ["start", "progress", "handoff"].map((kind) => `${own} ${kind} T-1`));
});

test("opencode: under a fixed name a subagent has its own, and its end hands off only its own work", LIMIT, async (t) => {
  const { mcp, launch, run } = DRIVERS.opencode;
  const { clone, model, claim, notes } = await setUp(t, ["opencode"]);
  clone.env.AGENT_BOARD_AGENT = "fixed";
  const subagent = model.script(mcp("post", { package: "T-2", kind: "start", text: "Below." }));
  const done = async () => (await notes(3), mcp("post", { package: "T-1", kind: "done", text: "Over." }));
  const script = model.script(claim("opencode"), ...launch(subagent.prompt), done);
  await finish(run(clone, script.prompt), model, script);
  const all = (await notes(4)).map((note) => note.replace(/-[0-9a-f]{8}/, "-below"));
  assert.deepEqual(all.toSorted(), ["fixed done T-1", "fixed start T-1", "fixed-below handoff T-2", "fixed-below start T-2"]);
});

test("Claude Code and Codex race for one item, and one of them has it", LIMIT, async (t) => {
  const names = ["claude", "codex"];
  const { clone, model, claim, notes } = await setUp(t, names);
  const meeting = (step) => {
    let arrived = 0;
    return (name) => async () => (arrived++, await until(() => arrived === 2), step(name));
  };
  const [claiming, leaving] = [meeting(claim), meeting(() => ({ text: "Finished." }))];
  const scripts = names.map((name) => model.script(claiming(name), leaving(name)));
  const agents = await Promise.all(names.map((name, place) => finish(DRIVERS[name].run(clone, scripts[place].prompt), model, scripts[place])));
  const [start, ...rest] = await notes(2);
  const winner = agents.indexOf(start.split(" ")[0]);
  assert.deepEqual(rest, [`${agents[winner]} handoff T-1`]);
  assert.match(scripts[1 - winner].requests[1], new RegExp(`${agents[winner]} holds T-1`));
});
