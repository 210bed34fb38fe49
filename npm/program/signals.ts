// Putting off the signals that would end the program.

const ENDING: NodeJS.Signals[] = ["SIGHUP", "SIGINT", "SIGTERM"];

let pending: NodeJS.Signals | undefined;
/** What to call when a signal comes. */
const waiters = new Set<() => void>();

function note(name: NodeJS.Signals): void {
  pending = name;
  for (const waiter of waiters) waiter();
}

export function deferSignals(): void {
  for (const name of ENDING) if (!process.listeners(name).includes(note)) process.on(name, note);
}

export function isInterrupted(): boolean {
  return pending !== undefined;
}

export function resumeSignals(): void {
  for (const name of ENDING) process.off(name, note);
  // Any other listener has had the signal already.
  if (pending && process.listenerCount(pending) === 0) process.kill(process.pid, pending);
  pending = undefined;
}

/** Calls `waiter` when a deferred signal comes, or soon if one has. It gives a function that cancels that. */
export function onInterrupt(waiter: () => void): () => void {
  waiters.add(waiter);
  if (pending) setImmediate(() => waiters.has(waiter) && waiter());
  return () => void waiters.delete(waiter);
}
