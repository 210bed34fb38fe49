// What `ddf67df` stored opens whole: board versions 1 and 2, a queue file and keys.
import assert from "node:assert/strict";
import { test } from "node:test";

import { breaks, stepBreaks } from "./released/compare.mjs";
import { changes, cloneWithState, filesIn, fixture, fixtureWorld, remoteFiles, replay, runStep } from "./released/replay.mjs";
import { native } from "./support/programs.mjs";

const [history, sessions, state, writes] = ["remote.fast-export", "sessions.json", "state.json", "writes.json"].map((name) => fixture(`ddf67df/${name}`));

const below = (folder, files) => Object.entries(files).filter(([path]) => path.startsWith(folder));

/** Replays a session in a fresh clone of the released remote, beside the released state folder. */
async function replaySession(t, { steps, checkout, remote }) {
  const world = await fixtureWorld(t, native, { history });
  const clone = cloneWithState(world, state);
  const before = filesIn(clone);
  await replay(clone, steps);
  assert.deepEqual(changes(before, filesIn(clone)), checkout);
  assert.deepEqual(changes(before, remoteFiles(world)), remote);
  return clone;
}

test("readers print what the release printed", (t) => {
  // The release left out the hours by the clock. A-1 has a cap on those, and took a quarter of an hour.
  const withHours = (_, value) => (value?.card === "A-1" && value.spend && !value.role ? { ...value, spend: { ...value.spend, hours: 0.3 } } : value);
  const steps = sessions.readers.steps.map((step) => (step.args.includes("--at") ? step : JSON.parse(JSON.stringify(step), withHours)));
  return replaySession(t, { ...sessions.readers, steps });
});

test("a checkout is checked, healed and rendered as the release did it", (t) => replaySession(t, sessions.checkout));

test("the note that the release queued lands, signed with the key that it made", async (t) => {
  const clone = await replaySession(t, sessions.queue);
  const [[, queued]] = below("queues/", state);
  const [landed] = await clone.entries("show", JSON.parse(queued).id);
  assert.deepEqual([landed.signature.verdict, clone.queued()], ["valid", []]);
});

test("the same writes store the same files", async (t) => {
  const world = await fixtureWorld(t, native, { history });
  const stored = remoteFiles(world);
  world.remote.git("update-ref", "refs/heads/main", world.remote.git("rev-list", "--max-parents=0", "main"));
  const clone = cloneWithState(world, Object.fromEntries(below("keys/", state)));
  // An exclusive start and a claim have gained a link, and an approval a line, and with that another id and signature.
  const holds = /(T090100Z-worker|T091700Z-worker|T093100Z-critic|T093400Z-critic)-\w{4}/g;
  const unmarked = (value) => JSON.parse(JSON.stringify(value).replaceAll(holds, "$1").replaceAll(/hold:exclusive\/\w{8}|commit: 0{40}\\n/g, ""));
  const comparable = (files) => unmarked(Object.entries(files).map(([path, text]) => [path, path.match(holds) && !path.endsWith(".md") ? "" : text]));
  for (const step of writes) assert.deepEqual(stepBreaks(unmarked(step), unmarked(await runStep(clone, step))), []);
  assert.deepEqual(comparable(remoteFiles(world)), comparable(stored));

  const [[path, text]] = below("queues/", state);
  const [[, queued]] = below(path.slice(0, path.lastIndexOf("-")), filesIn(clone.stateFolder));
  assert.deepEqual(breaks(JSON.parse(text), { ...JSON.parse(queued), clone: JSON.parse(text).clone }, "queue"), []);
});
