// Generated from the Rust types by `cargo run -p agent-board-schemas`. Do not edit it.

/** One note on the board. */
export interface Entry {
  /** The file name without `.md`. Entries are ordered by it. */
  id: string;
  /** When it was written. */
  ts: Timestamp;
  /** Who wrote it. */
  agent: string;
  /** The agent's session. */
  session: string | null;
  /** The work items that it is about. */
  packages: string[];
  /** What it reports. */
  kind: Kind;
  /** The branch that the work is on. */
  branch: string | null;
  /** The pull request that the work is in. */
  pr: number | null;
  /** URLs and repo-relative paths. */
  links: string[];
  /** The ids of the entries that it closes. */
  resolves: string[];
  /** The first line of the text, cut to 100 characters. */
  summary: string;
  /** The text. */
  body: string;
}

export type Timestamp = string;

export type Kind = "start" | "progress" | "finding" | "blocker" | "handoff" | "done";

/** Something wrong with a file. Lines and columns count from 1, in Unicode scalar values, without a BOM. No problem repeats the text that it is about, since that text may be a secret. */
export interface Problem {
  /** The line that it is on. */
  line: number;
  /** The column where it starts. */
  column: number;
  /** The column just past its end, on the same line. */
  endColumn: number;
  /** How serious it is. */
  class: Class;
  /** The rule that it breaks. */
  code: Code;
  /** What is wrong. */
  message: string;
  /** What to do about it. */
  fix: string;
}

/** How serious a problem is. */
export type Class = "content" | "format" | "warning";

export type Code = "file-name" | "stray-file" | "unreadable" | "encoding" | "file-size" | "front-matter" | "field" | "id-mismatch" | "empty-body" | "body-lines" | "heading" | "unbreakable-line" | "unsafe-character" | "forbidden-pattern" | "reserved-line" | "unknown-resolves" | "entry-altered" | "entry-deleted" | "generated-changed" | "stale-digest" | "config" | "contract" | "card-plan" | "card-action" | "card-changed" | "artifact" | "signature" | "signers" | "long-line" | "blank-lines" | "final-newline" | "future-stamp" | "unamended" | "missing-artifact" | "unknown-key";
