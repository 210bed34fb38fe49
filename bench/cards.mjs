// The card commands against `search`, with 1,000 cards among 100,000 entries, and the cost of adding a large plan.
import { Cards } from "agent-board/cards";
import { contract } from "../tests/support/cards.mjs";
import { native, programs } from "../tests/support/programs.mjs";
import { NOW, largeBoard } from "../tests/support/sample-board.mjs";
import { inWorld } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

const [CARDS, ENTRIES, CARDS_IN_A_DELIVERABLE] = [1000, 100_000, 20];
const LIFE = [
  ["claim", "worker", { branch: "work" }],
  ["report-progress", "worker", { text: "Half way.", fields: { spend: "usd=1" } }],
  ["report-qa", "worker", { fields: { criterion: ["1 pass it ran", "2 pass 14 tests"], spend: "usd=2.5" } }],
  ["review-approve", "critic", { fields: { checked: "all" } }],
  ["done", "lead", { fields: { commit: "5".repeat(40), merged: "main", checked: "all" } }],
];

const keys = (n) => [`owns: [src/part-${n}/**]`, `budget: {usd: ${n % CARDS_IN_A_DELIVERABLE ? 5 : 100}}`];
const parent = (n) => (n % CARDS_IN_A_DELIVERABLE ? [`parent: C-${n - (n % CARDS_IN_A_DELIVERABLE)}`] : []);

/** Cards at every stage of their life, and plain notes for the rest. */
function boardFiles() {
  const [cards, files] = [new Cards([]), {}];
  const act = (request) => {
    for (const { name, text } of cards.act({ now: new Date(NOW), ...request }).files) files[name] = text;
  };
  act({ action: "add", agent: "lead", contracts: Array.from({ length: CARDS }, (_, n) => contract(`C-${n}`, ...keys(n), ...parent(n))) });
  // A deliverable waits for the cards below it.
  for (let n = 0; n < CARDS; n++) {
    if (parent(n).length === 0) continue;
    for (const [action, agent, more] of LIFE.slice(0, n % (LIFE.length + 1))) act({ action, agent, card: `C-${n}`, ...more });
  }
  const actions = Object.keys(files).filter((name) => name.startsWith("board/entries/")).length;
  for (const { name, text } of largeBoard(ENTRIES - actions)) files[`board/entries/${name}`] = text;
  console.log(`${CARDS} cards, ${actions} actions, ${ENTRIES} entries`);
  return files;
}

// A new note is later than all that the board has.
const later = new Date(Date.parse(NOW) + 3_600_000).toISOString().replace(".000", "");
await inWorld(programs[0], { files: boardFiles(), now: later }, async (world) => {
  const clone = world.clone();
  const { total } = await clone.json("card", "list", "--fetch");
  if (total !== CARDS) throw new Error(`card list found ${total} cards`);
  heading("1,000 cards");
  for (const program of programs) {
    const time = (line) => timed(clone, [...program.command, ...line.split(" ")], { env: { AGENT_BOARD_OFFLINE: "1" } });
    const { search, ...times } = await measure(11, { search: time("search refunds"), "card list": time("card list"), "card show": time("card show C-5"), status: time("status") });
    for (const [name, result] of Object.entries(times)) report(`${program.name} \`${name}\``, result, "`search`", search, name === "card list" ? 2 : 3);
  }
  const { card } = await clone.json("card", "claim", "--next", "--agent", "reader");
  const changes = { "a note in the checkout": ["--no-push"], "a note that has landed on the reader's card": ["--package", card, "--push"] };
  const readers = { search: "search refunds", status: "status", "card list": "card list", brief: "brief --agent reader", news: "news --agent reader", hook: "hook --agent reader" };
  const input = JSON.stringify({ hook_event_name: "PostToolUse", session_id: "s" });
  for (const [change, flags] of Object.entries(changes)) {
    const after = (line) => {
      const post = [...native.command, "post", "--agent", "bench", "--kind", "finding", ...flags, `Before ${line}, {round}.`];
      return timed(clone, [...native.command, ...line.split(" ")], { before: [post], input: line.startsWith("hook") ? input : "", env: { AGENT_BOARD_OFFLINE: "1" } });
    };
    const { search, ...times } = await measure(7, Object.fromEntries(Object.entries(readers).map(([name, line]) => [name, after(line)])));
    for (const [name, result] of Object.entries(times)) report(`native \`${name}\` after ${change}`, result, "`search`", search, 3);
  }
  // On a board of this size every second landing packs the clone's objects, so each sample has two.
  const twice = (line) => timed(clone, ["sh", "-c", `for n in 1 2; do "$@" ${line} || exit; done`, "sh", ...native.command]);
  const { claim, post } = await measure(5, { claim: twice("card claim --next --agent bench-{round}-$n"), post: twice("post --agent bench --kind finding --push {round}-$n") });
  report("native `card claim --next`, twice", claim, "`post --push`, twice", post, 1.2);
});

async function addPlan(count) {
  return inWorld(native, {}, async (world) => {
    const clone = world.clone();
    for (let n = 0; n < count; n++) clone.write(`plan/C-${n}.md`, contract(`C-${n}`, ...keys(n)));
    const started = performance.now();
    await clone.ok("card", "add", "plan", "--agent", "lead");
    return { ms: performance.now() - started };
  });
}
report("native `card add` of 3,000 cards", await addPlan(3000), "1,000 cards", await addPlan(1000), 4);
