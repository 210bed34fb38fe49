// A repository, a scripted model, and harnesses that their user has trusted.
import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { join } from "node:path";

import { landed, putOnPath } from "../support/agents.mjs";
import { asDependency } from "../support/installed.mjs";
import { installed, native } from "../support/programs.mjs";
import { until } from "../support/until.mjs";
import { World } from "../support/world.mjs";
import { DRIVERS } from "./drivers.mjs";
import { Model } from "./model.mjs";

assert.ok(process.getuid() !== 0 && Object.keys(networkInterfaces()).join() === "lo", "run this through tests/full/harnesses.test.mjs");
export const LIMIT = { timeout: 240_000 };
export const CLAIM = { package: "T-1", kind: "start", exclusive: true, text: "Mine." };

/** Before `init`. `init(…flags)` runs `init --auto`, pushes that, and trusts each harness again. */
export async function bareTeam(t, names, { files = {}, fromNpm = false } = {}) {
  const world = await World.create(t, native, { http: true });
  world.env.TMPDIR = world.folder().path;
  // The state folder is the usual one, which a sandbox cannot write.
  const clone = Object.assign(world.clone(), { env: { AGENT_BOARD_HOME: undefined } });
  clone.edit(files);
  const program = fromNpm ? asDependency(clone) : (putOnPath(world), native);
  const model = await Model.start(t);
  const trust = async () => {
    for (const name of names) await DRIVERS[name].trust(clone, model);
  };
  const init = async (...flags) => {
    await clone.expect(0, ["init", "--auto", ...flags], { program, env: { PATH: `${world.env.PATH}:${join(installed("harnesses", "claude"), "..")}` } });
    clone.commit();
    clone.push();
    await trust();
  };
  return { world, clone, model, trust, init };
}

/** After `init --auto`, with the protocol's own command lines. */
export async function setUp(t, names, options) {
  const { world, clone, model, init } = await bareTeam(t, names, options);
  await init();
  const protocol = /```sh\n(.*?)```/s.exec(clone.read("AGENTS.md"))[1].replaceAll(/\bID\b/g, "T-1");
  const [, claimLine, , , done] = protocol.trim().split(/\n(?=\S*agent-board )/);
  /** Only Claude Code has a rule for our commands. */
  const claim = (name) => (name === "claude" ? DRIVERS.claude.shell(claimLine) : DRIVERS[name].mcp("post", CLAIM));
  const notes = async (count) => (await until(() => landed(world), (all) => all.length >= count)).map(({ agent, kind, packages }) => `${agent} ${kind} ${packages}`.trim());
  const elsewhere = (step, kind, text) => async () => {
    await world.clone().post("other", kind, text, "--package", "T-1");
    // It stands for the fetch that a hook would start a minute later.
    await clone.ok("tail", "--fetch");
    return step;
  };
  return { world, clone, model, claim, claimLine, done, notes, elsewhere };
}

/** Waits for a session that must take every step. */
export async function ended(running, model, script) {
  const { status, stdout, stderr } = await running;
  assert.deepEqual([status, model.failure, script.steps.length], [0, undefined, 0], stdout + stderr);
  return stderr;
}

/** The same, and gives the name that the brief told the agent. */
export async function finish(running, model, script) {
  const stderr = await ended(running, model, script);
  return /Your name is ([a-z0-9-]+)\./.exec(script.requests[0])?.[1] ?? assert.fail(`no brief reached the model:\n${stderr}`);
}
