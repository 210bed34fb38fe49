import type { ParsedBoard } from "../generated/library/index.js";
import * as check from "./arguments.js";
import { wasm } from "./module.js";
import type { ClockOptions, DigestOptions, Entry, EntryFile, Listing, ParseOptions, Query } from "./types.js";

const TEXT_FILTERS = ["words", "agent", "package", "kind", "branch"] as const;
const TIME_FILTERS = ["since", "until"] as const;
const QUERY_KEYS = [...TEXT_FILTERS, "pr", ...TIME_FILTERS, "limit", "now"] as const;
const NO_LIMIT = 2 ** 32 - 1;

function each(value: unknown): unknown[] {
  return value === undefined ? [] : [value].flat();
}

/** A board that is parsed once and asked many times. Every listing runs newest first. */
export class Board {
  /** How many entries it has. */
  readonly size: number;
  /** How many files did not parse. `validateEntry` says why. */
  readonly skipped: number;
  #parsed: ParsedBoard | undefined;

  /** The files may come in any order. Dot files are ignored. */
  constructor(files: readonly EntryFile[], options?: ParseOptions) {
    const given = check.array("files", files) as (Partial<EntryFile> | null | undefined)[];
    this.#parsed = new (wasm().ParsedBoard)(
      given.map((file, place) => check.string(`files[${place}].name`, file?.name)),
      given.map((file, place) => check.content(`files[${place}].text`, file?.text)),
      check.allowed(options),
    );
    this.size = this.#parsed.size();
    this.skipped = this.#parsed.skipped();
  }

  /** The entry with this id. */
  get(id: string): Entry | null {
    return this.#board().get(check.string("id", id));
  }

  /** The entries that match. A string stands for `{ words }`, and no query matches everything. */
  search(query?: string | Query): Listing {
    const given = check.options("query", typeof query === "string" ? { words: query } : query, QUERY_KEYS);
    const limit = given.limit === undefined ? NO_LIMIT : check.wholeNumber("limit", given.limit);
    const filters = new (wasm().Filters)(check.unixNow(given.now));
    try {
      for (const name of TEXT_FILTERS) {
        for (const value of each(given[name])) filters.add(name, check.string(name, value));
      }
      for (const number of each(given.pr)) filters.add("pr", String(check.wholeNumber("pr", number)));
      for (const name of TIME_FILTERS) {
        const time = given[name];
        if (time === undefined) continue;
        filters.add(name, typeof time === "string" ? time : check.date(name, time).toISOString());
      }
      return this.#board().search(filters, Math.min(limit, NO_LIMIT));
    } finally {
      filters.free();
    }
  }

  /** The latest entry of each agent that wrote in the last 24 hours and has not finished or handed off. */
  active(options?: ClockOptions): Entry[] {
    return this.#board().active(check.unixNow(check.options("options", options, ["now"]).now));
  }

  /** The blockers that nothing has closed, however old. */
  blockers(): Entry[] {
    return this.#board().blockers();
  }

  /** The digest, as of the newest entry. */
  renderDigest(options?: DigestOptions): string {
    const { format = "markdown" } = check.options("options", options, ["format"]);
    if (format === "markdown" || format === "html") return this.#board()[format]();
    return check.refuse("format", '"markdown" or "html"', format);
  }

  /** Gives its memory back now, without waiting for the garbage collector. */
  free(): void {
    this.#parsed?.free();
    this.#parsed = undefined;
  }

  #board(): ParsedBoard {
    if (!this.#parsed) throw new TypeError("this Board has been freed");
    return this.#parsed;
  }
}

function askOnce<Answer>(board: Board, ask: (board: Board) => Answer): Answer {
  try {
    return ask(board);
  } finally {
    board.free();
  }
}

/** The digest of these files. It depends on them alone: its clock is the newest entry's stamp. */
export function renderDigest(files: readonly EntryFile[], options?: DigestOptions & ParseOptions): string {
  check.options("options", options, ["format", "allow"]);
  const board = new Board(files, { allow: options?.allow });
  return askOnce(board, () => board.renderDigest({ format: options?.format }));
}

/** Searches these files once. For many searches, make a {@link Board}. */
export function search(files: readonly EntryFile[], query?: string | Query, options?: ParseOptions): Listing {
  return askOnce(new Board(files, options), (board) => board.search(query));
}
