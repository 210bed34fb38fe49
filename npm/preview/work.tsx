// Work items and their conflicts, as `status` lists them.

import type { Board, Day } from "./board.ts";
import { Text } from "./notes.tsx";
import { href } from "./route.ts";
import { Ago, duration } from "./time.tsx";

type Item = Day["items"][number];

const TONES: Record<Item["state"], string> = {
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

export function isStuck({ state, quiet, stopped }: Item): boolean {
  return state === "needs-human" || state === "blocked" || quiet || stopped;
}

export function WorkItem({ board, item }: { board: Board; item: Item }) {
  const { package: id, state, agent, holders, since, heard, branch, title, words, waits_for } = item;
  const remark = item.stopped ? "stopped" : item.quiet && heard && `quiet for ${duration(board.now - Date.parse(heard))}`;
  return (
    <li class="note" aria-label={`${id} ${state}`}>
      <div class="meta">
        <span class={`kind ${TONES[state]}`}>{state}</span>
        <a class="item" href={title === null ? href("thread", { package: id }) : href("card", { id })}>
          {id}
        </a>
        <span class="agent">{holders.join(", ") || agent}</span>
        {remark && <span class="flag handoff">{remark}</span>}
        {waits_for && <span>waits for {waits_for}</span>}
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
