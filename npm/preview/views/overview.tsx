import { WaitingForPeople } from "../cards/waiting.tsx";
import { Note, StateLabel, count } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href } from "../route.ts";
import { useSteady } from "../visit.ts";
import { Conflicts, WorkItem, isStuck } from "../work.tsx";
import { Empty } from "./empty.tsx";
import type { ViewProps } from "./view.ts";

export function Overview({ board }: ViewProps) {
  const [blockerPaging, agentPaging, workPaging] = [usePaging("blockers", 5), usePaging("agents", 10), usePaging("work", 10)];
  const { items, total, waiting } = board.day;
  const isInInbox = (item: (typeof items)[number]) => item.state === "needs-human" && waiting.some(({ card }) => card === item.package);
  const steady = (name: string, list: typeof items) => useSteady(name, list, (item) => item.package);
  const stuck = steady("stuck", items.filter((item) => isStuck(item) && !isInInbox(item)));
  const others = steady("others", items.filter((item) => !isStuck(item)));
  if (board.isEmpty) return <Empty board={board} />;
  const { active, blockers, recent } = board.overview();
  const quiet = active.filter(({ state }) => state === "quiet").length;
  // The quiet and the blocked come first, and are never behind a button.
  const troubled = quiet + active.filter(({ state }) => state === "blocked").length;
  return (
    <>
      <h1 class="unseen">Overview</h1>
      <ul class="figures">
        <Figure number={active.length} noun="active agent" to={href("timeline")} />
        <Figure number={quiet} noun="quiet agent" tone="handoff" to={href("timeline")} />
        <Figure number={blockers.length} noun="open blocker" tone="blocker" />
        <Figure number={recent.total} noun="note" to={href("search")} />
      </ul>
      <WaitingForPeople board={board} />
      {stuck.length > 0 && (
        <section aria-labelledby="stuck">
          <h2 id="stuck">Blocked or quiet</h2>
          <ul class="card">
            {stuck.map((item) => (
              <WorkItem key={item.package} board={board} item={item} />
            ))}
          </ul>
        </section>
      )}
      <Conflicts board={board} />
      <div class="columns">
        <div>
          <section aria-labelledby="work">
            <h2 id="work">Other work</h2>
            <ul class="card">
              {others.slice(0, workPaging.limit).map((item) => (
                <WorkItem key={item.package} board={board} item={item} />
              ))}
              {others.length === 0 && <li class="note soft">There is none.</li>}
              {total > items.length && workPaging.limit >= others.length && (
                <li class="note soft">
                  <code>agent-board status</code> lists {count(total - items.length, "further item")}.
                </li>
              )}
            </ul>
            {workPaging.more(others.length)}
          </section>
          <section aria-labelledby="blockers">
            <h2 id="blockers">Open blockers</h2>
            <ul class="card">
              {blockers.slice(0, blockerPaging.limit).map((entry) => (
                <Note key={entry.id} board={board} entry={entry} />
              ))}
              {blockers.length === 0 && <li class="note soft">Nothing is blocked.</li>}
            </ul>
            {blockerPaging.more(blockers.length)}
          </section>
          <section aria-labelledby="active">
            <h2 id="active">Active agents</h2>
            <ul class="card">
              {active.slice(0, troubled + agentPaging.limit).map((status) => (
                <Note
                  key={status.latest.agent}
                  board={board}
                  entry={status.latest}
                  label={<StateLabel status={status} now={board.now} />}
                />
              ))}
              {active.length === 0 && <li class="note soft">No agent is at work.</li>}
            </ul>
            {agentPaging.more(active.length - troubled)}
          </section>
        </div>
        <section aria-labelledby="recent">
          <h2 id="recent">Recent notes</h2>
          <ul class="card">
            {recent.entries.map((entry) => (
              <Note key={entry.id} board={board} entry={entry} />
            ))}
          </ul>
        </section>
      </div>
    </>
  );
}

function Figure({ number, noun, tone, to }: { number: number; noun: string; tone?: string; to?: string }) {
  const [digits, ...words] = count(number, noun).split(" ");
  const text = (
    <>
      <strong>{digits}</strong> {words.join(" ")}
    </>
  );
  return <li class={`card ${(number > 0 && tone) || ""}`}>{to ? <a href={to}>{text}</a> : <span>{text}</span>}</li>;
}
