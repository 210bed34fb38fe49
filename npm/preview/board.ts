// The board in the page: its files, and the wasm core's answers about them.

import { Filters, Page } from "../generated/preview/index.js";
import type { Entry, Kind, Listing } from "../library/types.ts";

export type { Entry, Kind };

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
  files: Record<string, string | null>;
  /** How many files did not parse, and so were left out. */
  skipped: number;
  allow: string[];
}

export interface Status {
  latest: Entry;
  state: "quiet" | "blocked" | "working" | "gone" | "finished";
}

export interface Lane {
  status: Status;
  marks: { at: number; id: string; kind: Kind; notes: number }[];
}

export interface Composed {
  command: string | null;
  faults: { field: string; message: string }[];
  rewrapped: string | null;
}

export class Board {
  snapshot!: Snapshot;
  names!: { kinds: Kind[]; agents: string[]; packages: string[] };
  #page!: Page;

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

  apply(snapshot: Snapshot): void {
    const files = Object.entries(snapshot.files);
    this.snapshot = { ...snapshot, files: {} };
    if (snapshot.complete) {
      this.#page?.free();
      this.#page = new Page(snapshot.allow);
    }
    this.#page.setNow(this.now / 1000);
    if (snapshot.complete || files.length > 0) {
      for (const [path, text] of files) this.#page.setFile(path, text);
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

  closer(blocker: Entry): Entry | null {
    return this.#page.closer(blocker.id);
  }

  timeline(hours: number): Lane[] {
    return this.#page.timeline(hours);
  }

  compose(form: Record<string, string | boolean>): Composed {
    return this.#page.compose({ ...form, program: this.snapshot.program });
  }
}
