// Timing whole processes, and printing them as ratios against a target.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const round = (number) => Number(number.toPrecision(number < 10 ? 2 : 3));

/** A command in a folder of a world. `before` are commands that are not timed; `{round}` counts up. */
export function timed(folder, command, { before = [], env, input = "", exits = [0] } = {}) {
  return { folder: folder.path, command, before, input, exits, env: { ...folder.world.env, AGENT_BOARD_HOME: folder.state, ...env } };
}

/** Gives `{ ms, mb }` under the name of each case. */
export async function measure(rounds, cases) {
  const script = fileURLToPath(new URL("measure.py", import.meta.url));
  const { stdout } = await promisify(execFile)("python3", [script, JSON.stringify({ rounds, cases: Object.values(cases) })]);
  const results = JSON.parse(stdout);
  return Object.fromEntries(Object.keys(cases).map((name, place) => [name, results[place]]));
}

export function heading(title) {
  console.log(`\n| ${title} | Time | Memory | Peer | Ratio | Target |\n|---|---|---|---|---|---|`);
}

/** `most` is the greatest ratio to the peer that meets the target, and `mostMb` the greatest memory. */
export function report(name, ours, peerName, peer, most, mostMb = Infinity) {
  const ratio = (value) => (value < 1 ? `${round(1 / value)} × faster` : `${round(value)} ×`);
  const isMet = ours.ms / peer.ms <= most && !(ours.mb > mostMb);
  const bounds = [most < Infinity && ratio(most), mostMb < Infinity && `${round(mostMb)} MB`].filter(Boolean);
  const target = `${bounds.join(", ") || "none"}${isMet ? "" : ": **missed**"}`;
  console.log(`| ${name} | ${round(ours.ms)} ms | ${ours.mb ? `${round(ours.mb)} MB` : "-"} | ${peerName}, ${round(peer.ms)} ms | ${ratio(ours.ms / peer.ms)} | ${target} |`);
  if (!isMet) process.exitCode = 1;
}

/** A row for an amount that is no time. `most` is in the same unit. */
export function reportFigure(name, ours, unit, peerName, peer, most) {
  const target = most === Infinity ? "none" : `${most} ${unit}${ours <= most ? "" : ": **missed**"}`;
  console.log(`| ${name} | ${round(ours)} ${unit} | ${peerName}, ${round(peer)} ${unit} | ${target} |`);
  if (ours > most) process.exitCode = 1;
}
