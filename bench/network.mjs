// Landing and fetching with a hosted service's latency, beside plain git.
import { execFile } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

import { native } from "../tests/support/programs.mjs";
import { board, inWorld } from "./support/boards.mjs";
import { heading, measure, report, reportFigure, timed } from "./support/measure.mjs";

const post = (agent, ...flags) => ["post", "--agent", agent, ...flags];
const NOTE = ["--kind", "finding", "--push"];
const served = (latencyMs, work, files = board(100)) =>
  inWorld(native, { http: true, files, now: undefined }, (world) => ((world.server.intercept = () => setTimeout(latencyMs)), work(world)));

heading("100 ms a request");
await served(100, async (world) => {
  const [clone, plain] = [world.clone(), world.clone({ remote: world.bare("plain.git", { files: board(100) }) })];
  const results = await measure(11, {
    post: timed(clone, [...native.command, ...post("bench", ...NOTE, "Note {round}.")], { before: [[...native.command, "tail"]] }),
    push: timed(plain, ["git", "push", "--quiet"], { before: [["git", "commit", "--quiet", "--allow-empty", "-m", "{round}"]] }),
  });
  report("`post --push` soon after a fetch", results.post, "`git push`", results.push, 1.25);
});

console.log("\n| A crowd of clones, 300 ms a request | Landed | Time | Commits | Requests each | Target |\n|---|---|---|---|---|---|");
for (const [count, name, flags, mostSeconds, mostRequests] of [
  [64, "notes", () => NOTE, 30, 14],
  [64, "exclusive starts", (number) => ["--kind", "start", "--exclusive", "--package", `NEW-${number}`], 30, 14],
  [256, "notes, `--timeout 600`", () => [...NOTE, "--timeout", "600"], Infinity, 20],
]) {
  await served(300, async (world) => {
    const clones = Array.from({ length: count }, () => world.clone());
    const started = performance.now();
    const ended = await Promise.all(clones.map((clone, number) => clone.run(post(`worker-${number}`, ...flags(number), "Here."))));
    const [seconds, requests] = [(performance.now() - started) / 1000, world.server.requests.length / count];
    const landed = Math.min(ended.filter(({ status }) => status === 0).length, world.remote.ids().length - 100);
    const isMet = landed === count && seconds <= mostSeconds && requests <= mostRequests;
    const target = `all, ${mostSeconds < Infinity ? `${mostSeconds} s, ` : ""}${mostRequests} requests${isMet ? "" : ": **missed**"}`;
    console.log(`| ${count} ${name} | ${landed} | ${seconds.toFixed(1)} s | ${world.remote.commits() - 1} | ${requests.toFixed(1)} | ${target} |`);
    if (!isMet) process.exitCode = 1;
  });
}

console.log("\n| A fetch with nothing new | Received | Peer | Target |\n|---|---|---|---|");
for (const [name, folder, mostKb] of [["pull-request refs", "pull", 5], ["branches", "heads", Infinity]]) {
  await served(0, async (world) => {
    const [clone, tip] = [world.clone(), world.remote.git("rev-parse", "main")];
    world.remote.write("packed-refs", Array.from({ length: 5000 }, (_, number) => `${tip} refs/${folder}/${number}/head\n`).join(""));
    const kb = async (work) => ((world.server.requests = []), await work(), world.server.requests.reduce((sum, { bytes }) => sum + bytes, 0) / 1000);
    await clone.ok("tail");
    const ours = await kb(() => clone.ok("tail", "--fetch"));
    const gits = await kb(() => promisify(execFile)("git", ["fetch", "--no-tags", "origin", "main"], { cwd: clone.path, env: world.env }));
    reportFigure(`beside 5,000 ${name}`, ours, "KB", "`git fetch origin main`", gits, mostKb);
  });
}
