// Each person's `card inbox`, with enough beside each line to decide on.

import type { Question } from "../../cards/types.ts";
import type { Board } from "../board.ts";
import type { Waiting } from "../day.ts";
import { Link, Text } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href } from "../route.ts";
import { Ago } from "../time.tsx";
import { useKept } from "../visit.ts";
import { Choices } from "./choices.tsx";
import { Spend } from "./spend.tsx";

const keyOf = (item: Waiting) => `${item.card} ${item.next}`;

/** The rows after an update. New ones come first. Of those that no longer wait, only `keptKey` stays, to show its result. */
function updated(drawn: Waiting[], waiting: Waiting[], keptKey: string): Waiting[] {
  const present = new Map(waiting.map((item) => [keyOf(item), item]));
  const drawnKeys = new Set(drawn.map(keyOf));
  const arrivals = waiting.filter((item) => !drawnKeys.has(keyOf(item)));
  const staying = drawn.filter((item) => present.has(keyOf(item)) || keyOf(item) === keptKey);
  return [...arrivals, ...staying.map((item) => present.get(keyOf(item)) ?? item)];
}

/** With `card`, only what waits on that one. */
export function WaitingForPeople({ board, card }: { board: Board; card?: string }) {
  const waiting = board.day.waiting.filter((item) => card === undefined || item.card === card);
  const [panel] = useKept("waiting", () => ({ rows: waiting, lastActedOn: "" }));
  panel.rows = updated(panel.rows, waiting, panel.lastActedOn);
  const { rows } = panel;
  const { limit, more } = usePaging("waiting", 30);
  if (rows.length === 0) return null;
  return (
    <section aria-labelledby="waiting">
      <h2 id="waiting">
        Waiting for a person <span class="soft">{waiting.length}</span>
      </h2>
      <ul class="card waiting">
        {rows.slice(0, limit).map((item) => (
          <li key={keyOf(item)} class="note" aria-label={keyOf(item)}>
            <Grounds board={board} item={item} />
            <Choices
              board={board}
              offer={item}
              name={`${keyOf(item)} ${item.arrival}`}
              isGone={!waiting.includes(item)}
              onSend={() => (panel.lastActedOn = keyOf(item))}
            />
          </li>
        ))}
      </ul>
      {more(rows.length)}
    </section>
  );
}

function Grounds({ board, item: { card, title, version, next, why, people } }: { board: Board; item: Waiting }) {
  const found = board.card(card, version, null);
  const state = "fault" in found ? undefined : found;
  const { trail = [], open_questions = [], reasons = [], evidence = [], acceptance = [], pr } = state?.detail ?? {};
  const tile = board.tile(card);
  const question = open_questions.at(-1);
  const asked = question ? trail[question.version - 1] : trail.at(-1);
  const report = trail.findLast(({ action }) => action.startsWith("report-"));
  const links = new Set([asked, report].flatMap((step) => (step && board.get(step.id)?.links) ?? []));
  return (
    <div class="grounds">
      <div class="meta">
        <span class="kind handoff">
          {people.map((person) => `@${person}`).join(" or ")} to {next === "done" ? "finish" : next}
        </span>
        <a class="agent" href={href("card", { id: card })}>
          <span class="item">{card}</span> <Text text={title} />
        </a>
      </div>
      {why !== title && (
        <p class="text">
          <Text text={why} />
        </p>
      )}
      {asked && (
        <p class="aside">
          {question ? "Asked" : "Last moved"} by {asked.agent}, <Ago ts={asked.ts} now={board.now} />
          {pr && ` · PR #${pr}`}
        </p>
      )}
      {question && <Options question={question} />}
      {report && report.text !== why && <Fact name="Report" lines={[`${report.text} (${report.agent})`]} />}
      <Fact name="Evidence" lines={evidence.map((line) => `${acceptance[line.criterion - 1]} ${line.pass ? "Pass" : "FAIL"}: ${line.evidence}`)} />
      <Fact name="Reasons" lines={reasons.map(({ tag, text }) => (tag ? `${tag}: ${text}` : text))} />
      {[...links].map((link) => (
        <p key={link} class="aside">
          <Link link={link} />
        </p>
      ))}
      {tile && (
        <p class="aside costs">
          <Spend spend={tile.spend} budget={tile.budget} />
        </p>
      )}
    </div>
  );
}

function Fact({ name, lines }: { name: string; lines: (string | null)[] }) {
  const shown = lines.filter((line) => line !== null);
  return shown.length === 0 ? null : (
    <dl class="aside fact">
      <dt>{name}</dt>
      {shown.map((line, place) => (
        <dd key={place}>
          <Text text={line} />
        </dd>
      ))}
    </dl>
  );
}

/** What the asker offers to choose from, and what hangs on it. */
export function Options({ question }: { question: Question }) {
  return (
    <>
      <Fact name="Options" lines={question.options} />
      <Fact name="Recommended" lines={[question.recommendation]} />
      <Fact name="Blast radius" lines={[question.blast_radius]} />
    </>
  );
}
