//! One work item's state.

use serde::Serialize;

use super::Header;
use crate::cards::{Card, Verb};
use crate::holds::is_same_session;
use crate::{Invalid, Timestamp, id};

/// Where a work item stands, from the most urgent to the least.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = Invalid, parse_err_fn = unknown_state)]
pub enum State {
    /// It waits for a decision, or its blocker is one for a human.
    NeedsHuman,
    /// It has an open blocker, or its card waits for an answer.
    Blocked,
    /// Its card is in QA.
    InReview,
    /// An agent has it.
    Held,
    /// Its last holder left it unfinished.
    HandedOff,
    /// Anyone can take it.
    Ready,
    /// Its card depends on one that is not done.
    Waiting,
    /// It is finished, or its card was dropped.
    Done,
}

fn unknown_state(_: &str) -> Invalid {
    Invalid("the states are needs-human, blocked, in-review, held, handed-off, ready, waiting and done")
}

/// Who asks or acts.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Actor {
    /// The agent's slug.
    pub agent: String,
    /// Its session, if it names one.
    pub session: Option<String>,
}

impl Actor {
    /// The name may have an `@` before it.
    pub fn new(agent: &str, session: Option<&str>) -> Actor {
        let agent = id::slug(agent.strip_prefix('@').unwrap_or(agent)).into_owned();
        Actor { agent, session: session.map(str::to_owned) }
    }

    /// Whether both have one name, and can be one session.
    pub fn is(&self, other: &Actor) -> bool {
        self.agent == other.agent && is_same_session(self.session.as_deref(), other.session.as_deref())
    }
}

/// An agent that has a work item: by a `start`, as its card's implementer, or both.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holder {
    /// Whose hold it is.
    pub actor: Actor,
    /// When it began.
    pub since: Timestamp,
    /// The plain `start` that it rests on, if one does.
    pub start: Option<Header>,
    /// Whether the agent is the card's implementer.
    pub has_card: bool,
    /// The agent's latest entry, unless it has posted none since it was given the card.
    pub latest: Option<Header>,
    /// The plain `handoff` or `done` with which an implementer left, the card still in hand.
    pub left_with: Option<Header>,
}

impl Holder {
    /// The id of the plain `start` that the hold rests on. A start or a card action that resolves it ends the hold.
    pub(super) fn start_id(&self) -> Option<String> {
        self.start.as_ref().map(|start| start.id.clone())
    }
}

/// A hold that its agent did not end itself.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// Who lost it.
    pub actor: Actor,
    /// The id of the entry that ended it.
    pub entry: String,
    /// That entry's stamp.
    pub ts: Timestamp,
    /// Who took it away, unless a sweep did.
    pub by: Option<String>,
}

/// A work item, as its notes and its card have left it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item<'a> {
    /// Its id, as its card or its latest `start` spells it.
    pub package: String,
    /// Where it stands.
    pub state: State,
    /// Since when, if any note or card says.
    pub since: Option<Timestamp>,
    /// Its card, if it has one.
    pub card: Option<&'a Card>,
    /// Who has it, the earliest first. Only plain starts can give it several.
    pub holders: Vec<Holder>,
    /// Its open blockers, newest first.
    pub blockers: Vec<Header>,
    /// The id of the entry that finished it or dropped its card, unless it has been started again.
    pub finished_by: Option<String>,
    /// The id of its latest handoff, while nobody has taken the work up.
    pub handoff: Option<String>,
    /// Who handed it off, fell silent on it, or finished it.
    pub last_agent: Option<String>,
    /// The holds that were taken away from agents that have not come back.
    pub losses: Vec<Loss>,
    /// The starts whose holds ended by a day of silence. Whoever takes the item resolves them, as a late note
    /// or another clock would otherwise bring such a hold back.
    pub(super) lapsed: Vec<String>,
}

impl Item<'_> {
    /// The hold of this name, in any session.
    pub fn held_by(&self, agent: &str) -> Option<&Holder> {
        self.holders.iter().find(|holder| holder.actor.agent == agent)
    }

    /// Whether this name holds it by a start or a claim of its own, and so needs no further `start`.
    pub fn is_started_by(&self, agent: &str) -> bool {
        let has_claimed = || self.card.and_then(Card::taken).is_some_and(|taken| taken.verb == Verb::Claim);
        self.held_by(agent)
            .is_some_and(|holder| holder.left_with.is_none() && (holder.start.is_some() || has_claimed()))
    }

    /// The holders that are not this actor: other agents, and other sessions under its name.
    pub fn rivals<'i>(&'i self, actor: &'i Actor) -> impl Iterator<Item = &'i Holder> {
        self.holders.iter().filter(|holder| !holder.actor.is(actor))
    }

    /// Whether its card was closed without being delivered.
    pub fn is_dropped(&self) -> bool {
        self.card.is_some_and(Card::is_dropped)
    }
}
