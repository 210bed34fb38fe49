import { useKept } from "./visit.ts";

/** Draws a long list a part at a time, and starts over when `subject` changes. `name` tells a view's lists apart. */
export function usePaging(name: string, step: number, subject = "") {
  const [raised, setRaised] = useKept(`paging ${name}`, () => ({ subject, limit: step }));
  const limit = raised.subject === subject ? raised.limit : step;
  const more = (total: number, label = "Show more") =>
    total > limit && (
      <button type="button" class="more" onClick={() => setRaised({ subject, limit: limit + 4 * step })}>
        {label} ({(total - limit).toLocaleString("en")} left)
      </button>
    );
  return { limit, more };
}
