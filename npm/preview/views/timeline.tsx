import type { Board, Lane } from "../board.ts";
import { count } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href } from "../route.ts";
import { HOUR, duration } from "../time.tsx";
import { useKept } from "../visit.ts";
import { AgentLabel } from "../work.tsx";
import { Empty } from "./empty.tsx";
import type { ViewProps } from "./view.ts";

const WINDOWS = [2, 8, 24, 96, 672];
const TICKS = [0, 0.25, 0.5, 0.75];

function percent(fraction: number): string {
  return `${(fraction * 100).toFixed(2)}%`;
}

/** The shortest window that shows every active agent's latest note, or else the board's. */
function fittingWindow(board: Board): number {
  const { active, recent } = board.overview();
  const oldest = active.map(([, latest]) => latest).toSorted((a, b) => a.ts.localeCompare(b.ts))[0] ?? recent.entries[0];
  const age = board.now - Date.parse(oldest?.ts ?? "");
  return WINDOWS.find((hours) => age < hours * HOUR) ?? Math.max(...WINDOWS);
}

export function Timeline({ board, params, go }: ViewProps) {
  const [fitting] = useKept("window", () => fittingWindow(board));
  const hours = WINDOWS.find((window) => String(window) === params.get("hours")) ?? fitting;
  const { limit, more } = usePaging("lanes", 30, String(hours));
  const lanes = board.timeline(hours);
  if (board.isEmpty) return <Empty board={board} />;
  return (
    <>
      <div class="heading">
        <h1>Timeline</h1>
        <div class="choices" role="group" aria-label="Time shown">
          {WINDOWS.map((window) => (
            <button
              key={window}
              type="button"
              aria-pressed={window === hours}
              onClick={() => go("timeline", { hours: String(window) })}
            >
              {duration(window * HOUR)}
            </button>
          ))}
        </div>
      </div>
      <p class="soft">A lane for each agent. A dashed line is the silence of one that holds a work item.</p>
      <div class="card timeline">
        <div class="lane axis" aria-hidden="true">
          <div class="track">
            {TICKS.map((at) => (
              <span key={at} style={{ left: percent(at) }}>
                −{tick((1 - at) * hours)}
              </span>
            ))}
            <span class="now">now</span>
          </div>
        </div>
        <ul>
          {lanes.slice(0, limit).map((lane) => (
            <AgentLane key={lane.agent} board={board} lane={lane} />
          ))}
          {lanes.length === 0 && <li class="note soft">Nobody wrote in this time. Choose a longer one.</li>}
        </ul>
      </div>
      {more(lanes.length)}
      <ul class="legend" aria-label="Kinds of note">
        {board.names.kinds.map((kind) => (
          <li key={kind}>
            <span class={`mark ${kind}`} /> {kind}
          </li>
        ))}
      </ul>
    </>
  );
}

function tick(hours: number): string {
  return hours < 2 ? `${hours * 60} min` : hours > 24 ? `${hours / 24} d` : `${hours} h`;
}

function AgentLane({ board, lane: { agent, marks } }: { board: Board; lane: Lane }) {
  const line = board.lineOf(agent);
  const isHolder = line !== undefined && line.holders.length > 0;
  const [first, last] = [marks[0]?.at ?? 0, marks.at(-1)?.at ?? 0];
  return (
    <li class={`lane ${isHolder && line.is_stuck ? "is-stuck" : ""}`}>
      <div class="who">
        <a class="agent" href={href("search", { agent })}>
          {agent}
        </a>
        <AgentLabel board={board} agent={agent} />
      </div>
      <div class="track">
        <span class="span" style={{ left: percent(first), right: percent(1 - last) }} />
        {isHolder && <span class="silence" style={{ left: percent(last) }} />}
        {marks.map(({ at, id, kind, notes }) => (
          // Out of the tab order: the agent's name leads to the same notes in one step.
          <a
            key={id}
            class={`mark ${kind}`}
            style={{ left: percent(at) }}
            href={href("note", { id })}
            tabIndex={-1}
            aria-label={`${kind} by ${agent}`}
            onPointerEnter={({ currentTarget }) => {
              const earlier = notes > 1 ? ` (and ${count(notes - 1, "earlier note")})` : "";
              currentTarget.title = `${kind}: ${board.get(id)?.summary}${earlier}`;
            }}
          />
        ))}
      </div>
    </li>
  );
}
