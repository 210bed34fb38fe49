import type { Detail } from "../../cards/types.ts";
import type { Board } from "../board.ts";
import { JobState } from "../cards/job-state.tsx";
import { TONES } from "../cards/lists.ts";
import { Command } from "../controls.tsx";
import { StandingLabels, Text } from "../notes.tsx";
import { href, withValues } from "../route.ts";
import { Ago } from "../time.tsx";
import type { ViewProps } from "./view.ts";

/** A card at one version, whole or as one role sees it. The URL's parameters are those of `card show`. */
export function OneCard({ board, params, go }: ViewProps) {
  const id = params.get("id") ?? "";
  const latest = board.cardVersion(id) ?? 0;
  const found = board.card(id, Number(params.get("at") ?? latest), params.get("as"));
  if ("fault" in found) return <h1>{found.fault}</h1>;
  const { detail, view, roles } = found;
  const { card, title, list, version } = detail;
  const set = (name: string, value: string) => go("card", withValues(params, name, [value]));
  return (
    <>
      <div class="heading">
        <h1>
          <code class="soft">{card}</code> {title}{" "}
          <span class={`kind ${TONES[list]}`}>{detail.dropped ? "Dropped" : list}</span>
        </h1>
        <a href={href("thread", { package: card })}>Its thread</a>
      </div>
      <div class="heading">
        <div class="choices" role="group" aria-label="Seen as">
          {["", ...roles].map((role) => (
            <button key={role} type="button" aria-pressed={role === (view?.role ?? "")} onClick={() => set("as", role)}>
              {role || "Everything"}
            </button>
          ))}
        </div>
        <label class="versions">
          Version {version} of {latest}
          <input
            type="range"
            min={1}
            max={latest}
            value={version}
            // The latest is left out of the URL, so that the page goes on following the card.
            onInput={({ currentTarget: { value } }) => set("at", Number(value) === latest ? "" : value)}
          />
        </label>
      </div>
      <div class="columns">
        <JobState view={view ?? detail} detail={view ? null : detail} />
        {view ? (
          <section>
            <h2>The {view.role}’s view</h2>
            <p class="soft">It holds what that role needs for its next step, and no trail. An agent gets it from:</p>
            <Command command={`${board.snapshot.program} card show ${card} --as ${view.role} --at ${version} --json`} />
          </section>
        ) : (
          <Trail board={board} detail={detail} />
        )}
      </div>
    </>
  );
}

function Trail({ board, detail: { card, trail } }: { board: Board; detail: Detail }) {
  return (
    <section aria-labelledby="trail">
      <h2 id="trail">Trail</h2>
      <ol class="thread">
        {trail.toReversed().map(({ version, id, ts, agent, action, list, text, lines }) => (
          <li key={version} class={`note ${TONES[list]}`}>
            <div class="meta">
              <a href={href("card", { id: card, at: String(version) })} aria-label={`Version ${version}`}>
                #{version}
              </a>
              <span class="kind">{action}</span>
              <span class="agent">{agent}</span>
              {list !== trail[version - 2]?.list && <span>→ {list}</span>}
              <StandingLabels board={board} id={id} />
              <a class="when" href={href("note", { id })}>
                <Ago ts={ts} now={board.now} />
              </a>
            </div>
            <p class="text">
              <Text text={text} />
            </p>
            {lines.map((line) => (
              <p key={line} class="aside">
                {line.replace(/\b([0-9a-f]{12})[0-9a-f]{52}$/, "$1…")}
              </p>
            ))}
          </li>
        ))}
      </ol>
    </section>
  );
}
