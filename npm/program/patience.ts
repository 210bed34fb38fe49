export interface Patience {
  idleMs: number;
  totalMs: number;
}

export interface Watch {
  heard(): void;
  end(): void;
}

/** Calls `giveUp` once the other side has been quiet for too long, or has taken too long in all. */
export function watch(patience: Patience, giveUp: () => void): Watch {
  const [idle, total] = [setTimeout(giveUp, patience.idleMs), setTimeout(giveUp, patience.totalMs)];
  return {
    heard: () => void idle.refresh(),
    end: () => [idle, total].forEach((timer) => clearTimeout(timer)),
  };
}
