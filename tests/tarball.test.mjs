// The packed tarball, installed as users install it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { assertMainJob, install } from "./support/main-job.mjs";
import { npx, root } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const PNPM = join(root, "node_modules/pnpm/bin/pnpm.cjs");
const ON_UNIX = { skip: process.platform === "win32" };

async function setUp(t, files) {
  const world = await World.create(t, npx, { http: true, files });
  // A copy, since npm would run `prepare`, and so rebuild what other tests are using.
  const [clone, copy] = [world.clone(), world.folder()];
  await install({ path: root }, "sh", ["-c", 'tar cf - package.json README.md LICENSE npm/dist schemas | tar xf - -C "$0"', copy.path]);
  await install(copy, "npm", ["pkg", "delete", "scripts.prepare"]);
  const [{ filename }] = JSON.parse(await install(copy, "npm", ["pack", "--json"]));
  return [clone, join(copy.path, filename)];
}

test("under npm it runs no install script, and npx does the main job", ON_UNIX, async (t) => {
  const [clone, tarball] = await setUp(t, { "package.json": '{ "name": "app" }' });
  await install(clone, "npm", ["install", "--save-dev", "--prefer-offline", "--no-audit", tarball]);
  assert.doesNotMatch(clone.read("package-lock.json"), /hasInstallScript/);
  await assertMainJob(clone, ["npx", "--offline", "--no", "--", "agent-board"]);
});

test("in a pnpm workspace", ON_UNIX, async (t) => {
  const files = { "package.json": "{}", "pnpm-workspace.yaml": "packages: [packages/*]\n", "packages/app/package.json": '{ "name": "app" }' };
  const [clone, tarball] = await setUp(t, files);
  await install(clone.at("packages/app"), process.execPath, [PNPM, "add", "--save-dev", "--prefer-offline", tarball]);
  await assertMainJob(clone.at("packages/app"), [process.execPath, PNPM, "exec", "agent-board"]);
});
