// What the program says of the work items. It reads them from the whole board, and the page only draws them.

import type { List, Row, Verb } from "../cards/types.ts";

export type State = "needs-human" | "blocked" | "in-review" | "held" | "handed-off" | "ready" | "waiting" | "parked" | "done";

export interface Day {
  /** The first lines of `status`, and how many it has in all. */
  items: Line[];
  total: number;
  /** How many of those are in each state. */
  figures: [State, number][];
  /** One of those lines for each agent that they name. The agents that hold something come first. */
  agents: Line[];
  /** The state and the holder of each work item that the page's notes name, by its id in lower case. */
  threads: Record<string, [State, string | null]>;
  /** The ids of what `search --open` can find. */
  standing: string[];
  kanbans: Kanban[];
  /** Each person's `card inbox`. */
  waiting: Waiting[];
  /** Ways in which this is not the whole board, or not the shared one. */
  caveats: string[];
}

/** The part of an item of `status --json` that the page shows, and the words of its line. */
export interface Line {
  package: string;
  state: State;
  agent: string | null;
  holders: string[];
  since: string | null;
  branch: string | null;
  title: string | null;
  is_stuck: boolean;
  remark: string | null;
  words: string | null;
}

/** The core's `Kanban`, `Column` and `Tile` describe the fields. */
export interface Kanban {
  deliverable: string | null;
  title: string | null;
  archived: boolean;
  closed: number;
  total: number;
  columns: Column[];
}

export interface Column {
  list: List;
  tiles: Tile[];
}

export interface Tile extends Row {
  state: State;
  agent: string | null;
  flag: string | null;
  fix_cycles: number;
  failed_runs: number;
  merged: string | null;
  check: string | null;
}

/** A card, and what some people can do about it. */
export interface Offer {
  card: string;
  version: number;
  people: string[];
  choices: Choice[];
}

export interface Waiting extends Offer {
  title: string;
  /** The id of the action that put the card in its list, which tells this wait from the next. */
  arrival: string;
  next: string;
  why: string;
}

/** The core's `Choice` describes the fields. */
export interface Choice {
  label: string;
  action: Verb;
  to: string | null;
  inputs: Input[];
  text: string | null;
  caution: string | null;
  sequel: Choice | null;
}

export interface Input {
  name: string;
  value: string;
  prompt: string | null;
  is_optional: boolean;
}
