import type { List } from "../../cards/types.ts";
import type { Kind } from "../board.ts";

/** A list borrows the colour of a kind of note. */
export const TONES: Record<List, Kind> = {
  Backlog: "progress",
  "In Progress": "start",
  QA: "finding",
  Question: "blocker",
  Blockers: "blocker",
  "Human Review": "handoff",
  Done: "done",
};
