import { Note, Outcome } from "../notes.tsx";
import { utc } from "../time.tsx";
import type { ViewProps } from "./view.ts";

export function OneNote({ board, params }: ViewProps) {
  const entry = board.get(params.get("id") ?? "");
  if (!entry && board.snapshot.older > 0) return <h1>This note is not among those that the page holds</h1>;
  if (!entry) return <h1>This board has no such note</h1>;
  return (
    <div class="narrow">
      <h1>
        <code>{entry.id}</code>
      </h1>
      <p class="soft">
        {utc(Date.parse(entry.ts))}
        {entry.session && ` · session ${entry.session}`}
      </p>
      <ul class="card">
        <Note board={board} entry={entry} isFull>
          <Outcome board={board} entry={entry} />
        </Note>
      </ul>
    </div>
  );
}
