// What the tests of work items share.
import { NOW, at } from "./agents.mjs";
import { withCards } from "./cards.mjs";
import { World } from "./world.mjs";

export const start = (agent, item, ...flags) => ["post", "--agent", agent, "--kind", "start", "--package", item, "--exclusive", ...flags, "Mine."];
export const note = (agent, kind, item, text, ...flags) => ["post", "--agent", agent, "--kind", kind, "--package", item, ...flags, text];
export const check = (agent, item, ...flags) => ["check", "--agent", agent, "--package", item, ...flags];

/** A world whose notes land, with the human `pm`, and a clone in it. `settings` are further top-level lines. */
export async function team(t, program, settings = "", options = {}) {
  const files = { "README.md": "A project.\n", "board/config.toml": `push = true\n${settings}\n[identity]\nhumans = ['pm']\n` };
  const world = await World.create(t, program, { now: NOW, files, ...options });
  return { world, clone: withItems(world.clone()) };
}

/** Gives a folder `task(id, …flags)`, `states(minutes)` and the methods of `withCards`. */
export function withItems(folder) {
  return Object.assign(withCards(folder), {
    task: (id, ...flags) => folder.ok("card", "add", "--id", id, "--title", `Work on ${id}`, "--agent", "lead", ...flags),
    /** As in `["T-1 held w1"]`, in the order of `status`. */
    async states(minutes = 0) {
      const { items } = JSON.parse((await folder.expect(0, ["status", "--json", "--fetch"], at(minutes))).stdout);
      return items.map((item) => [item.package, item.state, ...item.holders].join(" "));
    },
  });
}
