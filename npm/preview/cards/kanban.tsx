// One board of seven lists: a deliverable's, or that of the cards which stand alone.

import type { Board } from "../board.ts";
import type { Column, Kanban, Tile } from "../day.ts";
import { Text, count } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { useKept } from "../visit.ts";
import { TONES } from "./lists.ts";
import { NewTask } from "./new-task.tsx";
import { CardTile } from "./tile.tsx";

/** So many of a list's cards that have changed last are marked, and are never behind its button. */
const MOST_MARKED = 3;

export function KanbanBoard({ board, kanban }: { board: Board; kanban: Kanban }) {
  const { deliverable, title, archived, closed, total, columns } = kanban;
  const name = deliverable ?? "Tasks";
  const [isOpen, setOpen] = useKept(`folded ${deliverable}`, () => true);
  return (
    <section aria-label={name}>
      <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <h2>
            <Text text={title ?? name} />{" "}
            <span class="soft">
              {closed} of {count(total, "card")} closed
            </span>
          </h2>
        </summary>
        {deliverable === null && !archived && board.actor && <NewTask board={board} />}
        <div class="lists">
          {columns.map((column) => (
            <List key={column.list} board={board} name={`${deliverable} ${column.list}`} {...column} />
          ))}
        </div>
      </details>
    </section>
  );
}

function List({ board, name, list, tiles }: Column & { board: Board; name: string }) {
  const { limit, more } = usePaging(name, 10);
  const changed = tiles.filter((tile) => board.hasChanged(tile));
  const marked = changed.toSorted((a, b) => b.updated.localeCompare(a.updated)).slice(0, MOST_MARKED);
  const markedFurtherDown = tiles.slice(limit).filter((tile) => marked.includes(tile));
  const draw = (tile: Tile) => <CardTile key={tile.card} board={board} tile={tile} isMarked={marked.includes(tile)} />;
  return (
    <div class={`list ${TONES[list]} ${tiles.length === 0 ? "is-empty" : ""}`} role="group" aria-label={list}>
      <h3>
        {list} <span class="soft">{tiles.length}</span>
      </h3>
      {tiles.slice(0, limit).map(draw)}
      {more(tiles.length, "More")}
      {markedFurtherDown.map(draw)}
    </div>
  );
}
