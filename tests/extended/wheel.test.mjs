// The wheel, installed outside the checkout.

import { join } from "node:path";
import { test } from "node:test";
import { assertMainJob, assertMainJobOnFrozenBoards, assertPreview, install } from "../support/main-job.mjs";
import { installed, releaseFile } from "../support/programs.mjs";
import { World } from "../support/world.mjs";

test("pip installs it, and it does the main job and has the preview", async (t) => {
  const world = await World.create(t, undefined, { http: true });
  const prefix = world.folder();
  await install(prefix, "python3", ["-m", "venv", "."]);
  await install(prefix, join(prefix.path, "bin/pip"), ["install", "--no-index", releaseFile(".whl")]);
  const clone = world.clone();
  await assertMainJob(clone, [join(prefix.path, "bin/agent-board")]);
  await assertPreview(clone, [join(prefix.path, "bin/agent-board")]);
  await assertMainJobOnFrozenBoards(t, [join(prefix.path, "bin/agent-board")]);
});

test("uvx runs it", async (t) => {
  const world = await World.create(t, undefined, { http: true });
  const uvx = [installed("python", "uvx"), "--offline", "--python", installed("python", "python")];
  await assertMainJob(world.clone(), [...uvx, "--from", releaseFile(".whl"), "agent-board"]);
});
