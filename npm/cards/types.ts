// The shapes of `card … --json`, which is why their keys are in snake case.

export type List = "Backlog" | "In Progress" | "QA" | "Question" | "Blockers" | "Human Review" | "Done";
export type Risk = "R0" | "R1" | "R2" | "R3";
export type Tier = "budget" | "standard" | "premium";
export type Verb =
  | "add"
  | "amend"
  | "claim"
  | "dispatch"
  | `report-${"progress" | "qa" | "question" | "blocked"}`
  | "answer"
  | `review-${"approve" | "changes" | "escalate"}`
  | "ask"
  | "decide"
  | "release"
  | "done"
  | "drop"
  | "plan"
  | "put"
  | "note"
  | "idle"
  | "archive"
  | "sweep";

/** A file under `board/`: an entry, an archive, a blob from `artifacts/`, or `config.toml`. Others are passed over. */
export interface BoardFile {
  /** Its name, or any path that ends in it. */
  name: string;
  text: string | Uint8Array;
}

/** A budget's caps, or what has been spent against them. */
export interface Amounts {
  usd: number | null;
  tool_calls: number | null;
  hours: number | null;
}

export interface Contract {
  card: string;
  title: string;
  owner: string;
  owner_type: "agent" | "runner" | "human";
  risk: Risk | null;
  tier: Tier | null;
  parent: string | null;
  depends_on: string[];
  owns: string[];
  budget: Amounts;
  roles: Record<string, string[]>;
  goal: string;
  acceptance: string[];
  /** The Markdown that is neither the goal nor a criterion. */
  details: string;
}

/** Something wrong with a contract. Lines and columns count from 1, in code points. */
export interface ContractProblem {
  line: number;
  column: number;
  endColumn: number;
  class: "content";
  code: string;
  message: string;
  fix: string;
}

/** What every answer about a card starts with. */
export interface Place {
  card: string;
  title: string;
  list: List;
  /** How many actions count. */
  version: number;
}

export interface Row extends Place, Pick<Contract, "parent" | "owner" | "risk" | "tier" | "budget"> {
  /** The stamp of its latest action. */
  updated: string;
  /** The root card above it, or itself. */
  deliverable: string;
  implementer: string | null;
  /** The human whom it waits for, if one was named. */
  human: string | null;
  /** Whether it can be claimed now. */
  ready: boolean;
  approved: boolean;
  dropped: boolean;
  archived: boolean;
  spend: Amounts;
}

export interface InboxItem extends Place {
  /** The command, after `card`, that is wanted. */
  next: string;
  why: string;
}

/** Who said what, at which version. */
export interface Said {
  version: number;
  by: string;
  text: string;
}

export interface Question extends Said {
  list: List;
  human: string | null;
  options: string[];
  recommendation: string | null;
  blast_radius: string | null;
}

export interface Answer extends Said {
  question: string;
}

export interface Artifact {
  name: string;
  sha256: string;
  bytes: number | null;
  /** Where it is, when it is not in the repository. */
  url: string | null;
  /** The roles whose views hold it. Empty means all. */
  readers: string[];
  by: string;
  version: number;
}

export interface Evidence {
  /** From 1. */
  criterion: number;
  pass: boolean;
  evidence: string;
}

export interface Reason {
  tag: "verify-fail" | "missing-evidence" | "constraint-breach" | "unsafe" | "scope-creep";
  text: string;
}

export interface Stall {
  version: number;
  rule: "over-cap" | "runner-died" | "no-report" | "no-review" | "misplaced-mention" | "reminder";
  evidence: string;
}

/** One role's view of a card at one version. It is the same in every clone. */
export interface View extends Place, Pick<Contract, "owner" | "goal" | "acceptance" | "details" | "owns" | "budget"> {
  role: string | null;
  dropped: boolean;
  implementer: string | null;
  branch: string | null;
  due: string | null;
  plan: { id: string; actor: string; status: "todo" | "doing" | "done" | "skipped"; text: string }[];
  artifacts: Artifact[];
  evidence: Evidence[];
  decision: "accept" | "reject" | "block" | null;
  reasons: Reason[];
  attempt: number;
  spend: Amounts;
  open_questions: Question[];
  answers: Answer[];
  human_note: string | null;
}

/** All that is known of a card. */
export interface Detail extends View, Contract {
  /** The hash of the contract in force. */
  contract: string;
  runner: string | null;
  pr: number | null;
  commit: string | null;
  fix_cycles: number;
  human_notes: Record<string, Said>;
  stalls: Stall[];
  trail: {
    version: number;
    id: string;
    ts: string;
    agent: string;
    action: Verb;
    list: List;
    text: string;
    lines: string[];
  }[];
}

interface Effort {
  card: string;
  title: string;
  review_rounds: number;
  rework: number;
  spend: Amounts;
  budget: Amounts;
}

export interface CardRetro extends Effort, Pick<Detail, "list" | "dropped" | "commit" | "stalls" | "answers"> {
  implementers: string[];
  /** From its first claim or dispatch to its end. */
  seconds: number | null;
  reasons: Reason[];
  acceptance: string[];
  evidence: Evidence[];
}

export interface Retro extends Effort {
  goal: string;
  stalls: number;
  cards: CardRetro[];
}

export interface Filter {
  /** Only the cards below this one, at any depth. */
  parent?: string;
  list?: List;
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
  action: Exclude<Verb, "sweep">;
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
  actions: { id: string; card: string; action: Verb; version: number; list: List }[];
  /** What to commit, all or nothing, with paths from the repository's root. */
  files: { name: string; text: Uint8Array }[];
}
