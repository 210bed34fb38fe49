import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

/** Waits for what another process does, and gives the first answer that `isReady`. The limit only ends a test that has failed. */
export async function until(ask, isReady = Boolean) {
  for (const deadline = Date.now() + 120_000; ; await sleep(50)) {
    const answer = await ask();
    if (isReady(answer)) return answer;
    assert.ok(Date.now() < deadline, `this never came true: ${isReady === Boolean ? ask : isReady}`);
  }
}
