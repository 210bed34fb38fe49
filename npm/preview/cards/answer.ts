// What a person has filled in under a card, and the orders that it stands for.

import type { Order } from "../board.ts";
import type { Choice, Input } from "../day.ts";
import type { Sending } from "../result.tsx";

export interface Answer extends Sending {
  /** The version of the card that the person has read. */
  version: number;
  words: string;
  /** By the name of each input that the person has typed in. */
  values: Record<string, string>;
  /** Which of the people it is, on a page that only shows commands. */
  person?: string;
  /** The place of the choice that was last clicked, and whether the person has agreed to its caution. */
  picked?: number;
  isConfirmed?: boolean;
}

export function blankAnswer(version: number): Answer {
  return { version, words: "", values: {} };
}

export function hasSucceeded({ outcome }: Answer): boolean {
  return outcome !== undefined && outcome.status !== "failed";
}

export function valueOf(input: Input, { values }: Answer): string {
  return input.prompt === null ? input.value : (values[input.name] ?? input.value);
}

/** The label of a field that a choice needs, and that is still empty. */
export function blankField(choice: Choice, answer: Answer): string | null | undefined {
  if (choice.text === null && answer.words.trim() === "") return "Your words";
  return choice.inputs.find((input) => !input.is_optional && valueOf(input, answer).trim() === "")?.prompt;
}

export function ordersFor(card: string, choice: Choice, answer: Answer): [Order, ...Order[]] {
  const options: Order["options"] = choice.inputs.map((input) => [input.name, valueOf(input, answer).trim()]);
  options.push(["if-version", String(answer.version)]);
  const text = [choice.text, answer.words.trim()].filter(Boolean).join(" — ");
  const order = { action: choice.action, card, options, text };
  if (!choice.sequel) return [order];
  // The sequel counts only if nothing but the first action has happened to the card.
  return [order, ...ordersFor(card, choice.sequel, { ...answer, version: answer.version + 1 })];
}
