import { useState } from "preact/hooks";
import { type Outcome, act } from "../acting.ts";
import type { Board, Order } from "../board.ts";
import { Result } from "../result.tsx";
import { useDraft, withoutSent } from "../visit.ts";

/** `card add --title`, for the person at the page. */
export function NewTask({ board }: { board: Board }) {
  const [{ title, priority }, setDraft] = useDraft("new task", () => ({ title: "", priority: "" }));
  const [outcome, setOutcome] = useState<Outcome>();
  const [isSending, setSending] = useState(false);
  const add = async (event: Event) => {
    event.preventDefault();
    const options: Order["options"] = Object.entries({ title: title.trim(), priority: priority.trim() });
    setSending(true);
    const added = await act({ action: "add", card: "", options: options.filter(([, value]) => value), text: "" });
    if (added.status !== "failed") setDraft((draft) => ({ ...draft, title: withoutSent(draft.title, title) }));
    setOutcome(added);
    setSending(false);
  };
  return (
    <>
      <form class="new-task" onSubmit={add}>
        <input
          type="text"
          aria-label="A new task"
          placeholder="A new task"
          value={title}
          onInput={({ currentTarget: { value } }) => setDraft((draft) => ({ ...draft, title: value }))}
        />
        <input
          type="text"
          inputMode="numeric"
          aria-label="Its priority"
          placeholder="Priority"
          value={priority}
          onInput={({ currentTarget: { value } }) => setDraft((draft) => ({ ...draft, priority: value }))}
        />
        <button type="submit" disabled={isSending || title.trim() === ""}>
          Add
        </button>
      </form>
      <Result board={board} outcome={outcome} isSending={isSending} />
    </>
  );
}
