import type { ComponentChildren } from "preact";
import type { Amounts, Detail, View } from "../../cards/types.ts";
import { Markdown } from "../markdown.tsx";
import { Link, Text, count } from "../notes.tsx";
import { href } from "../route.ts";
import { utc } from "../time.tsx";
import { Spend } from "./spend.tsx";
import { Options } from "./waiting.tsx";

const STEP_TONES = { todo: "progress", doing: "start", done: "done", skipped: "handoff" };

interface StateProps {
  view: View;
  /** What no role's view holds. */
  detail: Detail | null;
  cost: Amounts;
}

export function JobState({ view, detail, cost }: StateProps) {
  const notes = detail
    ? Object.entries(detail.human_notes).map(([role, { by, text }]) => ({ label: `@${by} to the ${role}`, text }))
    : view.human_note === null
      ? []
      : [{ label: `to the ${view.role}`, text: view.human_note }];
  return (
    <div>
      <Part title="Open questions">
        {view.open_questions.map((question) => (
          <Line key={question.version} label={question.by} tone="blocker" text={question.text}>
            <Options question={question} />
          </Line>
        ))}
      </Part>
      <Part title="Notes from a person">
        {notes.map((note) => (
          <Line key={note.label} tone="handoff" {...note} />
        ))}
      </Part>
      <Contract view={view} detail={detail} cost={cost} />
      <Part title="Acceptance">
        {view.acceptance.map((criterion, place) => {
          const shown = view.evidence.find((evidence) => evidence.criterion === place + 1);
          const [label, tone] = !shown ? ["open", "progress"] : shown.pass ? ["pass", "done"] : ["fail", "blocker"];
          return <Line key={place} label={label} tone={tone} text={criterion} aside={shown?.evidence} />;
        })}
      </Part>
      <Part title="Reasons from the latest review">
        {view.reasons.map(({ tag, text }, place) => (
          <Line key={place} label={tag ?? "changes"} tone="blocker" text={text} />
        ))}
      </Part>
      <Part title="Plan">
        {view.plan.map(({ id, actor, status, text }) => (
          <Line key={id} label={status} tone={STEP_TONES[status]} text={text || id} aside={`${id} · ${actor}`} />
        ))}
      </Part>
      <Part title="Artifacts">
        {view.artifacts.map(({ name, sha256, bytes, url, readers, by, version }) => (
          <Line key={name} label={`#${version}`} tone="progress" text={name}>
            <p class="aside">
              by {by}, for {readers.join(", ") || "every role"}
              {bytes !== null && `, ${count(bytes, "byte")}`} · <code title={sha256}>{sha256.slice(0, 12)}</code>{" "}
              {url && <Link link={url} />}
            </p>
          </Line>
        ))}
      </Part>
      <Part title="Answers">
        {view.answers.map(({ version, by, question, text }) => (
          <Line key={version} label={by} tone="finding" text={text} aside={question} />
        ))}
      </Part>
      <Part title="Stalls">
        {(detail?.stalls ?? []).map(({ version, rule, evidence }) => (
          <Line key={version} label={rule} tone="handoff" text={evidence} />
        ))}
      </Part>
    </div>
  );
}

function cardLinks(ids: (string | null)[]): ComponentChildren {
  const links = ids.filter((id) => id !== null).map((id) => [<a href={href("card", { id })}>{id}</a>, " "]);
  return links.length > 0 && links;
}

function Contract({ view, detail, cost }: StateProps) {
  const hasAmounts = [cost, view.budget].flatMap(Object.values).some((amount) => amount !== null);
  const roles = Object.entries(detail?.roles ?? {});
  const facts: Record<string, ComponentChildren> = {
    Owner: view.owner,
    Implementer: view.implementer,
    Priority: detail?.priority?.toString(),
    Risk: detail?.risk,
    Tier: detail?.tier,
    "Part of": detail && cardLinks([detail.parent]),
    "Depends on": detail && cardLinks(detail.depends_on),
    Owns: view.owns.length > 0 && <code>{view.owns.join(", ")}</code>,
    Shares: view.shares.length > 0 && <code>{view.shares.join(", ")}</code>,
    Roles: roles.length > 0 && roles.map(([role, members]) => `${role}: ${members.join(", ")}`).join("; "),
    Branch: view.branch && <code>{view.branch}</code>,
    "Pull request": detail?.pr && `#${detail.pr}`,
    Commit: detail?.commit && <code>{detail.commit.slice(0, 12)}</code>,
    Check: detail?.check && <code>{detail.check}</code>,
    Due: view.due && utc(Date.parse(view.due)),
    Attempt: view.attempt,
    "Fix cycles": detail?.fix_cycles,
    Decision: view.decision,
    Spend: hasAmounts && <Spend spend={cost} budget={view.budget} />,
  };
  return (
    <section aria-label="Contract">
      <h2>Contract</h2>
      <div class="card">
        <Markdown text={[view.goal, view.details].filter(Boolean).join("\n\n")} />
        <dl class="note facts">
          {Object.entries(facts)
            .filter(([, value]) => value)
            .map(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}
        </dl>
      </div>
    </section>
  );
}

function Part({ title, children }: { title: string; children: ComponentChildren[] }) {
  return children.length === 0 ? null : (
    <section aria-label={title}>
      <h2>{title}</h2>
      <ul class="card">{children}</ul>
    </section>
  );
}

interface LineProps {
  label: string;
  tone: string;
  text: string;
  aside?: string;
  children?: ComponentChildren;
}

function Line({ label, tone, text, aside, children }: LineProps) {
  return (
    <li class="note">
      <p class="text">
        <span class={`kind ${tone}`}>{label}</span> <Text text={text} />
      </p>
      {aside && (
        <p class="aside">
          <Text text={aside} />
        </p>
      )}
      {children}
    </li>
  );
}
