import { useState } from "preact/hooks";
import type { Board } from "../board.ts";
import type { Tile } from "../day.ts";
import { count } from "../notes.tsx";
import { href } from "../route.ts";
import { STATE_TONES } from "../work.tsx";
import { Choices } from "./choices.tsx";
import { Spend } from "./spend.tsx";

export function CardTile({ board, tile, hasMoved }: { board: Board; tile: Tile; hasMoved?: boolean }) {
  const [isEditing, setEditing] = useState(false);
  const { card, version, state, flag } = tile;
  const choices = board.backlogChoices(card);
  const setbacks = [tile.fix_cycles > 0 && count(tile.fix_cycles, "fix cycle"), tile.failed_runs > 0 && count(tile.failed_runs, "failed run")];
  return (
    <article class={`card tile ${hasMoved ? "has-moved" : ""}`} aria-label={card}>
      <div class="tile-head">
        <a href={href("card", { id: card })}>{tile.title}</a>
        {choices.length > 0 && (
          <button type="button" aria-label={`Edit ${card}`} aria-expanded={isEditing} onClick={() => setEditing(!isEditing)}>
            Edit
          </button>
        )}
      </div>
      <div class="tile-facts">
        <code>{card}</code>
        {tile.priority !== null && <span class="priority">priority {tile.priority}</span>}
        {tile.risk && <span class={`risk ${tile.risk}`}>{tile.risk}</span>}
        <span class={`kind ${STATE_TONES[state]}`}>{state}</span>
        {flag && flag !== state && <span class="flag">{flag}</span>}
        {tile.agent && <span class="agent">{tile.agent}</span>}
        {setbacks.map((words) => words && <span class="flag handoff">{words}</span>)}
        {tile.merged && (
          <span class={`flag ${tile.check ? "done" : "handoff"}`} title={[tile.merged.slice(0, 10), tile.check].filter(Boolean).join(": ")}>
            merged, {tile.check ? "checked" : "not checked"}
          </span>
        )}
        {hasMoved && <span class="flag start">changed</span>}
      </div>
      {tile.waits_for && <span class="soft">waits for {tile.waits_for}</span>}
      <Spend spend={tile.spend} budget={tile.budget} />
      {isEditing && board.actor && (
        <Choices
          board={board}
          offer={{ card, version, choices, people: [board.actor] }}
          name={`edit ${card} ${version}`}
          onOutcome={({ status }) => setEditing(status === "failed")}
        />
      )}
    </article>
  );
}
