import { useCallback, useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Board } from "./board.ts";
import { count } from "./notes.tsx";
import { type Go, type Route, href, useRoute, withValues } from "./route.ts";
import { utc } from "./time.tsx";
import { type Connection, useUpdates } from "./updates.ts";
import { VIEWS, viewNamed } from "./views/index.ts";

export function App({ board }: { board: Board }) {
  const main = useRef<HTMLElement>(null);
  const toTop = useCallback(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  const [route, go] = useRoute(toTop);
  const connection = useUpdates(board);
  const current = viewNamed(route.view);
  const { title, skipped, older, warning } = board.snapshot;
  useEffect(() => {
    document.title = `${current.title} · ${title}`;
  }, [current, title]);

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
        <Freshness connection={connection} now={board.now} />
      </header>
      <main ref={main} tabIndex={-1}>
        {skipped > 0 && (
          <p class="notice">
            {skipped === 1 ? "1 file has a problem and is" : `${skipped} files have problems and are`} left out.{" "}
            <code>agent-board validate</code> says why.
          </p>
        )}
        {warning && <p class="notice">{warning}</p>}
        <current.Component board={board} params={route.params} go={go} />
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

function Freshness({ connection, now }: { connection: Connection; now: number }) {
  const text = { live: "Live", lost: "Not connected", saved: `Saved ${utc(now)}` }[connection];
  return (
    <span class={`freshness ${connection}`} role="status">
      {text}
    </span>
  );
}
