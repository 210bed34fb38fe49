// What the reader has done at each step of the browser's history, so that Back returns to all of it.

import { useState } from "preact/hooks";

export interface Visit {
  id: string;
  scroll: number;
  /** A selector, and which of its matches had the focus. */
  focus?: [selector: string, place: number];
  kept: Map<string, unknown>;
}

const visits = new Map<string, Visit>();
let current: Visit;

/** Starts or resumes the visit of the history's present step. */
export function enter(): Visit {
  const id: string = history.state?.visit ?? Math.random().toString(36);
  history.replaceState({ visit: id }, "");
  current = visits.get(id) ?? { id, scroll: 0, kept: new Map() };
  visits.set(id, current);
  return current;
}

/** Call it while the page still shows the view that is being left. */
export function leave(): void {
  const focused = document.activeElement;
  const attribute = ["id", "href"].find((name) => focused?.closest("main *")?.hasAttribute(name));
  const selector = attribute && `main [${attribute}="${CSS.escape(focused?.getAttribute(attribute) ?? "")}"]`;
  current.scroll = scrollY;
  current.focus = selector && focused ? [selector, [...document.querySelectorAll(selector)].indexOf(focused)] : undefined;
}

export function restore({ scroll, focus }: Visit): void {
  const [selector, place] = focus ?? ["main", 0];
  document.querySelectorAll<HTMLElement>(selector)[place]?.focus({ preventScroll: true });
  scrollTo(0, scroll);
}

/** `useState`, for as long as this visit can be returned to. */
export function useKept<Value>(name: string, initial: () => Value): [Value, (value: Value) => void] {
  const [{ kept }, redraw] = useState({ kept: current.kept });
  if (!kept.has(name)) kept.set(name, initial());
  return [kept.get(name) as Value, (value) => redraw({ kept: kept.set(name, value) })];
}

/** A list whose items keep the order in which the reader first saw them. New ones come last. */
export function useSteady<Item>(name: string, items: Item[], keyOf: (item: Item) => string): Item[] {
  const [seen] = useKept(name, () => new Set<string>());
  const present = new Map(items.map((item) => [keyOf(item), item]));
  present.forEach((_, key) => seen.add(key));
  return [...seen].flatMap((key) => present.get(key) ?? []);
}
