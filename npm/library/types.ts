/** What an entry reports. */
export type Kind = "start" | "progress" | "finding" | "blocker" | "handoff" | "done";

/** One note. It is safe to show: a forbidden match reads `[redacted]`, and an unsafe character U+FFFD. */
export interface Entry {
  /** The file's name without `.md`. Entries are ordered by it. */
  id: string;
  /** When it was written, as `YYYY-MM-DDTHH:MM:SSZ`. */
  ts: string;
  agent: string;
  session: string | null;
  /** The work items that it is about. */
  packages: string[];
  kind: Kind;
  branch: string | null;
  pr: number | null;
  links: string[];
  /** The ids of the entries that it closes. */
  resolves: string[];
  /** The first line of the body, cut to 100 characters. */
  summary: string;
  body: string;
}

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
export interface Problem {
  /** From 1. */
  line: number;
  /** From 1, in code points: `[...line][column - 1]` is the first character at fault. */
  column: number;
  /** The column just past its end, on the same line. */
  endColumn: number;
  /** `rewrap` heals a `format` problem. A `content` problem needs an edit. */
  class: "content" | "format";
  code: ProblemCode;
  message: string;
  /** What to do about it. */
  fix: string;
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
  kind?: Kind | readonly Kind[] | undefined;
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
