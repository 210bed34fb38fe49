import type { Question } from "../../cards/types.ts";
import type { Waiting } from "../board.ts";
import { Command } from "../controls.tsx";
import { Text } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href } from "../route.ts";

export function WaitingForPeople({ program, waiting }: { program: string; waiting: Waiting[] }) {
  const { limit, more } = usePaging("", 5);
  if (waiting.length === 0) return null;
  return (
    <section aria-labelledby="waiting">
      <h2 id="waiting">Waiting for a person</h2>
      <ul class="card waiting">
        {waiting.slice(0, limit).map(({ card, title, human, next, why, question }) => (
          <li key={card} class="note">
            <div class="meta">
              <span class="kind handoff">
                {human ? `@${human}` : "anyone"} to {next}
              </span>
              <a class="agent" href={href("card", { id: card })}>
                <span class="item">{card}</span> {title}
              </a>
            </div>
            <p class="text">
              <Text text={why} />
            </p>
            {question && <Options question={question} />}
            {(next === "decide" || next === "answer") && (
              // It has no text, so pasting it decides nothing until the person adds their words.
              <Command command={`${program} card ${next} ${card} --agent ${human ?? "HANDLE"} `} />
            )}
          </li>
        ))}
      </ul>
      {more(waiting.length)}
    </section>
  );
}

/** What the asker offers to choose from, and what hangs on it. */
export function Options({ question: { options, recommendation, blast_radius } }: { question: Question }) {
  const parts = { Options: options.join(" · "), Recommended: recommendation, "Blast radius": blast_radius };
  return (
    <>
      {Object.entries(parts).map(
        ([name, text]) =>
          text && (
            <p key={name} class="aside">
              <strong>{name}</strong> <Text text={text} />
            </p>
          ),
      )}
    </>
  );
}
