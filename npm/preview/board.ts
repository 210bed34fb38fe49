// The board in the page: its files, and the wasm core's answers about them.

import type { Amounts, Detail, List, Row, Verb, View } from "../cards/types.ts";
import { Filters, Page } from "../generated/preview/index.js";
import type { Entry, Kind, Listing } from "../library/types.ts";

export type { Entry, Kind };

/** What the program knows of a note beyond its text. */
export interface Standing {
  /** Where it is, on a board with a remote that it has not reached. */
  unlanded?: "queued" | "local";
  /** On a board with signers. */
  signature?: { verdict: string; isSound: boolean };
}

/** An entry, or a version of a contract. */
interface SentFile extends Standing {
  text: string;
  /** Older than the notes that the page shows, and there only for its card. */
  isUnlisted?: true;
  movesCards?: true;
  isUntrusted?: true;
}

/** What the program puts in the page, and sends again with only the files that have changed. */
export interface Snapshot {
  /** The repository's name. */
  title: string;
  /** How the reader runs the program. */
  program: string;
  now: string;
  /** What to ask for changes after. A page written to a file has none. */
  version: string | null;
  /** Whether `files` is the whole board. */
  complete: boolean;
  /** By path from the repository's root. `null` is a removal. */
  files: Record<string, SentFile | null>;
  /** How many files were left out for a problem. */
  skipped: number;
  /** How many older notes were left out. */
  older: number;
  /** Why the board may be out of date. */
  warning: string | null;
  allow: string[];
  humans: string[];
  /** Who may act on the page, given the secret. */
  agent: string | null;
  /** `null` where it has not changed. */
  day: Day | null;
  conflicts: { pairs: { between: [string, string]; paths: string[] }[]; warnings: string[] };
}

/** What `status` and each person's `card inbox` say. */
export interface Day {
  items: (Summary & { quiet: boolean; words: string | null })[];
  total: number;
  waiting: Waiting[];
  caveats: string[];
}

/** The part of an item of `status --json` that the page shows. */
export interface Summary {
  package: string;
  agent: string | null;
  since: string | null;
  heard: string | null;
  stopped: boolean;
  branch: string | null;
  title: string | null;
  waits_for: string | null;
  state: "needs-human" | "blocked" | "in-review" | "held" | "handed-off" | "ready" | "waiting" | "parked" | "done";
  holders: string[];
}

export interface Status {
  latest: Entry;
  state: "quiet" | "blocked" | "working" | "gone" | "finished" | "person";
  since: string;
}

export interface Lane {
  status: Status;
  marks: { at: number; id: string; kind: Kind; notes: number }[];
}

/** A `post`, or an action on a card. An option with no value is a flag. */
export interface Order {
  action: Verb | null;
  card: string;
  options: [name: string, value: string][];
  text: string;
}

export interface Composed {
  order: Order | null;
  closes: Entry[];
  faults: { field: string; message: string }[];
  rewrapped: string | null;
}

export interface Waiting {
  card: string;
  title: string;
  version: number;
  next: string;
  why: string;
  people: string[];
  choices: Choice[];
}

/** The core's `Choice` describes the fields. */
export interface Choice {
  label: string;
  action: Verb;
  to: List;
  inputs: { name: string; value: string; prompt: string | null }[];
  text: string | null;
}

export interface Deliverable {
  root: Row;
  lists: { list: List; cards: Row[] }[];
}

export interface JobState {
  detail: Detail;
  view: View | null;
  roles: string[];
  cost: Amounts;
  next: string | null;
}

export class Board {
  snapshot!: Snapshot;
  day!: Day;
  names!: { kinds: Kind[]; agents: string[]; packages: string[] };
  #page!: Page;
  #standings = new Map<string, Standing>();

  constructor(snapshot: Snapshot) {
    this.apply(snapshot);
  }

  /** In milliseconds. It is the program's clock, so a saved page keeps the time when it was saved. */
  get now(): number {
    return Date.parse(this.snapshot.now);
  }

  get isEmpty(): boolean {
    return this.names.agents.length === 0;
  }

  get hasCards(): boolean {
    return this.#page.hasCards();
  }

  apply(snapshot: Snapshot): void {
    const files = Object.entries(snapshot.files);
    this.snapshot = { ...snapshot, files: {} };
    this.day = snapshot.day ?? this.day;
    if (snapshot.complete) {
      this.#page?.free();
      this.#page = new Page(snapshot.allow, snapshot.humans);
      this.#standings.clear();
    }
    this.#page.setNow(this.now / 1000);
    if (snapshot.complete || files.length > 0) {
      for (const [path, file] of files) {
        this.#page.setFile(path, file?.text, !file?.isUnlisted, file?.movesCards ?? false, !file?.isUntrusted);
        this.#standings.set(path, { unlanded: file?.unlanded, signature: file?.signature });
      }
      this.#page.commit();
      this.names = this.#page.names();
    }
  }

  overview(): { active: Status[]; blockers: Entry[]; recent: Listing } {
    return this.#page.overview();
  }

  /** A filter that makes no sense gives the reason in place of a listing. */
  search(given: Iterable<readonly [name: string, value: string]>, limit: number): Listing | { fault: string } {
    const filters = new Filters(this.now / 1000);
    try {
      for (const [name, value] of given) filters.add(name, value);
      return this.#page.search(filters, limit);
    } catch (error) {
      if (error instanceof TypeError) return { fault: error.message };
      throw error;
    } finally {
      filters.free();
    }
  }

  get(id: string): Entry | null {
    return this.#page.get(id);
  }

  standing(id: string): Standing {
    return this.#standings.get(`board/entries/${id}.md`) ?? {};
  }

  closer(blocker: Entry): Entry | null {
    return this.#page.closer(blocker.id);
  }

  timeline(hours: number): Lane[] {
    return this.#page.timeline(hours);
  }

  deliverables(): Deliverable[] {
    return this.#page.deliverables();
  }

  below(id: string): Row[] {
    return this.#page.below(id);
  }

  /** The card that this entry is an action on, if it is one. */
  cardOf(entry: Entry): string | undefined {
    return this.#page.isAction(entry.id) ? entry.packages[0] : undefined;
  }

  /** Where a work item stands, as `status` has it, unless nothing names it. */
  item(id: string): Summary | null {
    return this.day.items.find((item) => item.package.toLowerCase() === id.toLowerCase()) ?? this.#page.item(id);
  }

  /** The latest version, where this work item is a card. */
  cardVersion(id: string): number | undefined {
    return this.#page.cardVersion(id);
  }

  card(id: string, version: number, role: string | null): JobState | { fault: string } {
    return this.#page.card(id, version, role);
  }

  compose(form: Record<string, string | boolean>): Composed {
    return this.#page.compose(form);
  }

  command(order: Order, agent: string): { line: string } | { fault: string } {
    return this.#page.command(order, this.snapshot.program, agent);
  }
}
