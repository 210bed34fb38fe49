// Each person's `card inbox`, with enough beside each line to decide on.

import type { Question } from "../../cards/types.ts";
import type { Board, Waiting } from "../board.ts";
import { Link, Text } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href } from "../route.ts";
import { Ago } from "../time.tsx";
import { useSeen } from "../visit.ts";
import { Choices } from "./choices.tsx";
import { Spend } from "./spend.tsx";

/** With `card`, only what waits on that one. */
export function WaitingForPeople({ board, card }: { board: Board; card?: string }) {
  const waiting = board.day.waiting.filter((item) => card === undefined || item.card === card);
  // A row that has been dealt with keeps its place, so that a second click cannot fall on the next one.
  const rows = useSeen("waiting", waiting, (item) => `${item.card} ${item.next}`);
  const { limit, more } = usePaging("waiting", 30);
  if (rows.length === 0) return null;
  return (
    <section aria-labelledby="waiting">
      <h2 id="waiting">
        Waiting for a person <span class="soft">{waiting.length}</span>
      </h2>
      <ul class="card waiting">
        {rows.slice(0, limit).map(({ key, item, isGone }) => (
          <li key={key} class="note" aria-label={`${item.card} ${item.next}`}>
            <Grounds board={board} item={item} />
            <Choices board={board} item={item} isGone={isGone} />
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
          <span class="item">{card}</span> {title}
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
      <Fact name="Reasons" lines={reasons.map(({ tag, text }) => `${tag}: ${text}`)} />
      {[...links].map((link) => (
        <p key={link} class="aside">
          <Link link={link} />
        </p>
      ))}
      {state && (
        <p class="aside costs">
          <Spend spend={state.cost} budget={state.detail.budget} />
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
