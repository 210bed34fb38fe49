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

console.log("\n| Among 12 clones that post without a break, 100 ms a request | Exit | Time | Target |\n|---|---|---|---|");
await served(100, async (world) => {
  const [actor, sharer, ...crowd] = Array.from({ length: 14 }, () => world.clone());
  await actor.ok("card", "add", "--id", "T-1", "--title", "Work", "--agent", "lead");
  await actor.ok(...post("first", "--kind", "start", "--exclusive", "--package", "NEW-1", "Mine."));
  await sharer.ok("init", "--local");
  await sharer.ok(...post("alone", "--kind", "finding", "Private."));
  const state = { isOver: false };
  const posting = crowd.map(async (clone, number) => {
    for (let note = 0; !state.isOver; note++) await clone.run(post(`worker-${number}`, ...NOTE, `Note ${note}.`));
  });
  await setTimeout(5000);
  for (const [name, clone, args] of [
    ["a take-over", actor, post("second", "--kind", "start", "--exclusive", "--take-over", "--package", "NEW-1", "Mine.")],
    ["`card claim`", actor, ["card", "claim", "T-1", "--agent", "third"]],
    ["`card done`", actor, ["card", "done", "T-1", "--agent", "third"]],
    ["`sync --share`", sharer, ["sync", "--share"]],
    ["`sync --move`", actor, ["sync", "--move"]],
  ]) {
    const started = performance.now();
    const { status } = await clone.run(args);
    const seconds = (performance.now() - started) / 1000;
    const isMet = status === 0 && seconds <= 15;
    console.log(`| ${name} | ${status} | ${seconds.toFixed(1)} s | 0, 15 s${isMet ? "" : ": **missed**"} |`);
    if (!isMet) process.exitCode = 1;
  }
  state.isOver = true;
  await Promise.all(posting);
  const left = world.remote.git("for-each-ref", "refs/agent-board").split("\n").filter(Boolean).length;
  console.log(`\nWaiting refs left afterwards: ${left}`);
  if (left > 0) process.exitCode = 1;
});

console.log("\n| 24 clones post at once, 100 ms a request | Landed | Time | Pushes | Target |\n|---|---|---|---|---|");
const limited = [];
for (const [name, mostRefs] of [["any number of refs a push", 999], ["at most 5 refs a push", 5]]) {
  await served(100, async (world) => {
    world.remote.hook("pre-receive", `[ "$(wc -l)" -le ${mostRefs} ]`);
    const clones = Array.from({ length: 24 }, () => world.clone());
    const started = performance.now();
    await Promise.all(clones.map((clone, number) => clone.run(post(`worker-${number}`, ...NOTE, "Here."))));
    limited.push((performance.now() - started) / 1000);
    const [landed, ratio] = [world.remote.ids().length - 100, limited.at(-1) / limited[0]];
    const isMet = landed === 24 && ratio <= 2;
    const target = mostRefs === 5 ? `all, 2 × the row above${isMet ? "" : ": **missed**"}` : "none";
    console.log(`| ${name} | ${landed} | ${limited.at(-1).toFixed(1)} s (${ratio.toFixed(1)} ×) | ${world.server.pushes.length} | ${target} |`);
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
