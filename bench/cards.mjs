// `card list` against `search`, with 1,000 cards among 100,000 entries: `node bench/cards.mjs`, after
// `cargo xtask build` and `cargo build --release`.

import { readdirSync } from "node:fs";
import { join } from "node:path";

import { Cards } from "agent-board/cards";
import { contract } from "../tests/support/cards.mjs";
import { programs } from "../tests/support/programs.mjs";
import { NOW, largeBoard } from "../tests/support/sample-board.mjs";
import { entry, filesOf } from "../tests/support/world.mjs";
import { inWorld } from "./support/boards.mjs";
import { measure, timed } from "./support/measure.mjs";

const [CARDS, ENTRIES, CARDS_IN_A_DELIVERABLE] = [1000, 100_000, 20];
const MOST_TIMES_SEARCH = 2;
const LIFE = [
  ["claim", "worker", { branch: "work" }],
  ["report-progress", "worker", { text: "Half way.", fields: { spend: "usd=1" } }],
  ["report-qa", "worker", { fields: { criterion: ["1 pass it ran", "2 pass 14 tests"], spend: "usd=2.5" } }],
  ["review-approve", "critic", { fields: { checked: "all" } }],
  ["done", "lead", { fields: { commit: "5".repeat(40), merged: "main", checked: "all" } }],
];

const keys = (n) => [`owns: [src/part-${n}/**]`, "budget: {usd: 5}"];
const parent = (n) => (n % CARDS_IN_A_DELIVERABLE ? [`parent: C-${n - (n % CARDS_IN_A_DELIVERABLE)}`] : []);

/** Cards at every stage of their life, and plain notes for the rest. */
function boardFiles() {
  const [cards, files] = [new Cards([]), {}];
  const act = (request) => {
    for (const { name, text } of cards.act({ now: new Date(NOW), ...request }).files) files[name] = text;
  };
  act({ action: "add", agent: "lead", contracts: Array.from({ length: CARDS }, (_, n) => contract(`C-${n}`, ...keys(n), ...parent(n))) });
  for (let n = 0; n < CARDS; n++) {
    for (const [action, agent, more] of LIFE.slice(0, n % (LIFE.length + 1))) act({ action, agent, card: `C-${n}`, ...more });
  }
  const actions = Object.keys(files).filter((name) => name.startsWith("board/entries/")).length;
  for (const { name, text } of largeBoard(ENTRIES - actions)) files[`board/entries/${name}`] = text;
  console.log(`${CARDS} cards, ${actions} actions, ${ENTRIES} entries`);
  return files;
}

/** The median milliseconds of a command line's first run after someone else's note has landed. */
async function timeAfterChange(clone, program, args) {
  const times = [];
  for (let round = 0; round < 5; round++) {
    clone.remote.commit(filesOf(entry({ suffix: String(1000 + clone.remote.commits()) })));
    const started = performance.now();
    await clone.expect(0, [...args, "--fetch"], { program });
    times.push(performance.now() - started);
  }
  return times.toSorted((a, b) => a - b)[2];
}

const report = (name, ms, search) => console.log(`  ${name.padEnd(30)}${ms.toFixed(1).padStart(7)} ms  ${(ms / search).toFixed(2)} × search`);

await inWorld(programs[0], { files: boardFiles(), now: NOW }, async (world) => {
  const clone = world.clone();
  const { total } = await clone.json("card", "list", "--fetch");
  if (total !== CARDS) throw new Error(`card list found ${total} cards`);
  const caches = join(clone.state, "caches", readdirSync(join(clone.state, "caches"))[0]);
  for (const program of programs) {
    const time = (line, ...before) => timed(clone, [...program.command, ...line.split(" ")], { before, env: { AGENT_BOARD_OFFLINE: "1" } });
    const { search, ...times } = await measure(30, {
      search: time("search refunds"),
      "card list": time("card list"),
      "card list --ready": time("card list --ready"),
      "card list, with no saved rows": time("card list", ["rm", "-f", join(caches, "card-rows")]),
      "card show": time("card show C-5"),
    });
    console.log(`${program.name}: search takes ${search.ms.toFixed(1)} ms`);
    for (const [name, { ms }] of Object.entries(times)) report(name, ms, search.ms);
    const fetchAndSearch = await timeAfterChange(clone, program, ["search", "refunds"]);
    console.log(`${program.name}, fetching a change first: search takes ${fetchAndSearch.toFixed(1)} ms`);
    report("card list", await timeAfterChange(clone, program, ["card", "list"]), fetchAndSearch);
    if (times["card list"].ms > MOST_TIMES_SEARCH * search.ms) {
      console.log(`  card list misses its target of ${MOST_TIMES_SEARCH} × search`);
      process.exitCode = 1;
    }
  }
});
