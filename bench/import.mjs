// `card import` of 10,000 tasks against 1,000, onto a new board with a remote, and what a worker then pays.
import { native } from "../tests/support/programs.mjs";
import { inWorld } from "./support/boards.mjs";
import { heading, report } from "./support/measure.mjs";

const ROUNDS = 3;
const TASKS_IN_AN_EPIC = 20;

const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");

/** Epics, whose tasks each wait for the one before. */
function beadsRow(n) {
  const place = n % TASKS_IN_AN_EPIC;
  const links = [place > 0 && ["parent-child", n - place], place > 1 && ["blocks", n - 1]].filter(Boolean);
  const dependencies = links.map(([type, other]) => ({ type, depends_on_id: `bd-${other}` }));
  return JSON.stringify({ id: `bd-${n}`, title: `Task ${n}`, description: "It works. ".repeat(40), acceptance_criteria: "- It runs.\n- It is tested.", priority: n % 4, dependencies });
}

const BACKLOGS = {
  "a checklist": (count) => lines(count, (n) => `- [ ] Task ${n}`),
  "spec-kit, in one chain": (count) => lines(count, (n) => `- [ ] T${String(n).padStart(3, "0")} Task ${n} in src/part-${n}.rs`),
  "beads, in epics": (count) => lines(count, beadsRow),
};

/** The time of each step, in milliseconds. */
function run(text, count) {
  return inWorld(native, {}, async (world) => {
    const clone = world.clone();
    clone.write("backlog.txt", text);
    const time = async (isRight, ...line) => {
      const started = performance.now();
      const answer = await clone.json("card", ...line, "--agent", "lead", "--timeout", "600");
      if (!isRight(answer)) throw new Error(`card ${line.join(" ")} gave a wrong answer`);
      return performance.now() - started;
    };
    return {
      import: await time(({ changes }) => changes.length === count, "import", "backlog.txt"),
      "import again": await time(({ changes }) => changes.length === 0, "import", "backlog.txt"),
      "claim --next": await time(({ list }) => list === "In Progress", "claim", "--next"),
    };
  });
}

const median = (runs, step) => ({ ms: runs.map((times) => times[step]).toSorted((a, b) => a - b)[ROUNDS >> 1] });

heading("10,000 tasks");
for (const [name, backlog] of Object.entries(BACKLOGS)) {
  const [few, many] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    few.push(await run(backlog(1000), 1000));
    many.push(await run(backlog(10_000), 10_000));
  }
  for (const step of Object.keys(few[0])) report(`${name}: ${step}`, median(many, step), "1,000 tasks", median(few, step), 12);
}
