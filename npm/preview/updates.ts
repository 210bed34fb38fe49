import { useEffect, useState } from "preact/hooks";
import type { Board } from "./board.ts";

const POLL_MS = 1000;

export type Connection = "saved" | "live" | "lost";

/** Keeps the board up to date while the page is in view, and redraws the caller when it changes. */
export function useUpdates(board: Board): Connection {
  const isServed = board.snapshot.version !== null && location.protocol !== "file:";
  const [{ connection }, redraw] = useState<{ connection: Connection }>({ connection: isServed ? "live" : "saved" });

  useEffect(() => {
    if (!isServed) return undefined;
    let timer = setTimeout(poll, POLL_MS);
    let drawn = "";
    async function poll(): Promise<void> {
      if (!document.hidden) {
        const state = (await fetchChanges(board)) ? "live" : "lost";
        // Ages are shown in minutes, so there is nothing new to draw until the minute turns.
        const { version, skipped, warning } = board.snapshot;
        const shown = [state, version, skipped, warning, Math.floor(board.now / 60_000)].join();
        if (shown !== drawn) redraw({ connection: state });
        drawn = shown;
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
