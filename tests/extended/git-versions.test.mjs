// Gits that are older and newer than the machine's.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { withItems } from "../support/items.mjs";
import { LIB, claimed, projectFiles } from "../support/merging.mjs";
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

  test("git 2.31 tells merged work from unmerged and gives no yes that it cannot know, and git 2.54 merges", async (t) => {
    const world = await World.create(t, program, { files: projectFiles() });
    const lead = withItems(world.clone());
    const workers = [];
    for (const [id, version] of [["T-1", "2.31"], ["T-2", "2.54"]]) {
      await lead.task(id);
      workers.push(await claimed(cloneWith(world, version), id, { [`uses/${id}`]: "refund\n" }));
    }
    const [old, recent] = workers;
    const check = ["check", "--package", "T-1", "--for", "merge"];
    await old.expect(0, check);
    assert.match((await old.merge(2)).error.message, /needs git 2\.38/);
    await old.expect(1, ["card", "done", "T-1"]);
    world.remote.commit({ "lib.txt": `${LIB}more\n` });
    assert.match((await old.expect(2, check)).stderr, /needs git 2\.38/);
    await recent.merge(0);
    old.pull("origin", "main");
    old.push("HEAD:main");
    await old.ok("card", "done", "T-1");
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
