// The main job, done by a program that was installed outside the checkout.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { autoBoard, firstBoard } from "../released/boards.mjs";

/** Runs a package manager with the user's own settings, which say where packages come from. */
export async function install(folder, command, args, env = {}) {
  const options = { cwd: folder.path, env: { ...process.env, ...env }, shell: process.platform === "win32", maxBuffer: 1 << 26 };
  return (await promisify(execFile)(command, args, options)).stdout;
}

/** `folder` is in a clone of the world's remote, and `command` runs the program there. */
export async function assertMainJob(folder, command) {
  const options = { program: { command, env: {} } };
  const post = ["post", "--agent", "worker-api-7", "--package", "API-7", "--kind", "blocker", "--push", "The token has expired."];
  const id = (await folder.expect(0, post, options)).stdout.trim();
  assert.ok(folder.remote.ids().includes(id));
  const other = folder.world.clone();
  for (const question of [["search", "token"], ["blockers"]]) {
    const { stdout } = await folder.expect(0, ["-C", other.path, ...question], { ...options, env: { AGENT_BOARD_HOME: other.state } });
    assert.ok(stdout.includes(id));
  }
}

/** The program has the preview: it saves the page with its board inside. */
export async function assertPreview(folder, command) {
  await folder.expect(0, ["preview", "--out", "page.html"], { program: { command, env: {} } });
  assert.match(folder.read("page.html"), /The token has expired\.[^]*WebAssembly/);
}

/** The main job on a board of each release, where a task also goes from the backlog to Done. `command` runs anywhere. */
export async function assertMainJobOnFrozenBoards(t, command) {
  for (const open of [firstBoard, autoBoard]) {
    const clone = await open(t, { command, env: {} });
    const id = await clone.post("worker", "blocker", "The vault is sealed.", "--package", "NEW-2", "--push");
    const other = clone.world.clone();
    assert.deepEqual([await other.ids("search", "sealed"), await other.ids("blockers", "--package", "NEW-2")], [[id], [id]]);

    await clone.task("NEW-1");
    await clone.act("worker", "claim", "NEW-1");
    await clone.act("worker", "done", "NEW-1");
    assert.equal((await other.json("wait", "NEW-1")).items[0].entry.agent, "worker");
  }
}
