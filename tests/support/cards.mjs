// Contracts, and a board with cards on it.
import { World, entry } from "./world.mjs";

export const NOW = "2026-10-05T09:00:00Z";
export const HUMANS = { "board/config.toml": "[identity]\nhumans = ['pm', 'ops']\n" };

/** A contract. `card` is its id, or `{ id, title, goal, acceptance }` to replace the usual texts. `keys` are further lines of YAML. */
export function contract(card, ...keys) {
  const { id, title = `Work on ${id}`, goal = "It works.", acceptance = ["It runs.", "It is tested."] } = typeof card === "string" ? { id: card } : card;
  const front = [`card: ${id}`, `title: ${title}`, "owner: lead", ...keys].join("\n");
  return `---\n${front}\n---\n## Goal\n${goal}\n\n## Acceptance\n${acceptance.map((criterion) => `- ${criterion}\n`).join("")}`;
}

const line = (agent, action, ...rest) => ["--json", "card", ...action.split(" "), ...rest, "--agent", agent];

/** Gives a folder `act(agent, "report qa", id, …flags)`, `refused(…)` with the same, `add(…texts)` and `show(id)`. */
export function withCards(folder) {
  let drafts = 0;
  return Object.assign(folder, {
    line,
    act: async (...words) => JSON.parse((await folder.expect(0, line(...words))).stdout),
    refused: async (...words) => JSON.parse((await folder.expect(1, line(...words))).stdout).error,
    show: (id, ...flags) => folder.json("card", "show", id, "--fetch", ...flags),
    /** Writes a file beside the checkout, and gives its path. */
    draft(content) {
      const path = `../${folder.path.split(/[\\/]/).at(-1)}-drafts/${++drafts}.md`;
      folder.write(path, content);
      return path;
    },
    add: (...texts) => folder.act("lead", "add", ...texts.map(folder.draft)),
    handBack: (id, ...flags) => folder.act("worker", "report qa", id, "--criterion", "1 pass ran", "--criterion", "2 pass tested", ...flags),
  });
}

/** A world with two humans, and a clone from which card A-1 has been added and, unless told, claimed by `worker`. */
export async function board(t, program, { keys = [], claimed = true, ...options } = {}) {
  const world = await World.create(t, program, { now: NOW, files: HUMANS, ...options });
  const clone = withCards(world.clone());
  await clone.add(contract("A-1", ...keys));
  if (claimed) await clone.act("worker", "claim", "A-1", "--branch", "a-1");
  return { world, clone };
}

/** An approval of A-1, written by hand. */
export function handWrittenApproval(agent, number) {
  return entry({ ts: "2026-10-05T10:00:00Z", agent, packages: ["A-1"], body: `Fine.\nchecked: 1, 2\ncard: A-1 #${number} review-approve` });
}
