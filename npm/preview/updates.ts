import { useEffect, useState } from "preact/hooks";
import { isActing } from "./acting.ts";
import type { Board } from "./board.ts";

const POLL_MS = 1000;
/** A server that is suspended refuses nothing: it just never answers. */
const PATIENCE_MS = 4000;

export type Connection = "saved" | "live" | "lost";

/** Keeps the board up to date while the page is in view, and redraws the caller when it changes. */
export function useUpdates(board: Board): Connection {
  const isServed = board.snapshot.version !== null && location.protocol !== "file:";
  const [{ connection }, redraw] = useState<{ connection: Connection }>({ connection: isServed ? "live" : "saved" });

  useEffect(() => {
    if (!isServed) return undefined;
    let timer = setTimeout(poll, POLL_MS);
    let drawn = "";
    function draw(state: Connection): void {
      // Ages are shown in minutes, so there is nothing new to draw until the minute turns.
      const { version, skipped, warning, conflicts } = board.snapshot;
      const shown = JSON.stringify([state, version, skipped, warning, conflicts, Math.floor(board.now / 60_000)]);
      if (shown !== drawn) redraw({ connection: state });
      drawn = shown;
    }
    async function poll(): Promise<void> {
      if (!document.hidden) {
        const watchdog = setInterval(() => isActing() || draw("lost"), PATIENCE_MS);
        draw((await fetchChanges(board).finally(() => clearInterval(watchdog))) ? "live" : "lost");
      }
      timer = setTimeout(poll, POLL_MS);
    }
    return () => clearTimeout(timer);
  }, [board, isServed]);

  return connection;
}

async function fetchChanges(board: Board): Promise<boolean> {
  const response = await fetch(`changes?after=${board.snapshot.version}`).catch(() => undefined);
  const changes = response?.ok ? await response.json().catch(() => undefined) : undefined;
  if (changes) board.apply(changes);
  return Boolean(changes);
}
