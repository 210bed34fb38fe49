// The main job, done by a program that was installed outside the checkout.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";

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
