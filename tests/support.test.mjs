// The test support must not let a wrong run pass.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

import { native } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

test("a misspelt AGENT_BOARD_TEST_PROGRAMS fails", () => {
  const script = `import { backEnds } from "${new URL("support/programs.mjs", import.meta.url)}"; console.log(backEnds.length);`;
  const load = (names) => spawnSync(process.execPath, ["--input-type=module", "-e", script], { env: { ...process.env, AGENT_BOARD_TEST_PROGRAMS: names }, encoding: "utf8" });
  assert.equal(load("native,isomorphic").stdout, "2\n");
  for (const names of ["natvie", "native,nxp", ""]) {
    const { status, stderr } = load(names);
    assert.equal(status, 1, names);
    assert.match(stderr, /choose from native, npx/);
  }
});

test("json() fails on an exit code that the test did not ask for", async (t) => {
  const clone = (await World.create(t, native)).clone();
  await assert.rejects(clone.json("search", "nothing"), /gave 1/);
  await assert.rejects(clone.jsonWithExit(1, "tail"), /gave 0/);
  assert.equal((await clone.jsonWithExit(1, "search", "nothing")).total, 0);
});
