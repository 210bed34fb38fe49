// How a note is drawn. Its text only ever becomes text nodes.

import type { ComponentChildren } from "preact";
import type { Board, Entry } from "./board.ts";
import { href } from "./route.ts";
import { Ago } from "./time.tsx";

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** As in Markdown, a code span ends at the next run of as many backticks. */
const CODE_SPAN = /(?<!`)(`+)([^`\n](?:[^\n]*?[^`\n])??)\1(?!`)/g;

export function Text({ text }: { text: string }) {
  const parts: ComponentChildren[] = [];
  let end = 0;
  for (const { 0: span, 2: code = "", index } of text.matchAll(CODE_SPAN)) {
    // One space at each end only keeps the code apart from its backticks.
    parts.push(text.slice(end, index), <code>{code.replace(/^ (.+) $/, "$1")}</code>);
    end = index + span.length;
  }
  return <>{[...parts, text.slice(end)]}</>;
}

export function Link({ link }: { link: string }) {
  return /^https?:\/\//i.test(link) ? (
    <a href={link} target="_blank" rel="noopener noreferrer">
      {link}
    </a>
  ) : (
    <code>{link}</code>
  );
}

export function NoteLink({ id }: { id: string }) {
  return (
    <a href={href("note", { id })}>
      <code>{id}</code>
    </a>
  );
}

/** Beside a note, a bare "valid" or "revoked" would seem to speak of the note itself. */
function verdictLabel(verdict: string): string {
  const labels: Record<string, string> = {
    valid: "signed",
    supervisor: "signed by a supervisor",
    redacted: "signed redaction",
    revoked: "revoked key",
  };
  return labels[verdict] ?? verdict.replaceAll("-", " ");
}

/** Whether a note has landed, and what its signature says. */
export function StandingLabels({ board, id }: { board: Board; id: string }) {
  const { unlanded, signature } = board.standing(id);
  return (
    <>
      {unlanded && <span class="flag handoff">{unlanded === "queued" ? "queued" : "not landed"}</span>}
      {signature && <span class={`flag ${signature.isSound ? "done" : "blocker"}`}>{verdictLabel(signature.verdict)}</span>}
    </>
  );
}

interface NoteProps {
  board: Board;
  entry: Entry;
  /** The whole body and its links, where otherwise there is the summary. */
  isFull?: boolean;
  /** Stands in for the kind. */
  label?: ComponentChildren;
  children?: ComponentChildren;
}

export function Note({ board, entry, isFull, label, children }: NoteProps) {
  return (
    <li class={`note ${entry.kind}`}>
      <div class="meta">
        {label ?? <span class="kind">{entry.kind}</span>}
        <a class="agent" href={href("search", { agent: entry.agent })}>
          {entry.agent}
        </a>
        {entry.packages.map((item) => (
          <a key={item} class="item" href={href("thread", { package: item })}>
            {item}
          </a>
        ))}
        {isFull && entry.branch && <code>{entry.branch}</code>}
        {entry.pr && <span>PR #{entry.pr}</span>}
        <StandingLabels board={board} id={entry.id} />
        <a class="when" href={href("note", { id: entry.id })}>
          <Ago ts={entry.ts} now={board.now} />
        </a>
      </div>
      <p class="text">
        <Text text={isFull ? entry.body : entry.summary} />
      </p>
      {isFull &&
        entry.links.map((link) => (
          <p key={link} class="aside">
            <Link link={link} />
          </p>
        ))}
      {isFull &&
        entry.resolves.map((id) => (
          <p key={id} class="aside">
            Resolves <NoteLink id={id} />
          </p>
        ))}
      {children}
    </li>
  );
}

/** Whether a blocker still stands. */
export function Outcome({ board, entry }: { board: Board; entry: Entry }) {
  if (entry.kind !== "blocker") return null;
  const [closer, card] = [board.closer(entry), board.cardOf(entry)];
  if (closer) {
    return (
      <p class="aside">
        Closed by {closer.agent}:{" "}
        <a href={href("note", { id: closer.id })}>
          <Text text={closer.summary} />
        </a>
      </p>
    );
  }
  return (
    <p class="aside">
      <strong class="state blocker">Still open</strong>{" "}
      {card ? (
        // A note would close the blocker and leave the card waiting.
        <a href={href("card", { id: card })}>Answer it on its card</a>
      ) : (
        <a href={href("compose", { resolves: entry.id, packages: entry.packages.join(", ") })}>Resolve it</a>
      )}
    </p>
  );
}
