import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Command, Suggestions } from "../controls.tsx";
import type { ViewProps } from "./view.ts";

const BLANK = { agent: "", kind: "progress", packages: "", pr: "", links: "", resolves: "", text: "", push: true };
type Form = typeof BLANK;
type Field = Exclude<keyof Form, "push">;

/** The draft outlives a look at another view. It stays out of the URL, as it may hold a secret. */
let kept = BLANK;

function startingForm(params: URLSearchParams): Form {
  return { ...kept, packages: params.get("packages") ?? kept.packages, resolves: params.get("resolves") ?? kept.resolves };
}

export function Compose({ board, params }: ViewProps) {
  const [typed, setForm] = useState(() => startingForm(params));
  const { blockers } = board.overview();
  const form = { ...typed, resolves: blockers.some(({ id }) => id === typed.resolves) ? typed.resolves : "" };
  const change = (part: Partial<Form>) => setForm((kept = { ...form, ...part }));
  const { command, faults, rewrapped } = board.compose(form);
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
      <p class="soft">This page writes nothing. It checks your note as you type, and gives you the command to run.</p>
      <div class="card form">
        {field("agent", "Agent", <input {...bind("agent")} type="text" list="agents" autocapitalize="none" />)}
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
      <h2>Command</h2>
      {command ? (
        <Command command={command} />
      ) : (
        <p class="card soft">{form.agent && form.text ? "Mend what is marked above." : "Fill in the agent and the text."}</p>
      )}
    </div>
  );
}
