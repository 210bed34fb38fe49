import { useState } from "preact/hooks";

/** Draws a long list a part at a time, and starts over when `subject` changes. */
export function usePaging(subject: string, step: number) {
  const [raised, setRaised] = useState({ subject, limit: step });
  const limit = raised.subject === subject ? raised.limit : step;
  const more = (total: number, label = "Show more") =>
    total > limit && (
      <button type="button" class="more" onClick={() => setRaised({ subject, limit: limit + 4 * step })}>
        {label} ({(total - limit).toLocaleString("en")} left)
      </button>
    );
  return { limit, more };
}
