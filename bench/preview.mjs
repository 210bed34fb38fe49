// How long the preview takes to answer a keystroke: `node bench/preview.mjs`, after `cargo xtask build`.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../tests/support/browser.mjs";
import { NOW, largeBoard, writeNotes } from "../tests/support/sample-board.mjs";

const FRAME_MS = 1000 / 60;
const MOST_FRAMES = 2;
const SIZES = [100, 10_000];
const TYPED = ["the refunds key", "million rows done", "café", "run 7919", "no such words"];

function savePage(folder, size) {
  writeNotes(folder, largeBoard(size));
  const env = { ...process.env, AGENT_BOARD_NOW: NOW, AGENT_BOARD_HOME: join(folder, "state") };
  execFileSync(process.execPath, ["npm/dist/program/main.cjs", "-C", folder, "preview", "--out", "page.html"], { env });
  return pathToFileURL(join(folder, "page.html")).href;
}

/** From the key's event to the end of the frame that shows its answer, the wait for that frame included. */
function timeKeystrokes() {
  window.times = [];
  addEventListener("keydown", ({ timeStamp }) => {
    requestAnimationFrame(() => setTimeout(() => window.times.push(performance.now() - timeStamp)));
  });
}

async function measure(browser, url) {
  const page = await browser.newPage();
  await page.goto(`${url}#/search`);
  await page.getByRole("list", { name: "Matches" }).waitFor();
  const openMs = await page.evaluate(() => performance.now());
  await page.getByRole("searchbox").focus();
  await page.evaluate(timeKeystrokes);
  // The page's own processor time, which other work on the machine does not swell.
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  for (const words of TYPED) {
    await page.keyboard.type(words, { delay: 70 });
    for (const _ of words) await page.keyboard.press("Backspace", { delay: 70 });
  }
  const times = (await page.evaluate(() => window.times)).toSorted((a, b) => a - b);
  const { metrics } = await session.send("Performance.getMetrics");
  const workMs = (metrics.find(({ name }) => name === "TaskDuration").value * 1000) / times.length;
  await page.close();
  return { openMs, workMs, median: times[times.length >> 1], p95: times[Math.floor(times.length * 0.95)] };
}

const frames = (ms) => `${(ms / FRAME_MS).toFixed(2)} frames (${ms.toFixed(1)} ms)`;
const browser = await launchBrowser();
let smallest;
console.log("| Entries | Keystroke, median | 95th percentile | Processor time, mean | Median against the smallest | Opening |\n|---|---|---|---|---|---|");
for (const size of SIZES) {
  const folder = mkdtempSync(join(tmpdir(), "agent-board-bench-"));
  try {
    const { openMs, workMs, median, p95 } = await measure(browser, savePage(folder, size));
    smallest ??= median;
    const ratio = (median / smallest).toFixed(2);
    console.log(`| ${size} | ${frames(median)} | ${frames(p95)} | ${frames(workMs)} | ${ratio} × | ${(openMs / 1000).toFixed(1)} s |`);
    if (median > MOST_FRAMES * FRAME_MS) {
      console.log(`The median misses its target of ${MOST_FRAMES} frames.`);
      process.exitCode = 1;
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
await browser.close();
