import { useEffect, useState } from "preact/hooks";
import { isActing } from "./acting.ts";
import type { Board, Snapshot } from "./board.ts";
import { fetchWithSecret } from "./secret.ts";

const POLL_MS = 1000;
/** A server that is suspended refuses nothing: it just never answers. */
const PATIENCE_MS = 4000;

/** A page is `refused` by a preview that has been started again, and so has another secret. */
export type Connection = "saved" | "live" | "lost" | "refused";

/** Keeps the board up to date while the page is in view, and redraws the caller when it changes. */
export function useUpdates(board: Board): Connection {
  const isServed = board.snapshot.version !== null;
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
        const changes = await fetchChanges(board.snapshot.version).finally(() => clearInterval(watchdog));
        if (typeof changes === "object") board.apply(changes);
        draw(typeof changes === "object" ? "live" : changes);
      }
      timer = setTimeout(poll, POLL_MS);
    }
    return () => clearTimeout(timer);
  }, [board, isServed]);

  return connection;
}

/** With no version, it gives the whole board. */
export async function fetchChanges(version: string | null): Promise<Snapshot | "lost" | "refused"> {
  try {
    const response = await fetchWithSecret(`changes?after=${version ?? ""}`);
    return response.status === 403 ? "refused" : await response.json();
  } catch {
    return "lost";
  }
}
