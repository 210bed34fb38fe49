import type { Board } from "../board.ts";
import { KanbanBoard } from "../cards/kanban.tsx";
import { NewTask } from "../cards/new-task.tsx";
import { WaitingForPeople } from "../cards/waiting.tsx";
import { Command } from "../controls.tsx";
import type { Kanban } from "../day.ts";
import { count } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href } from "../route.ts";
import { useSteady } from "../visit.ts";
import type { ViewProps } from "./view.ts";

export function Cards({ board, params }: ViewProps) {
  const showsArchive = params.has("archived");
  const { limit, more } = usePaging("deliverables", 5);
  const shown = board.day.kanbans.filter(({ archived }) => archived === showsArchive);
  const tasks = shown.find(({ deliverable }) => deliverable === null);
  const others = shown.filter((kanban) => kanban !== tasks);
  const deliverables = useSteady("deliverables", others, ({ deliverable }) => deliverable ?? "");
  const archivedCards = board.day.kanbans.reduce((sum, { archived, total }) => sum + (archived ? total : 0), 0);
  const waiting = board.day.waiting.length;
  const draw = (kanban: Kanban) => <KanbanBoard key={kanban.deliverable} board={board} kanban={kanban} />;
  return (
    <div class="kanban">
      <h1 class="unseen">Cards</h1>
      {waiting > 0 && tasks && (
        <a class="jump" href={href("")}>
          {count(waiting, "card")} {waiting === 1 ? "waits" : "wait"} for a person
        </a>
      )}
      {tasks ? draw(tasks) : !showsArchive && (board.actor || others.length === 0) && <NoTasks board={board} />}
      <WaitingForPeople board={board} />
      {deliverables.slice(0, limit).map(draw)}
      {more(deliverables.length, "Show more deliverables")}
      <p>
        {showsArchive && <a href={href("cards")}>Back to the current cards</a>}
        {!showsArchive && archivedCards > 0 && <a href={href("cards", { archived: "1" })}>{count(archivedCards, "archived card")}</a>}
      </p>
    </div>
  );
}

function NoTasks({ board }: { board: Board }) {
  return (
    <section aria-label="Tasks">
      <h2>No tasks yet</h2>
      {board.actor ? <NewTask board={board} /> : <Command command={`${board.snapshot.program} card import TODO.md`} />}
    </section>
  );
}
