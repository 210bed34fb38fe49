import { OneCard } from "./card.tsx";
import { Cards } from "./cards.tsx";
import { Compose } from "./compose.tsx";
import { OneNote } from "./note.tsx";
import { Overview } from "./overview.tsx";
import { Search } from "./search.tsx";
import { Thread } from "./thread.tsx";
import { Timeline } from "./timeline.tsx";
import type { View } from "./view.ts";

const always = () => true;
const HOME: View = { name: "", title: "Overview", hasTab: always, Component: Overview };

/** A new view is a file in this folder and a line here. */
export const VIEWS: View[] = [
  HOME,
  { name: "cards", title: "Cards", hasTab: (board) => board.day.kanbans.length > 0 || board.actor !== null, Component: Cards },
  { name: "timeline", title: "Timeline", hasTab: always, Component: Timeline },
  { name: "search", title: "Search", subject: (params) => [...params].map(([name, value]) => (name === "open" ? name : value)).join(" "), hasTab: always, Component: Search },
  { name: "compose", title: "Compose", hasTab: always, Component: Compose },
  { name: "thread", title: "Thread", subject: (params) => params.get("package"), Component: Thread },
  { name: "note", title: "Note", subject: (params, board) => board.get(params.get("id") ?? "")?.summary, Component: OneNote },
  { name: "card", title: "Card", subject: (params) => params.get("id"), Component: OneCard },
];

export function viewNamed(name: string): View {
  return VIEWS.find((view) => view.name === name) ?? HOME;
}
