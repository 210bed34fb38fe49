import type { Folded } from "../generated/cards/index.js";
import * as check from "../library/arguments.js";
import { wasm } from "./module.js";
import type * as T from "./types.js";

/** A refused action, or a question about a card that has no answer. */
export class CardError extends Error {
  override readonly name = "CardError";
  /** A fixed word, such as `not-allowed`, `stale-version` or `missing-artifact`. */
  readonly code: string;
  /** What can be done instead. */
  readonly hint: string;
  /** For a plan: what is wrong in its contracts, each with the contract's index. */
  readonly problems: [number, T.ContractProblem][];

  constructor(refusal: Pick<CardError, "code" | "message" | "hint" | "problems">) {
    super(refusal.message);
    this.code = refusal.code;
    this.hint = refusal.hint;
    this.problems = refusal.problems;
  }
}

function asJson(name: string, value: unknown = {}): string {
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  return isObject ? JSON.stringify(value) : check.refuse(name, "an object", value);
}

/** A board's cards: folded once, asked many times. */
export class Cards {
  #folded: Folded | undefined;
  readonly #now: Date | undefined;

  /**
   * The files may come in any order. Give only those that count: where there is a remote, the landed ones.
   * `now` stops the clock by which holds lapse and hours are counted.
   */
  constructor(files: readonly T.BoardFile[], options?: { now?: Date }) {
    this.#now = options?.now;
    const given = check.array("files", files) as (Partial<T.BoardFile> | null | undefined)[];
    this.#folded = new (wasm().Folded)(
      given.map((file, place) => check.string(`files[${place}].name`, file?.name)),
      given.map((file, place) => check.content(`files[${place}].text`, file?.text)),
      this.#unixNow(),
    );
  }

  /** The cards in brief, with the one that was acted on last first. */
  list(filter?: T.Filter): T.Row[] {
    return this.#read((folded) => folded.list(asJson("filter", filter), this.#unixNow()));
  }

  /** One role's view of a card, or without `as`, all that is known of it. */
  show(card: string, standpoint: T.Standpoint & { as: string }): T.View;
  show(card: string, standpoint?: Pick<T.Standpoint, "at">): T.Detail;
  show(card: string, standpoint?: T.Standpoint): T.View {
    return this.#read((folded) => folded.show(check.string("card", card), asJson("standpoint", standpoint), this.#unixNow()));
  }

  /** An artifact's bytes. One that is missing, or does not match its hash, is an error. */
  get(card: string, name: string, standpoint?: T.Standpoint): Uint8Array {
    const [id, artifact] = [check.string("card", card), check.string("name", name)];
    return this.#call((folded) => folded.get(id, artifact, asJson("standpoint", standpoint)));
  }

  /** What waits for an agent or a human, most urgent first. */
  inbox(agent: string): T.InboxItem[] {
    return this.#read((folded) => folded.inbox(check.string("agent", agent), this.#unixNow()));
  }

  /** What a card and all that are below it took. */
  retro(card: string): T.Retro {
    return this.#read((folded) => folded.retro(check.string("card", card), false, this.#unixNow()));
  }

  /** The same, as a Markdown page. */
  renderRetro(card: string): string {
    return this.#read((folded) => folded.retro(check.string("card", card), true, this.#unixNow()));
  }

  /** The entries that are written as actions and move nothing. */
  ignored(): { id: string; reason: string }[] {
    return this.#read((folded) => folded.ignored());
  }

  /**
   * Takes an action on these cards, and gives the files that record it. It is only atomic if they are
   * committed on top of the very files that were folded, and pushed without force.
   */
  act(request: T.Request): T.Acted {
    if (typeof request !== "object" || request === null) check.refuse("request", "an object", request);
    const { contracts = [], content, now, ...wish } = request;
    const contents = check.array("contracts", contracts).map((text, place) => check.content(`contracts[${place}]`, text));
    if (content !== undefined) contents.push(check.content("content", content));
    const answer = this.#call((folded) => folded.act(JSON.stringify(wish), contents, check.unixNow(now ?? this.#now)));
    const [actions, ...files] = answer as [string, ...[string, Uint8Array][]];
    return { actions: JSON.parse(actions), files: files.map(([name, text]) => ({ name, text })) };
  }

  /** Gives its memory back now, without waiting for the garbage collector. */
  free(): void {
    this.#folded?.free();
    this.#folded = undefined;
  }

  #unixNow(): number {
    return check.unixNow(this.#now);
  }

  #read<Answer>(ask: (folded: Folded) => string): Answer {
    return JSON.parse(this.#call(ask));
  }

  #call<Answer>(ask: (folded: Folded) => Answer): Answer {
    if (!this.#folded) throw new TypeError("these Cards have been freed");
    try {
      return ask(this.#folded);
    } catch (thrown) {
      throw typeof thrown === "string" ? new CardError(JSON.parse(thrown)) : thrown;
    }
  }
}

/** Reads a contract. `contract` is `null` when a value is missing or wrong. */
export function parseContract(text: string | Uint8Array): {
  contract: T.Contract | null;
  problems: T.ContractProblem[];
} {
  return JSON.parse(wasm().parse_contract(check.content("text", text)));
}
