import type { Detail } from "../../cards/types.ts";
import type { Board } from "../board.ts";
import { JobState } from "../cards/job-state.tsx";
import { TONES } from "../cards/lists.ts";
import { CardTile } from "../cards/tile.tsx";
import { WaitingForPeople } from "../cards/waiting.tsx";
import { Command } from "../controls.tsx";
import { StandingLabels, Text } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href, withValues } from "../route.ts";
import { Ago } from "../time.tsx";
import type { ViewProps } from "./view.ts";

/** A card at one version, whole or as one role sees it. The URL's parameters are those of `card show`. */
export function OneCard({ board, params, go }: ViewProps) {
  const id = params.get("id") ?? "";
  const latest = board.cardVersion(id) ?? 0;
  const present = board.card(id, latest, null);
  if ("fault" in present) return <h1>{present.fault}</h1>;
  const [at, role] = [Number(params.get("at") ?? latest), params.get("as")];
  const isVersion = Number.isInteger(at) && at >= 1 && at <= latest;
  const version = isVersion ? at : latest;
  const found = isVersion ? board.card(id, at, role) : { fault: `There is no such version. The versions are 1 to ${latest}.` };
  const { detail, roles } = "fault" in found ? present : found;
  const { card, title, list } = detail;
  const isInInbox = board.day.waiting.some((item) => item.card === card);
  // The clock runs on after a card's latest action, and the cards below it go on too.
  const cost = (version === latest && board.tile(card)?.spend) || detail.spend;
  const set = (name: string, value: string) => go("card", withValues(params, name, [value]));
  return (
    <>
      <div class="heading">
        <h1>
          <code class="soft">{card}</code> <Text text={title} />{" "}
          <span class={`kind ${TONES[list]}`}>{detail.dropped ? "Dropped" : list}</span>
        </h1>
        <a href={href("thread", { package: card })}>Its thread</a>
      </div>
      <div class="heading">
        <div class="choices" role="group" aria-label="Seen as">
          {["", ...roles].map((name) => (
            <button key={name} type="button" aria-pressed={name === (role?.toLowerCase() ?? "")} onClick={() => set("as", name)}>
              {name || "Everything"}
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
      {version === latest && <WaitingForPeople board={board} card={card} />}
      {version === latest && !isInInbox && present.next && (
        <p class="notice">
          No person’s inbox has this card. Its next step is <code>{present.next}</code>.
        </p>
      )}
      {version === latest && <Below board={board} card={card} />}
      {"fault" in found ? (
        <p class="notice">{isVersion ? `At version ${version}, ${found.fault}.` : found.fault}</p>
      ) : (
        <div class="columns">
          <JobState view={found.view ?? detail} detail={found.view ? null : detail} cost={found.view?.spend ?? cost} />
          {found.view ? (
            <section>
              <h2>The {found.view.role}’s view</h2>
              <p class="soft">It holds what that role needs for its next step, and no trail. An agent gets it from:</p>
              <Command command={`${board.snapshot.program} card show ${card} --as ${found.view.role} --at ${version} --json`} />
            </section>
          ) : (
            <Trail board={board} detail={detail} />
          )}
        </div>
      )}
    </>
  );
}

function Below({ board, card }: { board: Board; card: string }) {
  const { limit, more } = usePaging("below", 24);
  const tiles = board.below(card).toSorted((a, b) => a.card.localeCompare(b.card, "en", { numeric: true }));
  return tiles.length === 0 ? null : (
    <section aria-labelledby="below">
      <h2 id="below">Its cards</h2>
      <div class="tiles">
        {tiles.slice(0, limit).map((tile) => (
          <CardTile key={tile.card} board={board} tile={tile} />
        ))}
      </div>
      {more(tiles.length)}
    </section>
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
              {list !== trail.findLast((earlier) => earlier.version < version)?.list && <span>→ {list}</span>}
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
