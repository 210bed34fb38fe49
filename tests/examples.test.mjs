// `examples/browser` is run by `full/library.test.mjs`, and `examples/ci` by `action.test.mjs`.

import assert from "node:assert/strict";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runTool } from "./support/installed.mjs";
import { native, npx, root, target } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

test("the JavaScript repository posts, validates and reads its board through npm scripts", async (t) => {
  const project = (await World.create(t, npx)).clone();
  cpSync(join(root, "examples/javascript"), project.path, { recursive: true });
  mkdirSync(join(project.path, "node_modules"));
  symlinkSync(root, join(project.path, "node_modules/agent-board"), "junction");
  const npm = (...args) => runTool(project, ["npm", "run", "--silent", ...args]).done;

  await npm("board", "--", "post", "--agent", "worker", "--kind", "blocker", "The pool is empty.");
  const lines = ["Finished since yesterday: 0", "At work: 1", "  worker: The pool is empty.", "Blocked: 1", "  worker: The pool is empty."];
  assert.equal((await npm("standup")).stdout, `${lines.join("\n")}\n`);
  assert.equal((await npm("test")).status, 0);
  project.write("board/entries/junk.md", "?");
  assert.equal((await npm("test")).status, 1);
});

test("the Rust program fails while its work item is blocked", async (t) => {
  const blocker = entry({ kind: "blocker", packages: ["API-7"], body: "The key has expired." });
  const project = (await World.create(t, native, { files: filesOf(blocker) })).clone();
  // It is built with the Rust tests.
  const gate = (item) => project.run([item], { program: { command: [join(target, "debug/release-gate")] } });

  const blocked = await gate("api-7");
  assert.deepEqual([blocked.status, blocked.stdout], [1, await project.ok("tail")]);
  assert.equal((await gate("CI-3")).status, 0);
});
