// Prints what a lead wants to know in the morning, from the notes in this checkout.

import { existsSync, readFileSync, readdirSync } from "node:fs";
import { Board } from "agent-board";

const folder = "board/entries";
const names = existsSync(folder) ? readdirSync(folder) : [];
const board = new Board(names.map((name) => ({ name, text: readFileSync(`${folder}/${name}`) })));

const sections = {
  "Finished since yesterday": board.search({ kind: "done", since: "24h" }).entries,
  "At work": board.active(),
  Blocked: board.blockers(),
};
for (const [title, entries] of Object.entries(sections)) {
  console.log(`${title}: ${entries.length}`);
  for (const { agent, summary } of entries) console.log(`  ${agent}: ${summary}`);
}
