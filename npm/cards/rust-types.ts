// Generated from the Rust types by `cargo run -p agent-board-schemas`. Do not edit it.

/** An action that has been taken. */
export interface Acted {
  /** Its entry's id. */
  id: string;
  /** The card's id. */
  card: string;
  /** What it did. */
  action: Verb;
  /** The card's version after it. */
  version: number;
  /** Where it left the card. */
  list: List;
}

/** What an action does. It is the last word of the action's entry. */
export type Verb = "add" | "amend" | "claim" | "dispatch" | "report-progress" | "report-qa" | "report-question" | "report-blocked" | "answer" | "review-approve" | "review-changes" | "review-escalate" | "ask" | "decide" | "release" | "propose" | "merge" | "done" | "drop" | "reopen" | "park" | "unpark" | "plan" | "put" | "note" | "idle" | "archive" | "sweep";

/** Where a card stands. */
export type List = "Backlog" | "In Progress" | "QA" | "Question" | "Blockers" | "Human Review" | "Done";

/** What a contract says. Its text is safe to show. */
export interface Contract {
  card: string;
  title: string;
  owner: string;
  owner_type: OwnerType | null;
  risk: Risk | null;
  tier: Tier | null;
  parent: string | null;
  depends_on: string[];
  owns: Glob[];
  /** The paths that it may change, and other cards too. */
  shares: Glob[];
  /** 0 is the most urgent. A card with none comes after those that have one. */
  priority: number | null;
  /** Whether it must be approved. If not, its implementer finishes it. */
  review: boolean;
  /** Whether it may go without a goal and criteria of its own. */
  task: boolean;
  /** Where it came from: a link into an imported backlog, or the work item on which it was found. */
  source: string | null;
  budget: Amounts;
  roles: Record<string, string[]>;
  goal: string;
  acceptance: string[];
  /** All of the Markdown that is neither the goal nor a criterion. */
  details: string;
}

/** What kind of actor owns a card. */
export type OwnerType = "agent" | "runner" | "human";

/** How much can go wrong, from least to most. */
export type Risk = "R0" | "R1" | "R2" | "R3";

/** How capable a model the work needs. */
export type Tier = "budget" | "standard" | "premium";

export type Glob = string;

/** A budget's caps, or what has been spent against them. It is written `usd=5, tool_calls=300`. */
export interface Amounts {
  /** US dollars. */
  usd: Amount | null;
  /** Calls to tools. */
  tool_calls: Amount | null;
  /** Hours on the wall clock. */
  hours: Amount | null;
}

export type Amount = number;

/** All that is known of a card. */
export interface Detail {
  card: string;
  version: number;
  role: string | null;
  list: List;
  dropped: boolean;
  /** Why it is parked, if it is. */
  parked: string | null;
  title: string;
  owner: string;
  implementer: string | null;
  branch: string | null;
  due: Timestamp | null;
  goal: string;
  acceptance: string[];
  details: string;
  source: string | null;
  owns: Glob[];
  shares: Glob[];
  /** Whether it must be approved. If not, its implementer finishes it. */
  review: boolean;
  plan: PlanStep[];
  /** Only those that the role may read. */
  artifacts: Artifact[];
  /** That of the latest QA report, for the criteria that have not changed since. */
  evidence: Evidence[];
  decision: Decision | null;
  reasons: Reason[];
  attempt: number;
  budget: Amounts;
  spend: Amounts;
  open_questions: Question[];
  answers: Answer[];
  /** The latest note for this role. */
  human_note: string | null;
  /** Who holds it now: its implementer, or an agent that posted a plain `start`. It is null at an earlier version. */
  holder: string | null;
  /** What must come before it can go on. It is null at an earlier version. */
  waits_for: string | null;
  owner_type: OwnerType | null;
  risk: Risk | null;
  tier: Tier | null;
  priority: number | null;
  parent: string | null;
  depends_on: string[];
  roles: Record<string, string[]>;
  /** The hash of the contract in force. */
  contract: string;
  runner: string | null;
  pr: number | null;
  commit: string | null;
  /** The project's check, where `merge` has run it on the work that it merged. */
  check?: string | null;
  fix_cycles: number;
  human_notes: Record<string, HumanNote>;
  stalls: Stall[];
  trail: TrailLine[];
}

export type Timestamp = string;

/** One step of a card's plan: `draft:writer:todo Write the reply`. */
export interface PlanStep {
  /** Its name within the plan. */
  id: string;
  /** The role or the agent that takes it. */
  actor: string;
  /** How far it has come. */
  status: Status;
  /** What it is about. It may be empty. */
  text: string;
}

/** How far a step of a plan has come. */
export type Status = "todo" | "doing" | "done" | "skipped";

/** A name that a card has given to a blob, for good. */
export interface Artifact {
  /** Its name on the card, in lower case. */
  name: string;
  /** The hash of its bytes. */
  sha256: string;
  /** How many bytes it has, where that is known. */
  bytes: number | null;
  /** Where it is, when it is not in the repository. */
  url: string | null;
  /** The roles whose views hold it. Empty means all. */
  readers: string[];
  /** Who put it. */
  by: string;
  /** The card's version once it was put. */
  version: number;
}

