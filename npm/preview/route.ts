// Where the reader is, kept in the URL's fragment so that it also works in a file opened from disk.

import { useLayoutEffect, useState } from "preact/hooks";

export interface Route {
  view: string;
  params: URLSearchParams;
}

type Params = Record<string, string> | URLSearchParams;

/** Shows a view. Staying in the same view leaves no step in the history, so typing does not fill it. */
export type Go = (view: string, params: Params) => void;

export function href(view: string, params: Params = {}): string {
  const query = new URLSearchParams([...new URLSearchParams(params)].filter(([, value]) => value !== ""));
  return query.size > 0 ? `#/${view}?${query}` : `#/${view}`;
}

/** A copy in which `name` has just these values. */
export function withValues(params: URLSearchParams, name: string, values: string[]): URLSearchParams {
  const others = [...params].filter(([key]) => key !== name);
  return new URLSearchParams([...others, ...values.map((value) => [name, value])]);
}

function parse(hash: string): Route {
  const [, view = "", query = ""] = /^#\/([^?]*)\??(.*)/s.exec(hash) ?? [];
  return { view, params: new URLSearchParams(query) };
}

/** A change of address costs the browser more than a search does, so it waits for a pause in the typing. */
const PAUSE_MS = 300;
let unwritten: { hash: string; timer: ReturnType<typeof setTimeout> } | undefined;

function takeUnwritten(): string | undefined {
  const { hash, timer } = unwritten ?? {};
  clearTimeout(timer);
  unwritten = undefined;
  return hash;
}

function writeAddress(): void {
  const hash = takeUnwritten();
  if (hash) history.replaceState(null, "", hash);
}

export function useRoute(onFollow: () => void): [Route, Go] {
  const [route, setRoute] = useState(() => parse(location.hash));
  useLayoutEffect(() => {
    const follow = () => {
      takeUnwritten();
      setRoute(parse(location.hash));
      onFollow();
    };
    const listening = new AbortController();
    addEventListener("hashchange", follow, { signal: listening.signal });
    // So that Back, after a link, returns to all that was typed.
    addEventListener("click", writeAddress, { signal: listening.signal });
    return () => listening.abort();
  }, [onFollow]);

  const go: Go = (view, params) => {
    const hash = href(view, params);
    setRoute(parse(hash));
    takeUnwritten();
    if (view === route.view) unwritten = { hash, timer: setTimeout(writeAddress, PAUSE_MS) };
    else history.pushState(null, "", hash);
  };
  return [route, go];
}
