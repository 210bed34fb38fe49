// What make.mjs and the tests of the releases share: the world that a fixture lives in, and how a step is run and written down.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

import { World } from "../support/world.mjs";
import { stepBreaks } from "./compare.mjs";

/** Queue folders and key files are named after `origin`, so it needs an address that is the same everywhere. */
const ORIGIN = "git@board.invalid:remote.git";
/** Stands in for ssh: it runs the git command that it is asked for, on this disk. */
export const SSH = 'for last; do :; done\ncd "$(dirname "$0")/.." && eval "git ${last#git-}"\n';

/** A file below this folder. JSON is parsed. */
export function fixture(path) {
  const text = readFileSync(new URL(path, import.meta.url), "utf8");
  return path.endsWith(".json") ? JSON.parse(text) : text;
}

/** A world whose remote has this history, a `git fast-export` stream, or else these files. */
export async function fixtureWorld(t, program, { history, files = null }) {
  const world = await World.create(t, program, { files });
  if (history) execFileSync("git", ["fast-import", "--quiet"], { cwd: world.remote.path, env: world.env, input: history });
  world.home.write("ssh", SSH);
  world.env.GIT_SSH_COMMAND = `sh '${join(world.home.path, "ssh")}'`;
  world.remote.url = ORIGIN;
  return world;
}

/** A clone whose state folder holds these files. */
export function cloneWithState(world, state) {
  const clone = world.clone();
  for (const [path, text] of Object.entries(state)) clone.stateFolder.write(path, text, { mode: 0o600 });
  return clone;
}

/** Runs `{ args, now, edit, input }`, and gives `{ status, stdout }`, or `{ status, json }` for `--json`. */
export async function runStep(clone, { args, now, edit = {}, input }) {
  clone.edit(edit);
  const { status, stdout } = await clone.run(args, { input, env: { AGENT_BOARD_NOW: now } });
  return args[0] === "--json" && stdout !== "" ? { status, json: JSON.parse(stdout) } : { status, stdout };
}

/** Runs recorded steps, and fails the test where an answer breaks with the recorded one. */
export async function replay(clone, steps) {
  const found = [];
  for (const step of steps) found.push(...stepBreaks(step, await runStep(clone, step)));
  assert.deepEqual(found, []);
}

/** The text of each file below a folder, by path, apart from git's own and the caches. */
export function filesIn({ path }) {
  const names = readdirSync(path, { recursive: true }).map((name) => name.replaceAll("\\", "/"));
  const files = names.filter((name) => !/^(\.git|caches)\//.test(name) && statSync(join(path, name)).isFile());
  return Object.fromEntries(files.toSorted().map((name) => [name, readFileSync(join(path, name), "utf8")]));
}

/** The files on the remote's branch. */
export const remoteFiles = (world) => filesIn(world.clone());

/** What differs from `before`, where `null` is a removed file. */
export function changes(before, after) {
  const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  return Object.fromEntries(paths.map((path) => [path, after[path] ?? null]));
}

/** A command's options as its help lists them: `{ "--name": { value: "none" | "optional" | "required", choices } }`. */
export function optionsIn(help) {
  const options = {};
  for (const text of (help.split(/^Options:\n/m)[1] ?? "").split(/^(?= {2}(?:-\w| {4}--))/m)) {
    const [, names, value] = /^ +((?:-[\w-]+(?:, )?)+)( \[?<)?/.exec(text) ?? [];
    const choices = /\[possible values: (.*?)]/.exec(text)?.[1].split(", ");
    for (const name of names?.split(", ") ?? []) options[name] = { value: { " <": "required", " [<": "optional" }[value] ?? "none", ...(choices && { choices }) };
  }
  return options;
}
