import { Note, Outcome, count } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href } from "../route.ts";
import type { ViewProps } from "./view.ts";

/** A work item's story, oldest first. */
export function Thread({ board, params }: ViewProps) {
  const item = params.get("package") ?? "";
  const { limit, more } = usePaging("thread", 100);
  const found = board.search([["package", item]], limit);
  const { entries, total } = "fault" in found ? { entries: [], total: 0 } : found;
  const [state, holder] = new Map(Object.entries(board.day.threads)).get(item.toLowerCase()) ?? [];
  return (
    <div class="narrow">
      <div class="heading">
        <h1>{item || "Thread"}</h1>
        <span class="links">
          {board.cardVersion(item) && <a href={href("card", { id: item })}>Open its card</a>}
          <a href={href("compose", { packages: item })}>Add a note</a>
        </span>
      </div>
      {state && (
        <p aria-label="State">
          <span class="flag">{state}</span> {holder}
        </p>
      )}
      <p class="soft">{total === 0 ? `No note ${board.snapshot.older > 0 ? "in this page " : ""}names this work item.` : `${count(total, "note")}, oldest first`}</p>
      {more(total, "Show earlier notes")}
      <ol class="thread" aria-label="Thread">
        {entries.toReversed().map((entry) => (
          <Note key={entry.id} board={board} entry={entry} isFull>
            <Outcome board={board} entry={entry} />
          </Note>
        ))}
      </ol>
    </div>
  );
}
