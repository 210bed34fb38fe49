//! The one transition table. Commands, the fold and `validate` all go by it.

use std::str::FromStr;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::names::word;
use crate::{Invalid, Kind};

/// Where a card stands.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum List {
    Backlog,
    #[serde(rename = "In Progress")]
    #[strum(serialize = "In Progress")]
    InProgress,
    #[serde(rename = "QA")]
    #[strum(serialize = "QA")]
    Qa,
    Question,
    Blockers,
    #[serde(rename = "Human Review")]
    #[strum(serialize = "Human Review")]
    HumanReview,
    Done,
}

impl FromStr for List {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        word(text, "the lists are backlog, in-progress, qa, question, blockers, human-review and done")
    }
}

impl List {
    /// Whether a card here waits for an answer or a decision.
    pub fn is_waiting(self) -> bool {
        matches!(self, List::Question | List::Blockers | List::HumanReview)
    }
}

/// What an action does. It is the last word of the action's entry.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verb {
    Add,
    Amend,
    Claim,
    Dispatch,
    ReportProgress,
    ReportQa,
    ReportQuestion,
    ReportBlocked,
    Answer,
    ReviewApprove,
    ReviewChanges,
    ReviewEscalate,
    Ask,
    Decide,
    Release,
    Propose,
    Merge,
    Done,
    Drop,
    Reopen,
    Park,
    Unpark,
    Plan,
    Put,
    Note,
    Idle,
    Archive,
    Sweep,
}

impl FromStr for Verb {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        word(text, "there is no such card action; a newer agent-board may know it")
    }
}

/// Who may take an action. A human may do whatever the owner may.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Who {
    Anyone,
    Owner,
    Implementer,
    OwnerOrImplementer,
    OwnerOrReviewer,
    NotAnImplementer,
    Human,
    /// Any human, where none was named.
    HumanAsked,
    /// Whoever has a role on the card.
    Member,
    Sweep,
}

/// One row of the table.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Transition {
    /// Who may take the action.
    pub who: Who,
    /// The lists that the card may be in.
    pub from: &'static [List],
    /// Where it goes, unless it stays. A decision, a broken cap and a third `changes` overrule this.
    pub to: Option<List>,
    /// The kind of its entry.
    pub kind: Kind,
    /// The keys of the typed lines that it must hold, with spaces between them.
    pub needs: &'static str,
    /// Those that it may hold.
    pub takes: &'static str,
}

