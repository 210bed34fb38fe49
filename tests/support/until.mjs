import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

/** How long a test waits for a process or a condition. It only ends a test that has failed. */
export const DEADLINE_MS = 240_000;

/** Waits for what another process does, and gives the first answer that `isReady`. */
export async function until(ask, isReady = Boolean) {
  for (const deadline = Date.now() + DEADLINE_MS; ; await sleep(50)) {
    const answer = await ask();
    if (isReady(answer)) return answer;
    assert.ok(Date.now() < deadline, `this never came true: ${isReady === Boolean ? ask : isReady}`);
  }
}
