import { WaitingForPeople } from "../cards/waiting.tsx";
import type { Line } from "../day.ts";
import { Note, count } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { AgentLabel, Conflicts, STATE_TONES, WorkItem } from "../work.tsx";
import { Empty } from "./empty.tsx";
import type { ViewProps } from "./view.ts";

export function Overview({ board }: ViewProps) {
  const [blockerPaging, agentPaging, workPaging] = [usePaging("blockers", 5), usePaging("agents", 10), usePaging("work", 10)];
  const { items, total, figures, waiting } = board.day;
  const isInInbox = (item: Line) => item.state === "needs-human" && waiting.some(({ card }) => card === item.package);
  const stuck = items.filter((item) => item.is_stuck && !isInInbox(item));
  const others = items.filter((item) => !item.is_stuck);
  if (board.isEmpty) return <Empty board={board} />;
  const { active, blockers, recent } = board.overview();
  return (
    <>
      <h1 class="unseen">Overview</h1>
      <ul class="figures" aria-label="Work items in each state">
        {figures.map(([state, number]) => (
          <li key={state} class={`card ${STATE_TONES[state]}`}>
            <strong>{number.toLocaleString("en")}</strong> {state}
          </li>
        ))}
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
              {active.slice(0, agentPaging.limit).map(([agent, latest]) => (
                <Note key={agent} board={board} entry={latest} label={<AgentLabel board={board} agent={agent} />} />
              ))}
              {active.length === 0 && <li class="note soft">No agent is at work.</li>}
            </ul>
            {agentPaging.more(active.length)}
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