impl Verb {
    /// Its row of the table.
    #[rustfmt::skip]
    pub(crate) fn transition(self) -> Transition {
        use List::{Backlog, Blockers, Done, HumanReview, InProgress, Qa, Question};
        use Kind::{Blocker, Finding, Handoff, Progress, Start};
        use Who::*;
        const OPEN: &[List] = &[Backlog, InProgress, Qa, Question, Blockers, HumanReview];
        const HELD: &[List] = &[InProgress, Question, Blockers];

        let row = |who, from, to, kind, needs, takes| Transition { who, from, to, kind, needs, takes };
        match self {
            Verb::Add            => row(Owner,              &[],                   Some(Backlog),     Finding,    "contract", "import by"),
            Verb::Amend          => row(Owner,              OPEN,                  None,              Finding,    "contract", "import by"),
            Verb::Claim          => row(Anyone,             &[Backlog],            Some(InProgress),  Start,      "", "after note"),
            Verb::Dispatch       => row(Owner,              &[Backlog],            Some(InProgress),  Progress,   "implementer due budget", "runner after by"),
            Verb::ReportProgress => row(Implementer,        HELD,                  Some(InProgress),  Progress,   "spend", "note"),
            Verb::ReportQa       => row(Implementer,        &[InProgress],         Some(Qa),          Handoff,    "cycle spend next", "criterion"),
            Verb::ReportQuestion => row(Implementer,        &[InProgress],         Some(Question),    Blocker,    "", "spend"),
            Verb::ReportBlocked  => row(Implementer,        &[InProgress],         Some(Blockers),    Blocker,    "", "spend note"),
            Verb::Answer         => row(Owner,              &[Question, Blockers], Some(InProgress),  Finding,    "", "to by note"),
            Verb::ReviewApprove  => row(NotAnImplementer,   &[Qa],                 None,              Finding,    "", "commit checked"),
            Verb::ReviewChanges  => row(NotAnImplementer,   &[Qa],                 Some(InProgress),  Finding,    "", "reason"),
            Verb::ReviewEscalate => row(NotAnImplementer,   &[Qa],                 Some(HumanReview), Blocker,    "", "reason"),
            Verb::Ask            => row(Owner,              OPEN,                  Some(HumanReview), Blocker,    "option recommendation blast-radius spend", "human by"),
            Verb::Decide         => row(HumanAsked,         &[HumanReview],        None,              Finding,    "to", "budget by"),
            Verb::Release        => row(OwnerOrImplementer, HELD,                  Some(Backlog),     Handoff,    "", "implementer note by"),
            Verb::Propose        => row(Implementer,        &[InProgress, Qa],     Some(Qa),          Handoff,    "commit check", ""),
            Verb::Merge          => row(Anyone,             &[Qa],                 None,              Handoff,    "commit merged check", ""),
            Verb::Done           => row(OwnerOrReviewer,    &[Qa],                 Some(Done),        Kind::Done, "commit merged", "check note checked by"),
            Verb::Drop           => row(Owner,              OPEN,                  Some(Done),        Kind::Done, "", "import by"),
            Verb::Reopen         => row(Owner,              &[Done],               Some(Backlog),     Finding,    "", "import by"),
            Verb::Park           => row(Owner,              &[Backlog],            None,              Finding,    "", "import by"),
            Verb::Unpark         => row(Owner,              &[Backlog],            None,              Finding,    "", "import by"),
            Verb::Plan           => row(Member,             OPEN,                  None,              Progress,   "step", "by"),
            Verb::Put            => row(Member,             OPEN,                  None,              Progress,   "artifact sha256", "bytes url readers by"),
            Verb::Note           => row(Human,              OPEN,                  None,              Finding,    "role", "by"),
            Verb::Idle           => row(Owner,              OPEN,                  None,              Finding,    "", "by"),
            Verb::Archive        => row(Owner,              &[Done],               None,              Kind::Done, "", "by"),
            Verb::Sweep          => row(Sweep,              OPEN,                  None,              Finding,    "rule limit", "cause spend"),
        }
    }

    /// As it is typed after `card`.
    pub fn command(self) -> String {
        self.to_string().replace('-', " ")
    }

    /// Whether it can be typed after `card`. Only `merge` and `sweep` take the others.
    pub fn has_command(self) -> bool {
        !matches!(self, Verb::Propose | Verb::Merge | Verb::Sweep)
    }

    /// Whether it is one of the implementer's four reports.
    pub fn is_report(self) -> bool {
        matches!(self, Verb::ReportProgress | Verb::ReportQa | Verb::ReportQuestion | Verb::ReportBlocked)
    }

    /// The key of the lines that it must hold too, on a card that has criteria.
    pub(super) fn evidence_key(self) -> Option<&'static str> {
        match self {
            Verb::ReportQa => Some("criterion"),
            Verb::ReviewApprove | Verb::Done => Some("checked"),
            Verb::ReviewChanges => Some("reason"),
            _ => None,
        }
    }

    /// Whether the branch that it names is that of the work.
    pub(super) fn names_work(self) -> bool {
        self.is_report() || matches!(self, Verb::Claim | Verb::Dispatch | Verb::Propose | Verb::Done)
    }
}

impl Transition {
    pub(super) fn has_key(&self, key: &str) -> bool {
        self.needs.split_whitespace().chain(self.takes.split_whitespace()).any(|known| known == key)
    }
}
