// `run --next` on a backlog whose agents only take time, beside the time that they alone would need.
import assert from "node:assert/strict";

import { projectFiles } from "../tests/support/merging.mjs";
import { native } from "../tests/support/programs.mjs";
import { inWorld } from "./support/boards.mjs";
import { heading, report } from "./support/measure.mjs";

const TASKS = 40;
const JOBS = 4;
const AGENT = 'sleep 2; echo charge > "uses/$AGENT_BOARD_PACKAGE"';

async function timed(work) {
  const started = performance.now();
  await work();
  return { ms: performance.now() - started };
}

heading(`\`run --next --merge\`: ${JOBS} jobs, ${TASKS} tasks, agents of 2 s and an instant check`);
const PLACES = [
  ["a remote on the disk", {}, "branch = 'board'"],
  ["a remote over HTTP", { http: true }, "branch = 'board'"],
  ["on the disk, with the board on the default branch", {}, ""],
];
for (const [where, options, settings] of PLACES) {
  await inWorld(native, { ...options, files: projectFiles({ settings, check: "true" }) }, async (world) => {
    const clone = world.clone();
    const backlog = Array.from({ length: TASKS }, (_, number) => `- [ ] Task number ${number}\n`).join("");
    await clone.expect(0, ["card", "import", "-"], { input: backlog });
    const ours = await timed(() => clone.ok("run", "--next", "--jobs", String(JOBS), "--merge", "--", "sh", "-c", AGENT));
    assert.equal(world.remote.files().filter((path) => path.startsWith("uses/")).length, TASKS + 1);

    const inTurn = `for task in $(seq ${TASKS / JOBS}); do sh -c '${AGENT}'; done`;
    const job = () => clone.expect(0, [], { program: { command: ["sh", "-c", inTurn] }, env: { AGENT_BOARD_PACKAGE: "alone" } });
    const ideal = await timed(() => Promise.all(Array.from({ length: JOBS }, job)));
    report(where, ours, "the agents alone", ideal, 1.5);
  });
}
