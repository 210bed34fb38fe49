// Gits that are older and newer than the machine's.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { eachProgram, installed, npx } from "../support/programs.mjs";
import { World } from "../support/world.mjs";

const POST = ["post", "--agent", "worker", "--kind", "finding", "--push"];

/** A clone whose commands find that version of git first. */
function cloneWith(world, version, options) {
  const tools = world.folder();
  tools.link(installed(`git-${version}`, "git"), "git");
  return Object.assign(world.clone(options), { env: { PATH: `${tools.path}:${process.env.PATH}` } });
}

eachProgram((program) => {
  test("git 2.30 is named as too old, and isomorphic-git lands beside it", async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = cloneWith(world, "2.30");
    const { stderr } = await clone.expect(3, [...POST, "Hello."], { env: { AGENT_BOARD_GIT: "system" } });
    assert.match(stderr, /needs git 2\.31 or later \(git version 2\.30.*upgrade git/s);
    await clone.expect(program === npx ? 0 : 3, ["sync"]);
  });

  test("git 2.31 lands with a token, from a full clone and a shallow one", async (t) => {
    const world = await World.create(t, program, { http: true });
    world.server.token = "a-token-for-tests";
    for (const flags of [[], ["--depth=1"]]) {
      const env = { AGENT_BOARD_GIT: "system", AGENT_BOARD_TOKEN: world.server.token };
      await cloneWith(world, "2.31", { flags }).expect(0, [...POST, `With ${flags.length} flags.`], { env });
    }
    assert.equal(world.remote.ids().length, 2);
  });

  test("the hooks that git 2.54 takes from its settings do not run", async (t) => {
    const world = await World.create(t, program);
    const clones = [[], ["--depth=1"]].map((flags) => cloneWith(world, "2.54", { flags }));
    const hook = `[hook "A b.c=d"]\nevent = reference-transaction\nevent = pre-push\nenabled = true\ncommand = touch ${join(world.home.path, "ran")} && true\n`;
    world.remote.commit({ "other.txt": "1\n" });
    world.home.write("hooks", hook);
    // Not for the remote, whose hooks are its own business.
    world.home.git("config", "--global", "includeIf.gitdir:folder-*/.path", join(world.home.path, "hooks"));
    for (const [place, clone] of clones.entries()) await clone.ok(...POST, `Note ${place}.`);
    assert.deepEqual([world.remote.ids().length, world.home.has("ran")], [2, false]);

    execFileSync("git", ["branch", "by-hand"], { cwd: clones[0].path, env: { ...world.env, ...clones[0].env } });
    assert.ok(world.home.has("ran"));
  });
});
