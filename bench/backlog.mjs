// The same notes as tasks of Backlog.md, the closest peer on npm.
import { execFileSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";

import { programs } from "../tests/support/programs.mjs";
import { RARE_WORD, board, inWorld, notes } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

const PEER = "backlog.md@1.52.0";
const prefix = join(process.env.AGENT_BOARD_TOOLS ?? join(homedir(), ".cache/agent-board-tools"), "peers");
execFileSync("npm", ["install", "--silent", "--ignore-scripts", "--prefix", prefix, PEER]);
const backlog = join(prefix, "node_modules/.bin/backlog");

heading("`search`");
for (const count of [1000, 10_000]) {
  await inWorld(programs[0], { files: board(count) }, async (world) => {
    const [clone, tasks] = [world.clone(), world.folder()];
    tasks.git("init", "--quiet");
    tasks.write("backlog/config.yml", 'project_name: "Bench"\nstatuses: ["To Do", "Done"]\nremote_operations: false\ncheck_active_branches: false\n');
    for (const [number, { text }] of notes(count).entries()) {
      const front = `id: task-${number + 1}\ntitle: Note ${number}\nstatus: To Do\nassignee: []\ncreated_date: '2026-10-05'\nlabels: []\ndependencies: []`;
      tasks.write(`backlog/tasks/task-${number + 1} - Note.md`, `---\n${front}\n---\n\n## Description\n\n${text.split("---\n")[2]}`);
    }
    const ours = programs.map(({ name, command }) => [name, timed(clone, [...command, "search", RARE_WORD], { before: [[...command, "tail"]] })]);
    const results = await measure(3, { peer: timed(tasks, [backlog, "search", RARE_WORD, "--plain"]), ...Object.fromEntries(ours) });
    for (const { name } of programs) report(`${name}, ${count.toLocaleString("en")} entries`, results[name], PEER, results.peer, Infinity);
  });
}
