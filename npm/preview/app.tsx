import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Board } from "./board.ts";
import { Text, count } from "./notes.tsx";
import { type Go, type Route, href, useRoute, withValues } from "./route.ts";
import { utc } from "./time.tsx";
import { type Connection, useUpdates } from "./updates.ts";
import { VIEWS, viewNamed } from "./views/index.ts";

export function App({ board }: { board: Board }) {
  const [route, go] = useRoute();
  const connection = useUpdates(board);
  const current = viewNamed(route.view);
  const { title, skipped, older, warning } = board.snapshot;
  const heading = [current.subject?.(route.params, board), current.title, title].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = heading;
  }, [heading]);
  const notices = [
    connection === "lost" && `The preview does not answer. This is the board as it was at ${utc(board.now)}.`,
    connection === "refused" && `The preview has been started again. Open its new address: this is the board as it was at ${utc(board.now)}.`,
    warning,
    ...board.day.caveats,
  ].filter((notice) => typeof notice === "string");

  return (
    <>
      <header>
        <a class="brand" href={href("")}>
          {title}
        </a>
        <nav aria-label="Views">
          {VIEWS.filter((view) => view.hasTab?.(board)).map((view) => (
            <a key={view.name} href={href(view.name)} aria-current={view === current ? "page" : undefined}>
              {view.title}
            </a>
          ))}
        </nav>
        <SearchBox route={route} go={go} />
        <Freshness connection={connection} now={board.now} isStale={warning !== null} />
      </header>
      <main tabIndex={-1}>
        {skipped > 0 && (
          <p class="notice">
            {skipped === 1 ? "1 file has a problem and is" : `${skipped} files have problems and are`} left out.{" "}
            <code>agent-board validate</code> says why.
          </p>
        )}
        {notices.map((notice) => (
          <p key={notice} class="notice">
            <Text text={notice} />
          </p>
        ))}
        <current.Component key={route.visit.id} board={board} params={route.params} go={go} />
        {older > 0 && (
          <p class="soft">
            This page leaves out {count(older, "older note")}. <code>agent-board search</code> covers them, and{" "}
            <code>preview -n</code> raises the limit.
          </p>
        )}
      </main>
    </>
  );
}

function SearchBox({ route, go }: { route: Route; go: Go }) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
      if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  const params = route.view === "search" ? route.params : new URLSearchParams();
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search notes"
      aria-keyshortcuts="/"
      placeholder="Search notes  ( / )"
      value={params.get("words") ?? ""}
      onInput={(event) => go("search", withValues(params, "words", [event.currentTarget.value]))}
    />
  );
}

function Freshness({ connection, now, isStale }: { connection: Connection; now: number; isStale: boolean }) {
  const text = { live: isStale ? "May be out of date" : "Live", paused: "Paused while you choose", lost: "Not connected", refused: "Not connected", saved: `Saved ${utc(now)}` }[connection];
  return (
    <span class={`freshness ${isStale ? "lost" : connection}`} role="status">
      {text}
    </span>
  );
}
