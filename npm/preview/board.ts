// The board in the page: its files, and the wasm core's answers about them.

import type { Detail, Verb, View } from "../cards/types.ts";
import { Filters, Page } from "../generated/preview/index.js";
import type { Entry, Kind, Listing } from "../library/types.ts";
import type { Choice, Day, Line, Tile } from "./day.ts";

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
  /** Who acts on the page. */
  agent: string | null;
  /** `null` where it has not changed. */
  day: Day | null;
  conflicts: { pairs: { between: [string, string]; paths: string[] }[]; warnings: string[] };
}

export interface Lane {
  /** Its slug. */
  agent: string;
  marks: { at: number; id: string; kind: Kind; notes: number }[];
}

/** A `post`, or an action on a card. An option with no value is a flag. */
export interface Order {
  action: Verb | null;
  card: string;
  options: [name: string, value: string | null][];
  text: string;
}

export interface Composed {
  order: Order | null;
  closes: Entry[];
  faults: { field: string; message: string }[];
  rewrapped: string | null;
}

export interface JobState {
  detail: Detail;
  view: View | null;
  roles: string[];
  next: string | null;
}

export class Board {
  snapshot!: Snapshot;
  day!: Day;
  names!: { kinds: Kind[]; agents: string[]; packages: string[] };
  #page!: Page;
  #standings = new Map<string, Standing>();
  /** By card, now and when the page was opened. */
  #tiles = new Map<string, Tile>();
  #firstTiles: Map<string, Tile>;

  constructor(snapshot: Snapshot) {
    this.apply(snapshot);
    this.#firstTiles = this.#tiles;
  }

  /** Who acts on this page, if anyone does. */
  get actor(): string | null {
    return this.snapshot.agent;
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
      this.#page = new Page(snapshot.allow, snapshot.humans);
      this.#standings.clear();
    }
    if (snapshot.day) {
      this.day = snapshot.day;
      this.#page.setStanding(this.day.standing);
      const tiles = this.day.kanbans.flatMap(({ columns }) => columns.flatMap((column) => column.tiles));
      this.#tiles = new Map(tiles.map((tile) => [tile.card, tile]));
    }
    this.#page.setNow(this.now / 1000);
    if (snapshot.complete || files.length > 0) {
      for (const [path, file] of files) {
        this.#page.setFile(path, file?.text, !file?.isUnlisted, file?.movesCards ?? false);
        this.#standings.set(path, { unlanded: file?.unlanded, signature: file?.signature });
      }
      this.#page.commit();
      this.names = this.#page.names();
    }
  }

  overview(): { active: [slug: string, latest: Entry][]; blockers: Entry[]; recent: Listing } {
    return this.#page.overview();
  }

  /** A filter that makes no sense gives the reason in place of a listing. */
  search(given: (readonly [name: string, value: string])[], limit: number): Listing | { fault: string } {
    const filters = new Filters(this.now / 1000);
    try {
      for (const [name, value] of given) if (name !== "open") filters.add(name, value);
      return this.#page.search(filters, given.some(([name]) => name === "open"), limit);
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
    return this.#page.timeline(this.day.agents.flatMap(({ holders }) => holders), hours);
  }

  /** The line of `status` that an agent is known by. */
  lineOf(slug: string): Line | undefined {
    return this.day.agents.find(({ agent }) => agent === slug);
  }

  tile(id: string): Tile | undefined {
    return this.#tiles.get(id);
  }

  /** Whether a card has come, or has changed its place, since the page was opened. */
  hasChanged({ card, list, priority, parked }: Tile): boolean {
    const first = this.#firstTiles.get(card);
    return first?.list !== list || first.priority !== priority || first.parked !== parked;
  }

  below(id: string): Tile[] {
    return this.#page.below(id).flatMap((card) => this.tile(card) ?? []);
  }

  /** What the person at the page can do with a card in the Backlog. */
  backlogChoices(id: string): Choice[] {
    return this.actor === null ? [] : this.#page.backlogChoices(id, this.actor);
  }

  /** The card that this entry is an action on, if it is one. */
  cardOf(entry: Entry): string | undefined {
    return this.#page.isAction(entry.id) ? entry.packages[0] : undefined;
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

  /** Orders as one line for a shell, or what is wrong with them. */
  command(orders: Order[], agent: string): { line: string } | { fault: string } {
    return this.#page.command(orders, this.snapshot.program, agent);
  }
}
