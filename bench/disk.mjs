// What notes add to `.git` and the state folder, on a board of 10,000 entries, beside a clone that plain git keeps up.
import { execFileSync } from "node:child_process";

import { native } from "../tests/support/programs.mjs";
import { board, inWorld } from "./support/boards.mjs";
import { reportFigure } from "./support/measure.mjs";

const mb = (folder) => Number(/(\d+)\s+total/.exec(execFileSync("du", ["-skc", `${folder.path}/.git`, folder.state], { encoding: "utf8" }))[1]) / 1024;

await inWorld(native, { files: board(10_000) }, async (world) => {
  world.remote.git("config", "gc.auto", "0");
  const clones = { writer: world.clone(), reader: world.clone(), plain: world.clone() };
  for (const clone of Object.values(clones)) await clone.ok("tail");
  clones.plain.git("config", "gc.autoDetach", "false");
  const before = Object.fromEntries(Object.entries(clones).map(([name, clone]) => [name, mb(clone)]));
  const growth = (name) => mb(clones[name]) - before[name];
  console.log("\n| Growth at 10,000 entries | Disk | Peer | Target |\n|---|---|---|---|");
  for (let count = 1; count <= 1000; count++) {
    await clones.writer.post("bench", "finding", `Note ${count}.`, "--push");
    await clones.reader.ok("tail", "--fetch");
    clones.plain.fetch();
    const most = { 200: 10, 1000: 15 }[count];
    for (const name of most ? ["writer", "reader"] : []) reportFigure(`a ${name}, after ${count} notes`, growth(name), "MB", "`git fetch` after each", growth("plain"), most);
  }
});
