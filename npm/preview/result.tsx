// What came of an action.

import type { Outcome } from "./acting.ts";
import type { Board } from "./board.ts";
import { Text } from "./notes.tsx";
import { href } from "./route.ts";

const TONES: Record<Outcome["status"], string> = { landed: "done", written: "done", queued: "handoff", failed: "blocker" };

/** Where a form's last order stands. */
export interface Sending {
  isSending?: boolean;
  outcome?: Outcome;
}

export function Result({ board, outcome, isSending }: Sending & { board: Board }) {
  return (
    <div role="status">
      {isSending ? <p class="result progress">Sending…</p> : outcome && <Report outcome={asItIsNow(board, outcome)} />}
    </div>
  );
}

/** The server lands a queued note by itself, and the board then shows that. */
function asItIsNow(board: Board, outcome: Outcome): Outcome {
  const { status, note } = outcome;
  const hasLanded = status === "queued" && note !== null && board.get(note) !== null && !board.standing(note).unlanded;
  return hasLanded ? { ...outcome, status: "landed", remarks: "" } : outcome;
}

function Report({ outcome: { status, note, card, list, remarks } }: { outcome: Outcome }) {
  return (
    <div class={`result ${TONES[status]}`}>
      {status === "queued" && (
        <p>
          <strong>Queued, not landed.</strong> Others cannot see it yet. The preview keeps trying, so do not post it again.
        </p>
      )}
      {status !== "failed" && card && (
        <p>
          <a href={href("card", { id: card })}>{card}</a> is in {list}.
        </p>
      )}
      {status !== "failed" && !card && note && (
        <p>
          {status === "landed" && "It has landed. "}
          <a href={href("note", { id: note })}>See the note</a>
        </p>
      )}
      {remarks && (
        <p class="text">
          <Text text={remarks} />
        </p>
      )}
    </div>
  );
}