/** What a QA report says of one criterion: `2 pass CI run 881`. */
export interface Evidence {
  /** The criterion's number, from 1. */
  criterion: number;
  /** Whether it is met. */
  pass: boolean;
  /** What shows that. It may cite `artifact:NAME`. */
  evidence: string;
}

/** What the latest review came to. */
export type Decision = "accept" | "reject" | "block";

/** One reason of a review: `verify-fail: the refund route returns 500`. */
export interface Reason {
  /** What kind of reason it is. On a card with no criteria, it may be a plain sentence. */
  tag: Tag | null;
  /** What is wrong. */
  text: string;
}

/** Why a review sends work back. */
export type Tag = "verify-fail" | "missing-evidence" | "constraint-breach" | "unsafe" | "scope-creep";

/** What a card waits for. */
export interface Question {
  version: number;
  by: string;
  text: string;
  /** The list that it put the card in. */
  list: List;
  /** The one human who may decide, if one was named. */
  human: string | null;
  options: string[];
  recommendation: string | null;
  blast_radius: string | null;
}

/** An answer or a human's decision. */
export interface Answer {
  version: number;
  by: string;
  question: string;
  text: string;
}

/** What a human has to say to one role. */
export interface HumanNote {
  version: number;
  by: string;
  text: string;
}

/** A stall that a sweep has reported. */
export interface Stall {
  version: number;
  rule: Rule;
  evidence: string;
}

/** A way in which a card stalls. `over-cap` comes first, since it moves the card. */
export type Rule = "over-cap" | "runner-died" | "no-report" | "no-review" | "misplaced-mention" | "reminder";

/** An action, as `card show` lists it. */
export interface TrailLine {
  version: number;
  id: string;
  ts: Timestamp;
  agent: string;
  action: Verb;
  list: List;
  text: string;
  /** Its typed lines, each as `key: value`. */
  lines: string[];
}

/** A card that waits for someone. */
export interface InboxItem {
  /** The card's id. */
  card: string;
  /** Its title. */
  title: string;
  /** Where it stands. */
  list: List;
  /** Its version. */
  version: number;
  /** The command, after `card`, that is wanted. */
  next: string;
  /** Why it is wanted. */
  why: string;
}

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

/** What a deliverable took. */
export interface Retro {
  card: string;
  title: string;
  goal: string;
  review_rounds: number;
  rework: number;
  stalls: number;
  spend: Amounts;
  /** Unit by unit, the card's own cap, or else the sum of the caps below it. */
  budget: Amounts;
  cards: CardRetro[];
}

/** What one card took. */
export interface CardRetro {
  card: string;
  title: string;
  list: List;
  dropped: boolean;
  commit: string | null;
  implementers: string[];
  /** From its first claim or dispatch to its end, or to its latest action. */
  seconds: number | null;
  review_rounds: number;
  rework: number;
  spend: Amounts;
  /** As the contract estimated it, whatever was granted later. */
  budget: Amounts;
  reasons: Reason[];
  stalls: Stall[];
  answers: Answer[];
  /** The criteria as they stood at the latest QA report. */
  acceptance: string[];
  evidence: Evidence[];
}

/** One card in a listing. */
export interface Row {
  card: string;
  title: string;
  list: List;
  version: number;
  /** The stamp of its latest action. */
  updated: Timestamp;
  parent: string | null;
  /** The root card above it, or itself. */
  deliverable: string;
  owner: string;
  implementer: string | null;
  /** The human whom it waits for, if one was named. */
  human: string | null;
  risk: Risk | null;
  tier: Tier | null;
  priority: number | null;
  /** Whether it can be claimed now. */
  ready: boolean;
  /** What must come before it can go on, such as `T-2, T-3` or `a review`. */
  waits_for: string | null;
  parked: boolean;
  approved: boolean;
  dropped: boolean;
  archived: boolean;
  budget: Amounts;
  /** With the cards below it, and with the hours by the clock where it has a cap on those. */
  spend: Amounts;
}

/** One role's view of a card. It depends on nothing but the card's own actions up to its version, so it is the same in every clone and on every day. It has no trail: that is for people. */
export interface View {
  card: string;
  version: number;
  role: string | null;
  list: List;
  dropped: boolean;
  /** Why it is parked, if it is. */
  parked: string | null;
  title: string;
  owner: string;
  implementer: string | null;
  branch: string | null;
  due: Timestamp | null;
  goal: string;
  acceptance: string[];
  details: string;
  source: string | null;
  owns: Glob[];
  shares: Glob[];
  /** Whether it must be approved. If not, its implementer finishes it. */
  review: boolean;
  plan: PlanStep[];
  /** Only those that the role may read. */
  artifacts: Artifact[];
  /** That of the latest QA report, for the criteria that have not changed since. */
  evidence: Evidence[];
  decision: Decision | null;
  reasons: Reason[];
  attempt: number;
  budget: Amounts;
  spend: Amounts;
  open_questions: Question[];
  answers: Answer[];
  /** The latest note for this role. */
  human_note: string | null;
}
