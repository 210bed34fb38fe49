import { useEffect, useState } from "preact/hooks";
import { isActing } from "./acting.ts";
import { holdsUpdateBack } from "./aiming.ts";
import type { Board, Snapshot } from "./board.ts";
import { fetchWithSecret } from "./secret.ts";

const POLL_MS = 1000;
/** A server that is suspended refuses nothing: it just never answers. */
const PATIENCE_MS = 4000;

/**
 * A page is `paused` while it holds an update back. It is `refused` by a preview that has been started again, and so has
 * another secret.
 */
export type Connection = "saved" | "live" | "paused" | "lost" | "refused";

/** Keeps the board up to date while the page is in view, and redraws the caller when it changes. */
export function useUpdates(board: Board): Connection {
  const isServed = board.snapshot.version !== null;
  const [{ connection }, redraw] = useState<{ connection: Connection }>({ connection: isServed ? "live" : "saved" });

  useEffect(() => {
    if (!isServed) return undefined;
    let timer = setTimeout(poll, POLL_MS);
    let drawn = "";
    function draw(state: Connection): void {
      const shown = state + appearance(board.snapshot);
      if (shown !== drawn) redraw({ connection: state });
      drawn = shown;
    }
    function take(changes: Snapshot): Connection {
      if (appearance(changes) !== appearance(board.snapshot) && holdsUpdateBack()) return "paused";
      board.apply(changes);
      return "live";
    }
    async function poll(): Promise<void> {
      if (!document.hidden) {
        const watchdog = setInterval(() => isActing() || draw("lost"), PATIENCE_MS);
        const changes = await fetchChanges(board.snapshot.version).finally(() => clearInterval(watchdog));
        draw(typeof changes === "object" ? take(changes) : changes);
      }
      timer = setTimeout(poll, POLL_MS);
    }
    return () => clearTimeout(timer);
  }, [board, isServed]);

  return connection;
}

/** It differs where the page would. Ages are shown in minutes, so they change only when the minute turns. */
function appearance({ version, skipped, warning, conflicts, now }: Snapshot): string {
  return JSON.stringify([version, skipped, warning, conflicts, Math.floor(Date.parse(now) / 60_000)]);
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
