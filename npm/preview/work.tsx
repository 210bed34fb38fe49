// Work items and their conflicts, as `status` lists them.

import type { Board } from "./board.ts";
import type { Line, State } from "./day.ts";
import { Text } from "./notes.tsx";
import { href } from "./route.ts";
import { Ago } from "./time.tsx";

export const STATE_TONES: Record<State, string> = {
  "needs-human": "handoff",
  blocked: "blocker",
  "in-review": "finding",
  held: "start",
  "handed-off": "handoff",
  ready: "progress",
  waiting: "progress",
  parked: "progress",
  done: "done",
};

/** An agent's line in `status`, in brief. `agent` is its slug. */
export function AgentLabel({ board, agent }: { board: Board; agent: string }) {
  const line = board.lineOf(agent);
  if (!line) return <span class="state progress">{board.snapshot.humans.includes(agent) ? "a person" : "holds nothing"}</span>;
  const tone = line.is_stuck && line.state === "held" ? "handoff" : STATE_TONES[line.state];
  return (
    <span class={`state ${tone}`}>
      {line.state} {line.package}
      {line.remark && <span class="remark"> ({line.remark})</span>}
    </span>
  );
}

export function WorkItem({ board, item }: { board: Board; item: Line }) {
  const { package: id, state, agent, since, branch, title, words, remark } = item;
  return (
    <li class="note" aria-label={`${id} ${state}`}>
      <div class="meta">
        <span class={`kind ${STATE_TONES[state]}`}>{state}</span>
        <a class="item" href={title === null ? href("thread", { package: id }) : href("card", { id })}>
          {id}
        </a>
        <span class="agent">{agent}</span>
        {remark && <span class={item.is_stuck ? "flag handoff" : ""}>{remark}</span>}
        {branch && <code>{branch}</code>}
        <span class="when">{since && <Ago ts={since} now={board.now} />}</span>
      </div>
      <p class="text">
        <Text text={words ?? ""} />
      </p>
    </li>
  );
}

export function Conflicts({ board }: { board: Board }) {
  const { pairs, warnings } = board.snapshot.conflicts;
  return pairs.length + warnings.length === 0 ? null : (
    <section aria-labelledby="conflicts">
      <h2 id="conflicts">Work that will not merge</h2>
      <ul class="card">
        {pairs.map(({ between: [one, other], paths }) => (
          <li key={`${one} ${other}`} class="note">
            <span class="kind blocker">conflict</span> <span class="agent">{one}</span> and <span class="agent">{other}</span>
            {paths.map((path) => (
              <p key={path} class="aside">
                <code>{path}</code>
              </p>
            ))}
          </li>
        ))}
        {warnings.map((warning) => (
          <li key={warning} class="note soft">
            {warning}
          </li>
        ))}
      </ul>
    </section>
  );
}
