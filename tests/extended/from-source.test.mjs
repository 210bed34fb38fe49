// Each way to install from source. They build the last commit from nothing, which takes many minutes.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { assertMainJob, assertPreview, install } from "../support/main-job.mjs";
import { root, target } from "../support/programs.mjs";
import { World } from "../support/world.mjs";

const url = pathToFileURL(root).href.replace(/\/$/, "");
const env = { CARGO_TARGET_DIR: join(target, "installs") };

test("npm install from a git URL, and npm ci after it", async (t) => {
  const world = await World.create(t, undefined, { http: true, files: { "package.json": '{ "name": "app" }', ".gitignore": "node_modules\n" } });
  const first = world.clone();
  await install(first, "npm", ["install", "--save-dev", "--allow-git=root", "--no-audit", `git+${url}`], env);
  first.commit();
  first.push();
  await assertMainJob(first, ["npx", "--offline", "--no", "--", "agent-board"]);

  const second = world.clone();
  await install(second, "npm", ["ci", "--allow-git=root", "--no-audit"], env);
  await assertMainJob(second, ["npx", "--offline", "--no", "--", "agent-board"]);
});

test("cargo install from a git URL, which has no preview and says so", async (t) => {
  const world = await World.create(t, undefined, { http: true });
  const [prefix, clone] = [world.folder(), world.clone()];
  await install(prefix, "cargo", ["install", "--locked", "--root", prefix.path, "--git", url, "agent-board"], env);
  const command = [join(prefix.path, "bin/agent-board")];
  await assertMainJob(clone, command);
  assert.match((await clone.expect(2, ["preview"], { program: { command, env: {} } })).stderr, /cargo xtask install/);
});

test("cargo xtask install, in the checkout", async (t) => {
  const world = await World.create(t, undefined, { http: true });
  const [prefix, clone] = [world.folder(), world.clone()];
  await install({ path: root }, "cargo", ["xtask", "install", "--root", prefix.path]);
  await assertMainJob(clone, [join(prefix.path, "bin/agent-board")]);
  await assertPreview(clone, [join(prefix.path, "bin/agent-board")]);
});
