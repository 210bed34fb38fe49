import { useMemo } from "preact/hooks";
import { Suggestions } from "../controls.tsx";
import { Note, count } from "../notes.tsx";
import { usePaging } from "../paging.tsx";
import { href, withValues } from "../route.ts";
import { useKept } from "../visit.ts";
import type { ViewProps } from "./view.ts";

/** The URL's parameters are the names of `search`'s options. */
const FIELDS = [
  { name: "agent", label: "Agent", list: "agents" },
  { name: "package", label: "Work item", list: "packages" },
  { name: "branch", label: "Branch" },
  { name: "pr", label: "Pull request" },
  { name: "since", label: "Since", placeholder: "3d" },
  { name: "until", label: "Until", placeholder: "YYYY-MM-DD" },
];

export function Search({ board, params, go }: ViewProps) {
  const { limit, more } = usePaging("matches", 20, String(params));
  // On a phone, empty filters would push the matches off the screen.
  const [isOpen, setOpen] = useKept("filters", () => innerWidth > 830 || FIELDS.some(({ name }) => params.has(name)));
  // A keystroke rewrites the rows instead of building new ones, and a note that arrives leaves them alone.
  const rows = useMemo(() => new Map<string, number>(), [params]);
  const rowOf = (id: string) => rows.get(id) ?? rows.set(id, rows.size).size - 1;
  const given = [...params].map(([name, value]) => [name, value.trim()] as const);
  const found = board.search(
    given.filter(([, value]) => value !== ""),
    limit,
  );
  const set = (name: string, values: string[]) => go("search", withValues(params, name, values));
  const kinds = params.getAll("kind");
  const toggle = (kind: string) => set("kind", kinds.includes(kind) ? kinds.filter((k) => k !== kind) : [...kinds, kind]);
  return (
    <>
      <div class="heading">
        <h1>Search</h1>
        <div class="choices" role="group" aria-label="Kinds">
          {board.names.kinds.map((kind) => (
            <button key={kind} type="button" aria-pressed={kinds.includes(kind)} onClick={() => toggle(kind)}>
              {kind}
            </button>
          ))}
          <button
            type="button"
            title="Decisions, open blockers, and handoffs that nobody has taken up"
            aria-pressed={params.has("open")}
            onClick={() => set("open", params.has("open") ? [] : ["yes"])}
          >
            still open
          </button>
        </div>
      </div>
      <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>Filters</summary>
        <div class="filters">
          {FIELDS.map(({ name, label, list, placeholder }) => (
            <label key={name}>
              {label}
              <input
                type="text"
                list={list as string}
                placeholder={placeholder}
                autocapitalize="none"
                value={params.get(name) ?? ""}
                onInput={(event) => set(name, [event.currentTarget.value])}
              />
            </label>
          ))}
          <Suggestions id="agents" values={board.names.agents} />
          <Suggestions id="packages" values={board.names.packages} />
        </div>
      </details>
      <p class="tally">
        <span role="status" class={"fault" in found ? "fault" : "soft"}>
          {"fault" in found ? found.fault : found.total === 0 ? "No note matches" : count(found.total, "note")}
        </span>
        {params.size > 0 && <a href={href("search")}>Clear</a>}
      </p>
      {"entries" in found && found.total > 0 && (
        <>
          <ul class="card" aria-label="Matches">
            {found.entries.map((entry) => (
              <Note key={rowOf(entry.id)} board={board} entry={entry} isFull />
            ))}
          </ul>
          {more(found.total)}
        </>
      )}
    </>
  );
}
