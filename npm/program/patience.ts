import { onInterrupt } from "./signals.ts";

export interface Patience {
  idleMs: number;
  totalMs: number;
  isInterruptible: boolean;
}

export interface Watch {
  heard(): void;
  end(): void;
}

/** Calls `giveUp` once the other side has been quiet for too long, has taken too long in all, or is interrupted. */
export function watch(patience: Patience, giveUp: () => void): Watch {
  const [idle, total] = [setTimeout(giveUp, patience.idleMs), setTimeout(giveUp, patience.totalMs)];
  const stopWaiting = patience.isInterruptible ? onInterrupt(giveUp) : undefined;
  return {
    heard: () => void idle.refresh(),
    end() {
      [idle, total].forEach((timer) => clearTimeout(timer));
      stopWaiting?.();
    },
  };
}
