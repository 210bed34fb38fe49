// A project with a backlog, and a scripted agent for `run --next`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { putOnPath } from "./agents.mjs";
import { withItems } from "./items.mjs";
import { projectFiles } from "./merging.mjs";
import { until } from "./until.mjs";
import { World } from "./world.mjs";

/** It saves its prompt, and follows its task's script. `$RUN` counts its runs on that task, and `work` is the usual change. */
const AGENT = `#!/bin/sh
TASK=$AGENT_BOARD_PACKAGE
echo "$PWD" >> "$HOME/runs/$TASK"
RUN=$(wc -l < "$HOME/runs/$TASK")
cat > "$HOME/prompts/$TASK.$RUN"
work() { echo charge > "uses/$TASK"; }
await() { until [ -e "$HOME/$1" ]; do sleep 0.05; done; }
hang() { sleep 600 & echo $! >> "$HOME/sleepers"; wait; }
if [ -e "$HOME/scripts/$TASK" ]; then . "$HOME/scripts/$TASK"; else work; fi
`;

export const HUMAN = "[identity]\nhumans = ['pm']";

/** `scripts` has a shell script for each task, or null for the usual work. A task's flags follow its id, as in `"B --after A"`. */
export async function backlog(t, program, scripts, { http = false, files, ...options } = {}) {
  const world = await World.create(t, program, { http, files: { ...projectFiles(options), ...files } });
  putOnPath(world);
  world.home.edit({ "runs/.keep": "", "prompts/.keep": "" });
  world.home.write("agent", AGENT, { mode: 0o755 });
  const machine = (clone = world.clone()) => withLoop(withItems(clone));
  const clone = machine();
  const add = async (tasks, folder = clone) => {
    for (const [place, [words, script]] of Object.entries(tasks).entries()) {
      const [id, ...flags] = words.split(" ");
      if (script) world.home.write(`scripts/${id}`, script);
      await folder.task(id, "--priority", String(place), ...flags);
    }
  };
  await add(scripts);
  const lines = (path) => (world.home.has(path) ? world.home.read(path).trim().split("\n") : []);
  return {
    world,
    clone,
    machine,
    add,
    /** The folder of each run on a task. */
    runs: (id) => lines(`runs/${id}`),
    prompt: (id, run) => world.home.read(`prompts/${id}.${run}`),
    /** Waits until so many agents hang, and gives the ids of what they have started. */
    sleepers: (count) => until(() => lines("sleepers"), (ids) => ids.length >= count),
  };
}

/** Gives a folder `startLoop(…flags)`, and `loop(exit, …flags)`, which gives the events. */
function withLoop(folder) {
  const line = (flags) => ["run", "--next", "--json", ...flags, "--", join(folder.world.home.path, "agent")];
  return Object.assign(folder, {
    startLoop: (...flags) => folder.start(line(flags)),
    loop: async (exit, ...flags) => eventsOf(await folder.expect(exit, line(flags))),
    worktrees: () => folder.git("worktree", "list", "--porcelain").match(/^worktree /gm).length - 1,
  });
}

/** The list also has `stderr`, and `of(id)` for the names of one task's events. */
export function eventsOf({ stdout, stderr }) {
  const events = stdout.trim().split("\n").map((line) => JSON.parse(line));
  return Object.assign(events, { stderr, of: (id) => events.filter((event) => event.package === id).map(({ event }) => event).join(" ") });
}

export function branchesOf(folder) {
  return folder.git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split("\n").filter((name) => !["main", "board"].includes(name));
}

/** A process that nobody has reaped counts as ended. */
export async function assertEnded(ids) {
  const isRunning = (id) => {
    try {
      process.kill(Number(id), 0);
      return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${id}/stat`, "utf8"));
    } catch {
      return false;
    }
  };
  assert.ok(ids.length > 0);
  await until(() => !ids.some(isRunning));
}
