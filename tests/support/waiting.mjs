// What the tests of waiting refs share.
import { World } from "./world.mjs";

export const POST = ["post", "--agent", "slow", "--kind", "finding", "--push", "Mine."];
export const START = ["post", "--agent", "slow", "--kind", "start", "--package", "A-1", "--exclusive", "Mine."];
export const waiting = ({ remote }) => remote.git("for-each-ref", "--format=%(refname)", "refs/agent-board").split("\n").filter(Boolean);
export const bodies = async (world) => (await world.clone().entries("tail", "--fetch")).map(({ agent }) => agent).toSorted();

/** Runs a command that loses its first race. Its first request after it has left a ref gets what `then` gives. */
export async function lose(t, program, args, then, prepare = () => {}) {
  const world = await World.create(t, program, { http: true });
  await prepare(world);
  const [slow, other] = [world.clone(), world.clone()];
  world.server.intercept = ({ isPush }) => {
    if (isPush && world.server.pushes.length === 1) world.remote.commit({ "moved.txt": "" });
    if (waiting(world).length === 0) return undefined;
    world.server.intercept = () => {};
    return then({ world, slow, other, running });
  };
  const running = slow.start(args);
  return { world, slow, other, ended: await running.done };
}

export const kill = ({ running }) => (running.kill("SIGKILL"), "drop");
