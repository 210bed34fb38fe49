// Whether the reader may be about to click a button that acts on a card. The page holds its updates back meanwhile,
// since an update could put another card's button under the pointer.

/** After so long without a move or a key, the reader has left, and news matters more than stillness. */
const LEFT_AFTER_MS = 30_000;
/** A finger hovers over nothing, so any recent use of a page that has such buttons counts too. */
const REACHING_MS = 1500;
/** A click that comes this soon after the page has moved was meant for what was there before. */
const REACTION_MS = 1000;

const AIMED_AT = ".waiting:hover, .answer input:focus, .tile .answer";

let lastUse = -Infinity;
let lastShift = -Infinity;
let isUpdateWanted = false;

for (const name of ["pointermove", "pointerdown", "keydown", "scroll"]) {
  addEventListener(name, () => (lastUse = performance.now()), { capture: true, passive: true });
}

/** Call it with an update in hand. Where it says no, the caller shows the update. */
export function holdsUpdateBack(): boolean {
  const rest = performance.now() - lastUse;
  const isAimed = document.querySelector(AIMED_AT) !== null;
  const isReaching = rest < REACHING_MS && document.querySelector(".answer") !== null;
  if (!isUpdateWanted && (isReaching || (isAimed && rest < LEFT_AFTER_MS))) return true;
  if (isAimed && !isUpdateWanted) lastShift = performance.now();
  isUpdateWanted = false;
  return false;
}

/** Lets the next update through, as when an action was refused because the page was out of date. */
export function wantUpdate(): void {
  isUpdateWanted = true;
}

export function hasJustShifted(): boolean {
  return performance.now() - lastShift < REACTION_MS;
}
