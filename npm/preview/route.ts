// Where the reader is, kept in the URL's fragment so that it also works in a file opened from disk.

import { useEffect, useState } from "preact/hooks";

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

export function useRoute(onFollow: () => void): [Route, Go] {
  const [route, setRoute] = useState(() => parse(location.hash));
  useEffect(() => {
    const follow = () => {
      setRoute(parse(location.hash));
      onFollow();
    };
    addEventListener("hashchange", follow);
    // The address may have changed between the first drawing and now.
    setRoute(parse(location.hash));
    return () => removeEventListener("hashchange", follow);
  }, [onFollow]);

  const go: Go = (view, params) => {
    const hash = href(view, params);
    setRoute(parse(hash));
    try {
      history[view === route.view ? "replaceState" : "pushState"](null, "", hash);
    } catch {
      // Safari limits how often the address may change. The next keystroke catches it up.
    }
  };
  return [route, go];
}
