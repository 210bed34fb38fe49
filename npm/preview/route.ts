// Where the reader is, kept in the URL's fragment so that it also works in a file opened from disk.

import { useLayoutEffect, useState } from "preact/hooks";
import { takeSecret } from "./secret.ts";
import { type Visit, enter, leave, restore } from "./visit.ts";

export interface Route {
  view: string;
  params: URLSearchParams;
  visit: Visit;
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

function parse(hash: string, visit: Visit): Route {
  const [, view = "", query = ""] = /^#\/([^?]*)\??(.*)/s.exec(hash) ?? [];
  return { view, params: new URLSearchParams(query), visit };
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
  if (hash) history.replaceState(history.state, "", hash);
}

function arrive(): Route {
  takeSecret();
  return parse(location.hash, enter());
}

export function useRoute(): [Route, Go] {
  const [route, setRoute] = useState(arrive);
  const [followed, setFollowed] = useState<Route>();
  useLayoutEffect(() => followed && restore(followed.visit), [followed]);
  useLayoutEffect(() => {
    const follow = () => {
      takeUnwritten();
      leave();
      const next = arrive();
      setRoute(next);
      setFollowed(next);
    };
    const listening = new AbortController();
    history.scrollRestoration = "manual";
    addEventListener("popstate", follow, { signal: listening.signal });
    // So that Back, after a link, returns to all that was typed.
    addEventListener("click", writeAddress, { signal: listening.signal });
    return () => listening.abort();
  }, []);

  const go: Go = (view, params) => {
    const hash = href(view, params);
    takeUnwritten();
    if (view === route.view) {
      unwritten = { hash, timer: setTimeout(writeAddress, PAUSE_MS) };
      return setRoute(parse(hash, route.visit));
    }
    leave();
    history.pushState(null, "", hash);
    setRoute(arrive());
    return scrollTo(0, 0);
  };
  return [route, go];
}
