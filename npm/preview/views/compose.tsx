import type { ComponentChildren } from "preact";
import { act } from "../acting.ts";
import { Command, Suggestions } from "../controls.tsx";
import { useDraft, withoutSent } from "../drafts.ts";
import { Note } from "../notes.tsx";
import { Result, type Sending } from "../result.tsx";
import { useKept } from "../visit.ts";
import type { ViewProps } from "./view.ts";

const BLANK = { agent: "", kind: "progress", packages: "", pr: "", links: "", resolves: "", text: "", push: true };
type Form = typeof BLANK;
type Field = Exclude<keyof Form, "push">;

/** Of an earlier note, only its writer's name carries over to a new one. */
let lastAgent = "";
/** Each link to this view has a draft of its own. The tab leads to the one that was typed in last, until that is posted. */
let unfinished = "";

export function Compose({ board, params }: ViewProps) {
  const [draftName] = useKept("draft", () => String(params) || unfinished);
  const link = new URLSearchParams(draftName);
  const blank = (): Form => ({ ...BLANK, agent: lastAgent, packages: link.get("packages") ?? "", resolves: link.get("resolves") ?? "" });
  const [typed, setForm] = useDraft(`note ${draftName}`, blank);
  const [{ isSending, outcome }, setSending] = useDraft<Sending>(`sending ${draftName}`, () => ({}));
  const self = board.actor;
  // Only a card's own action ends its wait.
  const blockers = board.overview().blockers.filter((blocker) => !board.cardOf(blocker));
  const form = { ...typed, agent: self ?? typed.agent, resolves: blockers.some(({ id }) => id === typed.resolves) ? typed.resolves : "" };
  const change = (part: Partial<Form>) => {
    lastAgent = part.agent ?? lastAgent;
    unfinished = draftName;
    setForm((draft) => ({ ...draft, ...part }));
  };
  const { order, closes, faults, rewrapped } = board.compose(form);
  const command = order && board.command([order], form.agent.trim());
  const post = async () => {
    if (!order) return;
    setSending(() => ({ isSending: true }));
    const posted = await act(order);
    if (posted.status !== "failed") {
      setForm((draft) => {
        const text = withoutSent(draft.text, typed.text);
        if (text !== "") return { ...draft, text, resolves: "" };
        unfinished = "";
        return blank();
      });
    }
    setSending(() => ({ outcome: posted }));
  };
  // An empty text is not yet a mistake.
  const faultsOf = (name: Field) => faults.filter((fault) => fault.field === name && form[name] !== "");

  const bind = (name: Field) => ({
    id: name,
    value: form[name],
    "aria-invalid": faultsOf(name).length > 0,
    "aria-describedby": `${name}-faults`,
    onInput: (event: { currentTarget: { value: string } }) => change({ [name]: event.currentTarget.value }),
  });
  const field = (name: Field, label: string, control: ComponentChildren) => (
    <div class={`field field-${name}`}>
      <label for={name}>{label}</label>
      {control}
      <div id={`${name}-faults`} class="fault" aria-live="polite">
        {faultsOf(name).map(({ message }) => (
          <p key={message}>{message}</p>
        ))}
      </div>
    </div>
  );

  return (
    <div class="narrow">
      <h1>Compose</h1>
      <p class="soft">
        {self ? `This page checks your note as you type, and posts it as ${self}.` : "This page writes nothing. It checks your note as you type, and gives you the command to run."}
      </p>
      <div class="card form">
        {field("agent", "Agent", <input {...bind("agent")} type="text" list="agents" readOnly={self !== null} autocapitalize="none" />)}
        {field(
          "kind",
          "Kind",
          <select {...bind("kind")}>
            {board.names.kinds.map((kind) => (
              <option key={kind}>{kind}</option>
            ))}
          </select>,
        )}
        {field("packages", "Work items", <input {...bind("packages")} type="text" list="items" placeholder="API-7, CI-3" />)}
        {field("pr", "Pull request", <input {...bind("pr")} type="text" inputMode="numeric" />)}
        {field("text", "Text", <textarea {...bind("text")} rows={6} placeholder="The first line is the summary." />)}
        {rewrapped && faultsOf("text").length > 0 && (
          <button type="button" onClick={() => change({ text: rewrapped })}>
            Rewrap the text
          </button>
        )}
        {field("links", "Links, with spaces between", <input {...bind("links")} type="text" />)}
        {field(
          "resolves",
          "Resolves",
          <select {...bind("resolves")}>
            <option value="">No blocker</option>
            {blockers.map(({ id, agent, summary }) => (
              <option key={id} value={id}>
                {agent}: {summary}
              </option>
            ))}
          </select>,
        )}
        <label class="tick">
          <input type="checkbox" checked={form.push} onChange={(event) => change({ push: event.currentTarget.checked })} />
          Land it on the remote
        </label>
        <Suggestions id="agents" values={board.names.agents} />
        <Suggestions id="items" values={board.names.packages} />
      </div>
      {closes.length > 0 && (
        <section aria-labelledby="closes">
          <h2 id="closes">This note will close</h2>
          <ul class="card">
            {closes.map((blocker) => (
              <Note key={blocker.id} board={board} entry={blocker}>
                {board.cardOf(blocker) && <p class="aside fault">Its card will still wait. Answer it on the card instead.</p>}
              </Note>
            ))}
          </ul>
        </section>
      )}
      {self ? (
        <button type="button" class="more" disabled={!order || isSending} onClick={post}>
          Post it
        </button>
      ) : (
        <>
          <h2>Command</h2>
          {command && "line" in command ? (
            <Command command={command.line} />
          ) : (
            <p class="card soft">{form.agent && form.text ? "Mend what is marked above." : "Fill in the agent and the text."}</p>
          )}
        </>
      )}
      <Result board={board} outcome={outcome} isSending={isSending} />
    </div>
  );
}
