// Eight clones that merge at once, beside the same merges one after another.
import assert from "node:assert/strict";

import { withItems } from "../tests/support/items.mjs";
import { claimed, projectFiles } from "../tests/support/merging.mjs";
import { native } from "../tests/support/programs.mjs";
import { inWorld } from "./support/boards.mjs";
import { heading, report } from "./support/measure.mjs";

const CLONES = 8;
const MOST_CHECKS = 1.5;

function merges(settings, run) {
  return inWorld(native, { http: true, files: projectFiles({ settings, check: "sleep 2 && sh check.sh" }) }, async (world) => {
    const lead = withItems(world.clone());
    const workers = [];
    for (let number = 0; number < CLONES; number++) {
      await lead.task(`T-${number}`);
      workers.push(await claimed(world.clone(), `T-${number}`, { [`uses/${number}`]: "refund\n" }));
    }
    const started = performance.now();
    const reports = await run(workers);
    const ms = performance.now() - started;
    assert.equal(world.remote.files().filter((path) => /^uses\/\d$/.test(path)).length, CLONES);
    return { ms, checks: reports.reduce((sum, { checks }) => sum + checks, 0) / CLONES };
  });
}

async function oneAfterAnother(workers) {
  const reports = [];
  for (const worker of workers) reports.push(await worker.merge(0));
  return reports;
}

heading("`merge` from 8 clones at once, with a check of 2 s");
for (const [where, settings] of [["a branch of its own", "branch = 'board'"], ["the default branch", ""]]) {
  const inTurn = await merges(settings, oneAfterAnother);
  const atOnce = await merges(settings, (workers) => Promise.all(workers.map((worker) => worker.merge(0))));
  report(`the board on ${where}: ${atOnce.checks.toFixed(1)} checks each`, atOnce, "one after another", inTurn, 1.5);
  if (atOnce.checks > MOST_CHECKS) process.exitCode = 1;
}
