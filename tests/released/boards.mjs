// The frozen boards, each as a clone that a user of that release would have.
import { withItems } from "../support/items.mjs";
import { cloneWithState, fixture, fixtureWorld } from "./replay.mjs";

/** A little after the last entry of each. */
const NOW = "2026-10-05T10:00:00Z";

function ready(clone) {
  clone.world.env.AGENT_BOARD_NOW = NOW;
  return withItems(clone);
}

async function remoteBoard(t, program, history, state) {
  const world = await fixtureWorld(t, program, { history: fixture(history) });
  return ready(cloneWithState(world, state));
}

/** Version 2, with required signatures, on the machine that has its keys and a queued note. */
export function firstBoard(t, program) {
  return remoteBoard(t, program, "ddf67df/remote.fast-export", fixture("ddf67df/state.json"));
}

/**
 * Made by `init --auto`, with no `version`. The machine `writer` has a queued note and a note in `lost/`, and `killed` has a
 * note on a waiting ref. With neither, the machine is new.
 */
export function autoBoard(t, program, machine) {
  return remoteBoard(t, program, "6face41/auto.fast-export", fixture("6face41/auto.json").states[machine] ?? {});
}

/** Version 3, with required signatures, on the machine that has its keys. */
export function versionThreeBoard(t, program) {
  return remoteBoard(t, program, "6face41/signed.fast-export", fixture("6face41/signed.json").states.writer);
}

/** Made by `init --local`, with no configuration. */
export async function privateBoard(t, program) {
  const { files } = fixture("6face41/private.json");
  const world = await fixtureWorld(t, program, { files: { "README.md": files["README.md"] } });
  const clone = world.clone();
  clone.edit(files);
  return ready(clone);
}
