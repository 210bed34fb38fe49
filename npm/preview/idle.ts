// Whether the reader is using the page just now. Rows must not move under a hand that is about to click.

import { useEffect, useState } from "preact/hooks";

const IDLE_AFTER_MS = 2000;

let lastUse = -Infinity;
for (const name of ["pointermove", "pointerdown", "keydown", "wheel"]) {
  addEventListener(name, () => (lastUse = performance.now()), { capture: true, passive: true });
}

/** While `isWanted`, it redraws the caller as soon as the answer becomes yes. */
export function useIdle(isWanted: boolean): boolean {
  const [, redraw] = useState({});
  const remaining = lastUse + IDLE_AFTER_MS - performance.now();
  useEffect(() => {
    const timer = isWanted && remaining > 0 ? setTimeout(() => redraw({}), remaining) : undefined;
    return () => clearTimeout(timer);
  });
  return remaining <= 0;
}
