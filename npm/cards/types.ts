// The types that only JavaScript has, and those that are narrower here than in Rust. rust-types.ts has the others.
// Outputs have the shapes of `card … --json`, which is why their keys are in snake case.

import type * as Rust from "./rust-types.js";

export type { Amounts, Answer, Artifact, CardRetro, Evidence, InboxItem, List, Question, Reason } from "./rust-types.js";
export type { Retro, Risk, Row, Stall, Tier, Verb, View } from "./rust-types.js";

/** A file under `board/`: an entry, an archive, a blob from `artifacts/`, or `config.toml`. Others are passed over. */
export interface BoardFile {
  /** Its name, or any path that ends in it. */
  name: string;
  text: string | Uint8Array;
}

export interface Contract extends Rust.Contract {
  owner_type: Rust.OwnerType;
}

/** Something wrong with a contract. Lines and columns count from 1, in code points. */
export interface ContractProblem extends Omit<Rust.Problem, "code"> {
  class: "content";
  code: string;
}

/** What every answer about a card starts with. */
export type Place = Pick<Rust.Row, "card" | "title" | "list" | "version">;

/** Who said what, at which version. */
export type Said = Rust.HumanNote;

/** All that is known of a card. */
export interface Detail extends Rust.Detail {
  owner_type: Rust.OwnerType;
}

export interface Filter {
  /** Only the cards below this one, at any depth. */
  parent?: string;
  list?: Rust.List;
  ready?: boolean;
  /** The archived deliverables, instead of the others. */
  archived?: boolean;
}

export interface Standpoint {
  /** A role. */
  as?: string;
  /** An earlier version. */
  at?: number;
}

export interface Request {
  action: Exclude<Rust.Verb, "propose" | "merge" | "sweep">;
  agent: string;
  /** For all but `add` and `amend`. */
  card?: string;
  text?: string;
  /** The typed lines, by key, such as `{ spend: "usd=1.5" }`. */
  fields?: Record<string, string | string[]>;
  /** The contracts of an `add` or an `amend`. */
  contracts?: (string | Uint8Array)[];
  /** The blob of a `put`. */
  content?: string | Uint8Array;
  /** Refuses the action if the card has moved on. */
  ifVersion?: number;
  session?: string;
  branch?: string;
  pr?: number;
  now?: Date;
}

export interface Acted {
  /** One for each card. */
  actions: Rust.Acted[];
  /** What to commit, all or nothing, with paths from the repository's root. */
  files: { name: string; text: Uint8Array }[];
}
