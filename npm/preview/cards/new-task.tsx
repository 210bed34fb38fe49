import { act } from "../acting.ts";
import type { Board, Order } from "../board.ts";
import { useDraft, withoutSent } from "../drafts.ts";
import { Result, type Sending } from "../result.tsx";

/** `card add --title`, for the person at the page. */
export function NewTask({ board }: { board: Board }) {
  const [{ title, priority }, setDraft] = useDraft("new task", () => ({ title: "", priority: "" }));
  const [{ isSending, outcome }, setSending] = useDraft<Sending>("sending a task", () => ({}));
  const add = async (event: Event) => {
    event.preventDefault();
    const options: Order["options"] = Object.entries({ title: title.trim(), priority: priority.trim() });
    setSending(() => ({ isSending: true }));
    const added = await act({ action: "add", card: "", options: options.filter(([, value]) => value), text: "" });
    if (added.status !== "failed") setDraft((draft) => ({ title: withoutSent(draft.title, title), priority: withoutSent(draft.priority, priority) }));
    setSending(() => ({ outcome: added }));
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
