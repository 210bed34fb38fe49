// The types that only JavaScript has, and those that are narrower here than in Rust. rust-types.ts has the others.

import type * as Rust from "./rust-types.js";

export type { Kind } from "./rust-types.js";

/** One note. It is safe to show: a forbidden match reads `[redacted]`, and an unsafe character U+FFFD. */
export interface Entry extends Rust.Entry {}

/** The rules that one file, looked at alone, can break. */
export type ProblemCode =
  | "file-name"
  | "encoding"
  | "file-size"
  | "front-matter"
  | "field"
  | "id-mismatch"
  | "empty-body"
  | "body-lines"
  | "heading"
  | "unbreakable-line"
  | "unsafe-character"
  | "forbidden-pattern"
  | "long-line"
  | "blank-lines"
  | "final-newline";

/** Something wrong with a file. It never repeats the text that it is about, which may be a secret. */
export interface Problem extends Rust.Problem {
  /** `rewrap` heals a `format` problem. A `content` problem needs an edit. */
  class: "content" | "format";
  code: ProblemCode;
}

export interface Parsed {
  /** `null` when the id, time, agent or kind could not be read. */
  entry: Entry | null;
  problems: Problem[];
}

export interface Rewrapped {
  /** The healed file, or the text as it was given. */
  text: string;
  changed: boolean;
  /** The content problems for which the file was left alone. */
  problems: Problem[];
}

/** A file of `board/entries/`. */
export interface EntryFile {
  /** Its name, or a path that ends in it. */
  name: string;
  /** Give bytes to have the encoding checked too. */
  text: string | Uint8Array;
}

export interface ParseOptions {
  /** Lets through each forbidden match in which one of these is found, as `[leaks] allow` does. */
  allow?: readonly RegExp[] | undefined;
}

export interface DigestOptions {
  /** `markdown`, the default, is the text of `AGENT-BOARD.md`. `html` is a whole page. */
  format?: "markdown" | "html" | undefined;
}

export interface ClockOptions {
  /** The time to reckon from, in place of the clock. */
  now?: Date | undefined;
}

/** The options of `agent-board search`. All must match; a filter with several values matches any. */
export interface Query extends ClockOptions {
  /** Each word must be in the text, work items, branch or links, in any letter case. */
  words?: string | readonly string[] | undefined;
  agent?: string | readonly string[] | undefined;
  package?: string | readonly string[] | undefined;
  kind?: Rust.Kind | readonly Rust.Kind[] | undefined;
  branch?: string | readonly string[] | undefined;
  pr?: number | readonly number[] | undefined;
  /** A `Date`, `30m`, `12h`, `3d`, `2w`, a timestamp, or a UTC date such as `2026-10-05`. */
  since?: string | Date | undefined;
  /** Like `since`. A date includes its whole day. */
  until?: string | Date | undefined;
  /** The most entries to give. There is no limit without it. */
  limit?: number | undefined;
}

export interface Listing {
  /** Newest first. */
  entries: Entry[];
  /** How many match, whatever the limit. */
  total: number;
}
