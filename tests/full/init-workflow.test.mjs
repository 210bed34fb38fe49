// The workflow that `init --ci` writes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";

import { putOnPath, shell } from "../support/agents.mjs";
import { native } from "../support/programs.mjs";
import { World, entry, filesOf } from "../support/world.mjs";

const WORKFLOW = ".github/workflows/agent-board.yml";

test("actionlint accepts it, however the command is spelled", async (t) => {
  const world = await World.create(t, native);
  for (const source of [undefined, "^0.1.0", "file:agent-board.tgz"]) {
    const clone = world.clone();
    clone.write("package.json", JSON.stringify({ devDependencies: { "agent-board": source } }));
    await clone.ok("init", "--ci");
    const { status, stdout, error } = spawnSync("actionlint", [join(clone.path, WORKFLOW)], { encoding: "utf8" });
    assert.equal(status, 0, error?.message ?? stdout);
  }
});

test("its steps fail a pull request that leaks, and render after a merge", async (t) => {
  const world = await World.create(t, native);
  putOnPath(world);
  const clone = world.clone();
  await clone.ok("init", "--ci");
  clone.commit();
  const [onPullRequest, onPush] = parse(clone.read(WORKFLOW)).jobs.board.steps.slice(-2).map((step) => `set -e\n${step.run}`);

  const note = entry();
  clone.commit(filesOf(note));
  assert.equal((await shell(clone, onPullRequest)).status, 0);
  clone.push();
  assert.equal((await shell(clone, onPush)).status, 0);
  assert.ok(world.remote.file("AGENT-BOARD.md").includes(note.id));

  clone.commit(filesOf(entry({ suffix: "0001", body: "Ask someone@example.com." })));
  assert.match((await shell(clone, onPullRequest)).stdout, /^::error file=board\/entries\//m);
});
