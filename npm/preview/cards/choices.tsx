// The buttons under a card. Each acts for the person at the page, and otherwise shows its command.

import { type Outcome, act } from "../acting.ts";
import { hasJustShifted, wantUpdate } from "../aiming.ts";
import type { Board } from "../board.ts";
import { Command } from "../controls.tsx";
import type { Choice, Offer } from "../day.ts";
import { useDraft } from "../drafts.ts";
import { Result } from "../result.tsx";
import { type Answer, blankAnswer, blankField, hasSucceeded, ordersFor, valueOf } from "./answer.ts";

interface ChoicesProps {
  board: Board;
  offer: Offer;
  /** Tells this form's draft from every other. */
  name: string;
  /** Whether the card no longer waits for these choices. */
  isGone?: boolean;
  onSend?: () => void;
  onOutcome?: (outcome: Outcome) => void;
}

export function Choices({ board, offer: { card, version, people, choices }, name, isGone = false, onSend, onOutcome }: ChoicesProps) {
  const [draft, setDraft] = useDraft(name, () => blankAnswer(version));
  // A card that waits again after an answer has gone through asks for a new one.
  const answer = hasSucceeded(draft) && !isGone && version !== draft.version ? blankAnswer(version) : draft;
  const change = (part: Partial<Answer>) => setDraft(() => ({ ...answer, ...part }));
  const self = people.find((person) => person === board.actor);
  const person = self ?? answer.person ?? people[0] ?? "";
  const isSending = answer.isSending ?? false;
  const hasChanged = !isGone && version !== answer.version;
  const isClosed = isGone || hasChanged || isSending || hasSucceeded(answer);

  const commandFor = (choice: Choice): ReturnType<Board["command"]> => {
    const blank = blankField(choice, answer);
    return blank ? { fault: `Fill in “${blank}” first.` } : board.command(ordersFor(card, choice, answer), person);
  };
  const pick = async (choice: Choice, isConfirmed: boolean) => {
    if (hasJustShifted()) return;
    change({ picked: choices.indexOf(choice), isConfirmed, outcome: undefined });
    if (!self || (choice.caution && !isConfirmed) || "fault" in commandFor(choice)) return;
    change({ picked: undefined, isSending: true });
    onSend?.();
    const outcome = await act(...ordersFor(card, choice, answer));
    change({ picked: undefined, outcome });
    if (outcome.status === "failed") wantUpdate();
    onOutcome?.(outcome);
  };
  /** Enter in a field takes a choice only where the field can be for no other. */
  const onEnter = ([only, ...others]: Choice[]) => (event: KeyboardEvent) => {
    if (event.key === "Enter" && !event.isComposing && only && others.length === 0) void pick(only, false);
  };

  if (choices.length === 0) return isGone ? <p class="aside">This no longer waits.</p> : null;
  const picked = isClosed ? undefined : choices[answer.picked ?? -1];
  const command = picked && commandFor(picked);
  const prompts = new Map(choices.flatMap(({ inputs }) => inputs.filter(({ prompt }) => prompt).map((input) => [input.name, input])));
  return (
    <div class="answer">
      <fieldset disabled={isClosed} aria-label={`Choices for ${card}`}>
        {!self && people.length > 1 && (
          <label>
            You are
            <select value={person} onChange={(event) => change({ person: event.currentTarget.value })}>
              {people.map((handle) => (
                <option key={handle}>{handle}</option>
              ))}
            </select>
          </label>
        )}
        {[...prompts.values()].map((input) => (
          <label key={input.name}>
            {input.prompt}
            <input
              type="text"
              value={valueOf(input, answer)}
              onInput={(event) => change({ values: { ...answer.values, [input.name]: event.currentTarget.value } })}
              onKeyDown={onEnter(choices.filter(({ inputs }) => inputs.some((other) => other.name === input.name)))}
            />
          </label>
        ))}
        <label>
          {choices[0]?.text === null ? "Your words" : "Your words, if you have any"}
          <input type="text" value={answer.words} onInput={(event) => change({ words: event.currentTarget.value })} onKeyDown={onEnter(choices)} />
        </label>
        {choices.map((choice, place) => (
          <button key={place} type="button" aria-pressed={self ? undefined : choice === picked} onClick={() => pick(choice, false)}>
            {choice.label} {choice.to && <span class="soft">→ {choice.to}</span>}
          </button>
        ))}
      </fieldset>
      {command && "fault" in command && <p class="fault">{command.fault}</p>}
      {command && "line" in command && picked.caution && !answer.isConfirmed ? (
        <div class="notice caution" role="alert">
          <p>{picked.caution}</p>
          <button type="button" onClick={() => pick(picked, true)}>
            Yes, {picked.label.toLowerCase()}
          </button>{" "}
          <button type="button" onClick={() => change({ picked: undefined })}>
            Cancel
          </button>
        </div>
      ) : (
        command && "line" in command && !self && <Command command={command.line} />
      )}
      <Result board={board} outcome={answer.outcome} isSending={isSending} />
      {isGone && !hasSucceeded(answer) && !isSending && <p class="aside">This no longer waits.</p>}
      {hasChanged && (
        <p class="notice">
          This card has changed since you began to read it.{" "}
          <button type="button" onClick={() => setDraft(() => ({ ...blankAnswer(version), words: answer.words }))}>
            I have read it again
          </button>
        </p>
      )}
    </div>
  );
}
