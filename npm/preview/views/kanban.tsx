import type { Deliverable } from "../board.ts";
import { TONES } from "../cards/lists.ts";
import { Tile } from "../cards/tile.tsx";
import { WaitingForPeople } from "../cards/waiting.tsx";
import { Command } from "../controls.tsx";
import { count } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href } from "../route.ts";
import { useSteady } from "../visit.ts";
import type { ViewProps } from "./view.ts";

export function Kanban({ board, params }: ViewProps) {
  const showsArchive = params.has("archived");
  const { limit, more } = usePaging("deliverables", 5);
  const deliverables = useSteady("deliverables", board.deliverables(), ({ root }) => root.card);
  if (deliverables.length === 0) {
    return (
      <div class="card empty">
        <h1>No cards yet</h1>
        <p class="soft">A card is a work item with a contract. This prints one to fill in:</p>
        <Command command={`${board.snapshot.program} card new API-1`} />
      </div>
    );
  }
  const shown = deliverables.filter(({ root }) => root.archived === showsArchive);
  const archived = deliverables.filter(({ root }) => root.archived).length;
  return (
    <div class="kanban">
      <h1 class="unseen">Cards</h1>
      <WaitingForPeople board={board} />
      {shown.slice(0, limit).map((deliverable) => (
        <Lists key={deliverable.root.card} deliverable={deliverable} />
      ))}
      {more(shown.length, "Show more deliverables")}
      <p>
        {showsArchive && <a href={href("cards")}>Back to the current deliverables</a>}
        {!showsArchive && archived > 0 && <a href={href("cards", { archived: "1" })}>{count(archived, "archived deliverable")}</a>}
      </p>
    </div>
  );
}

function Lists({ deliverable: { root, lists } }: { deliverable: Deliverable }) {
  const all = lists.flatMap(({ cards }) => cards);
  return (
    <section aria-label={root.card}>
      <h2>
        {root.title}{" "}
        <span class="soft">
          {all.filter(({ list }) => list === "Done").length} of {count(all.length, "card")} closed
        </span>
      </h2>
      <div class="lists">
        {lists.map((column) => (
          <Column key={column.list} deliverable={root.card} {...column} />
        ))}
      </div>
    </section>
  );
}

function Column({ deliverable, list, cards }: Deliverable["lists"][number] & { deliverable: string }) {
  const { limit, more } = usePaging(`${deliverable} ${list}`, 8);
  const rows = useSteady(`${deliverable} ${list}`, cards, ({ card }) => card);
  return (
    <div class={`list ${TONES[list]}`} role="group" aria-label={list}>
      <h3>
        {list} <span class="soft">{cards.length}</span>
      </h3>
      {rows.slice(0, limit).map((row) => (
        <Tile key={row.card} row={row} />
      ))}
      {more(cards.length, "More")}
    </div>
  );
}
