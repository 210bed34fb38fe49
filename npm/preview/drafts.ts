// What the reader has typed or sent, for as long as the page is open. It stays in memory, since a draft may hold a secret.

import { useLayoutEffect, useState } from "preact/hooks";

const drafts = new Map<string, unknown>();
/** Its events are named after the drafts that change. An answer may come for a form that was left and drawn again. */
const changes = new EventTarget();

/** `useState` that outlasts a change of views. */
export function useDraft<Value>(name: string, initial: () => Value): [Value, (change: (draft: Value) => Value) => void] {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const listener = () => redraw({});
    changes.addEventListener(name, listener);
    return () => changes.removeEventListener(name, listener);
  }, [name]);
  if (!drafts.has(name)) drafts.set(name, initial());
  const update = (change: (draft: Value) => Value) => {
    drafts.set(name, change(drafts.get(name) as Value));
    changes.dispatchEvent(new Event(name));
  };
  return [drafts.get(name) as Value, update];
}

export function forgetDraft(name: string): void {
  drafts.delete(name);
}

/** What is left of a field once its text has been sent: all that was typed meanwhile. */
export function withoutSent(text: string, sent: string): string {
  return text.startsWith(sent) ? text.slice(sent.length).trimStart() : text;
}
