import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Outcome } from "../acting.ts";
import { wantUpdate } from "../aiming.ts";
import type { Board } from "../board.ts";
import type { Tile } from "../day.ts";
import { forgetDraft } from "../drafts.ts";
import { Text, count } from "../notes.tsx";
import { Result } from "../result.tsx";
import { href } from "../route.ts";
import { STATE_TONES } from "../work.tsx";
import { Choices } from "./choices.tsx";
import { Spend } from "./spend.tsx";

/** The card that the person has edited last, as it was then. Its tile may move to another list, and is drawn anew there. */
let edited: { card: string; version: number; outcome: Outcome; isFollowed: boolean } | undefined;

export function CardTile({ board, tile, isMarked }: { board: Board; tile: Tile; isMarked?: boolean }) {
  const [isEditing, setEditing] = useState(false);
  const { card, version, state, flag } = tile;
  const choices = board.backlogChoices(card);
  const formName = `edit ${card} ${version}`;
  const finishEdit = (outcome: Outcome) => {
    if (outcome.status === "failed") return;
    edited = { card, version, outcome, isFollowed: false };
    setEditing(false);
    forgetDraft(formName);
    wantUpdate();
  };
  // The focus follows an edited card, which brings its new place into view.
  const link = useRef<HTMLAnchorElement>(null);
  useLayoutEffect(() => {
    if (edited?.card !== card || edited.version === version || edited.isFollowed) return;
    edited.isFollowed = true;
    link.current?.focus();
  }, [card, version]);
  const setbacks = [tile.fix_cycles > 0 && count(tile.fix_cycles, "fix cycle"), tile.failed_runs > 0 && count(tile.failed_runs, "failed run")];
  return (
    <article class={`card tile ${isMarked ? "is-marked" : ""}`} aria-label={card}>
      <div class="tile-head">
        <a ref={link} href={href("card", { id: card })}>
          <Text text={tile.title} />
        </a>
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
        {isMarked && <span class="flag start">changed</span>}
      </div>
      {tile.waits_for && <span class="soft">waits for {tile.waits_for}</span>}
      <Spend spend={tile.spend} budget={tile.budget} />
      {isEditing && board.actor && (
        <Choices board={board} offer={{ card, version, choices, people: [board.actor] }} name={formName} onOutcome={finishEdit} />
      )}
      {edited?.card === card && edited.outcome.remarks && !isEditing && <Result board={board} outcome={edited.outcome} />}
    </article>
  );
}
