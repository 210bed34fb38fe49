import { WaitingForPeople } from "../cards/waiting.tsx";
import { Note, StateLabel, count } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href } from "../route.ts";
import { Empty } from "./empty.tsx";
import type { ViewProps } from "./view.ts";

export function Overview({ board }: ViewProps) {
  const [blockerPaging, agentPaging] = [usePaging("", 5), usePaging("", 10)];
  if (board.isEmpty) return <Empty board={board} />;
  const { active, blockers, recent } = board.overview();
  const quiet = active.filter(({ state }) => state === "quiet").length;
  return (
    <>
      <h1 class="unseen">Overview</h1>
      <ul class="figures">
        <Figure number={active.length} noun="active agent" to={href("timeline")} />
        <Figure number={quiet} noun="quiet agent" tone="handoff" to={href("timeline")} />
        <Figure number={blockers.length} noun="open blocker" tone="blocker" />
        <Figure number={recent.total} noun="note" to={href("search")} />
      </ul>
      <WaitingForPeople program={board.snapshot.program} waiting={board.kanban().waiting} />
      <div class="columns">
        <div>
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
              {active.slice(0, agentPaging.limit).map((status) => (
                <Note
                  key={status.latest.id}
                  board={board}
                  entry={status.latest}
                  label={<StateLabel status={status} now={board.now} />}
                />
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

function Figure({ number, noun, tone, to }: { number: number; noun: string; tone?: string; to?: string }) {
  const [digits, ...words] = count(number, noun).split(" ");
  const text = (
    <>
      <strong>{digits}</strong> {words.join(" ")}
    </>
  );
  return <li class={`card ${(number > 0 && tone) || ""}`}>{to ? <a href={to}>{text}</a> : <span>{text}</span>}</li>;
}
