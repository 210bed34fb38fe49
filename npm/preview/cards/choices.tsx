// The buttons under a card that waits. Each acts at once for the person at the page, and otherwise shows its command.

import { useState } from "preact/hooks";
import { type Outcome, act, actor } from "../acting.ts";
import type { Board, Choice, Order, Waiting } from "../board.ts";
import { Command, Result } from "../controls.tsx";
import { useKept } from "../visit.ts";

interface Answer {
  /** The version that the person has read. */
  version: number;
  words: string;
  values: Record<string, string>;
  person?: string;
  picked?: number;
  outcome?: Outcome;
}

function orderFor(item: Waiting, { action, inputs, text }: Choice, { version, words, values }: Answer): Order {
  const options = inputs.map(({ name, value, prompt }): [string, string] => [name, ((prompt && values[name]) ?? value).trim()]);
  const whole = [text, words.trim()].filter(Boolean).join(" — ");
  return { action, card: item.card, options: [...options, ["if-version", String(version)]], text: whole };
}

function destination({ action, to, inputs }: Choice): string {
  return action === "drop" || inputs.some(({ name, value }) => name === "to" && value === "dropped") ? "Dropped" : to;
}

export function Choices({ board, item, isGone }: { board: Board; item: Waiting; isGone: boolean }) {
  const fresh = (): Answer => ({ version: item.version, words: "", values: {} });
  const [answer, setAnswer] = useKept(`answer ${item.card} ${item.next}`, fresh);
  const [isSending, setSending] = useState(false);
  const self = item.people.find((person) => person === actor(board));
  const person = self ?? answer.person ?? item.people[0] ?? "";
  const hasChanged = !isGone && item.version !== answer.version;
  const isClosed = isGone || hasChanged || isSending || answer.outcome?.isDone === true;

  const commandFor = (choice: Choice): ReturnType<Board["command"]> => {
    const order = orderFor(item, choice, answer);
    const isBlank = (choice.text === null && order.text === "") || order.options.some(([, value]) => value === "");
    return isBlank ? { fault: "Fill in the fields above first." } : board.command(order, person);
  };
  const pick = async (choice: Choice, picked: number) => {
    setAnswer({ ...answer, picked, outcome: undefined });
    if (!self || "fault" in commandFor(choice)) return;
    setSending(true);
    setAnswer({ ...answer, picked, outcome: await act(orderFor(item, choice, answer)) });
    setSending(false);
  };

  if (item.choices.length === 0) return isGone ? <p class="aside">This no longer waits.</p> : null;
  const picked = item.choices[answer.picked ?? -1];
  const command = picked && !isClosed ? commandFor(picked) : undefined;
  const prompts = new Map(item.choices.flatMap(({ inputs }) => inputs.filter(({ prompt }) => prompt).map((input) => [input.name, input])));
  const needsWords = item.choices[0]?.text === null;
  return (
    <div class="answer">
      <fieldset disabled={isClosed} aria-label={`Choices for ${item.card}`}>
        {!self && item.people.length > 1 && (
          <label>
            You are
            <select value={person} onChange={(event) => setAnswer({ ...answer, person: event.currentTarget.value })}>
              {item.people.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
        )}
        {[...prompts.values()].map(({ name, value, prompt }) => (
          <label key={name}>
            {prompt}
            <input
              type="text"
              value={answer.values[name] ?? value}
              onInput={(event) => setAnswer({ ...answer, values: { ...answer.values, [name]: event.currentTarget.value } })}
            />
          </label>
        ))}
        <label>
          {needsWords ? "Your words" : "Your words, if you have any"}
          <input type="text" value={answer.words} onInput={(event) => setAnswer({ ...answer, words: event.currentTarget.value })} />
        </label>
        {item.choices.map((choice, place) => (
          <button key={place} type="button" aria-pressed={self ? undefined : choice === picked} onClick={() => pick(choice, place)}>
            {choice.label} <span class="soft">→ {destination(choice)}</span>
          </button>
        ))}
      </fieldset>
      {command && ("fault" in command ? <p class="fault">{command.fault}</p> : !self && <Command command={command.line} />)}
      <Result outcome={isSending ? { isDone: true, text: "Landing…" } : (answer.outcome ?? null)} />
      {isGone && !answer.outcome?.isDone && !isSending && <p class="aside">This no longer waits.</p>}
      {hasChanged && (
        <p class="notice">
          This card has changed since you began to read it.{" "}
          <button type="button" onClick={() => setAnswer({ ...fresh(), words: answer.outcome?.isDone ? "" : answer.words })}>
            I have read it again
          </button>
        </p>
      )}
    </div>
  );
}
