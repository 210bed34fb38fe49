// The packed tarball, installed as users install it.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { assertMainJob, assertMainJobOnFrozenBoards, install } from "./support/main-job.mjs";
import { npx, root, tarball } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const PNPM = join(root, "node_modules/pnpm/bin/pnpm.cjs");
const ON_UNIX = { skip: process.platform === "win32" };

async function setUp(t, files) {
  const world = await World.create(t, npx, { http: true, files });
  return [world.clone(), tarball()];
}

test("under npm it runs no install script, and npx does the main job", ON_UNIX, async (t) => {
  const [clone, file] = await setUp(t, { "package.json": '{ "name": "app" }' });
  assert.doesNotMatch(await install(clone, "sh", ["-c", 'npm install --save-dev --prefer-offline --no-audit "$0" 2>&1', file]), /script/);
  assert.doesNotMatch(clone.read("package-lock.json"), /hasInstallScript/);
  await assertMainJob(clone, ["npx", "--offline", "--no", "--", "agent-board"]);
  await assertMainJobOnFrozenBoards(t, [join(clone.path, "node_modules/.bin/agent-board")]);
});

test("in a pnpm workspace", ON_UNIX, async (t) => {
  const files = { "package.json": "{}", "pnpm-workspace.yaml": "packages: [packages/*]\n", "packages/app/package.json": '{ "name": "app" }' };
  const [clone, file] = await setUp(t, files);
  await install(clone.at("packages/app"), process.execPath, [PNPM, "add", "--save-dev", "--prefer-offline", file]);
  await assertMainJob(clone.at("packages/app"), [process.execPath, PNPM, "exec", "agent-board"]);
});

test("it is at most 4.4 MB", () => {
  const { size } = statSync(tarball());
  assert.ok(size <= 4_400_000, `it is ${size} bytes`);
});
