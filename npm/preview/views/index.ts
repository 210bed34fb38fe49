import { Compose } from "./compose.tsx";
import { OneNote } from "./note.tsx";
import { Overview } from "./overview.tsx";
import { Search } from "./search.tsx";
import { Thread } from "./thread.tsx";
import { Timeline } from "./timeline.tsx";
import type { View } from "./view.ts";

const HOME: View = { name: "", title: "Overview", hasTab: true, Component: Overview };

/** A new view is a file in this folder and a line here. */
export const VIEWS: View[] = [
  HOME,
  { name: "timeline", title: "Timeline", hasTab: true, Component: Timeline },
  { name: "search", title: "Search", hasTab: true, Component: Search },
  { name: "compose", title: "Compose", hasTab: true, Component: Compose },
  { name: "thread", title: "Thread", hasTab: false, Component: Thread },
  { name: "note", title: "Note", hasTab: false, Component: OneNote },
];

export function viewNamed(name: string): View {
  return VIEWS.find((view) => view.name === name) ?? HOME;
}
