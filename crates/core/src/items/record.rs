//! What the log says of one work item. A record has no clock in it, so it can be saved.

use borsh::{BorshDeserialize, BorshSerialize};

use super::event::origin_in;
use super::{Header, State};
use crate::limits::ACTIVE_WINDOW;
use crate::{Timestamp, id};

/// Who asks or acts.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Actor {
    /// The agent's slug.
    pub agent: String,
    /// Its session, if it names one.
    pub session: Option<String>,
    /// The clone that a claim or an exclusive start came from, where it names no session.
    pub(super) origin: Option<String>,
}

impl Actor {
    /// The name may have an `@` before it.
    pub fn new(agent: &str, session: Option<&str>) -> Actor {
        let agent = id::slug(agent.strip_prefix('@').unwrap_or(agent)).into_owned();
        Actor { agent, session: session.map(str::to_owned), origin: None }
    }

    /// The writer of an entry with these links.
    pub(super) fn of(
        agent: &str,
        session: Option<&str>,
        links: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Actor {
        let origin = links.into_iter().find_map(|link| origin_in(link.as_ref()).map(str::to_owned));
        Actor { origin, ..Actor::new(agent, session) }
    }

    /// Whether both can be one agent: they have one name, and nothing tells their sessions or clones apart.
    pub fn is(&self, other: &Actor) -> bool {
        let may_match = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
        self.agent == other.agent
            && may_match(&self.session, &other.session)
            && may_match(&self.origin, &other.origin)
    }
}

/// An entry that a record refers to.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Entry")]
pub struct NoteRef {
    pub id: String,
    pub ts: Timestamp,
    pub agent: String,
}

impl From<&Header> for NoteRef {
    fn from(note: &Header) -> NoteRef {
        NoteRef { id: note.id.clone(), ts: note.ts, agent: note.agent.clone() }
    }
}

/// What a hold rests on, from the weakest to the strongest. A stronger one wins whatever the stamps say, since it
/// was judged against the board that it landed on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub enum Ground {
    /// A plain `start`.
    Start,
    /// A start with `--exclusive`.
    ExclusiveStart,
    /// A claim, a dispatch or a return from QA.
    Card,
}

/// The agent that has a work item.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Holder {
    /// Whose hold it is.
    pub actor: Actor,
    /// What it rests on.
    pub ground: Ground,
    /// The id of the entry that gave it that ground.
    pub taken_by: String,
    /// When it began.
    pub since: Timestamp,
    /// The id of the agent's `start`, if it has posted one that is no card action.
    pub start: Option<String>,
    /// The agent's latest entry, unless it has posted none since it was given the card.
    pub latest: Option<NoteRef>,
    /// The closing note with which an implementer stopped, the card still in hand.
    pub left_with: Option<Exit>,
    /// Whether the agent took the item itself, as against being given it.
    pub(super) is_own_choice: bool,
    /// Whether the card was claimed by an exclusive start.
    pub(super) is_by_start: bool,
    /// Whether a clock that is over a day ahead began it.
    pub(super) is_ahead: bool,
    /// Its silence counts from here: its latest entry, or the end of a wait.
    pub(super) quiet_since: Timestamp,
    /// When it last posted progress on the item.
    pub(super) reported: Option<Timestamp>,
    /// The ids of its open blockers that are for a human and name no work item.
    pub(super) questions: Vec<String>,
    /// The branch that it last named on the item.
    pub(super) branch: Option<String>,
    /// The files and folders in the links of its starts.
    pub(super) paths: Vec<String>,
}

impl Holder {
    /// Whether the agent is the card's implementer.
    pub fn has_card(&self) -> bool {
        self.ground == Ground::Card
    }
}

/// The closing note of an implementer that still has the card.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Exit {
    /// The `handoff` or the `done`.
    pub note: NoteRef,
    pub(super) is_handoff: bool,
    pub(super) is_by_sweep: bool,
}

/// An open blocker.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Blocker {
    /// Its entry.
    pub note: NoteRef,
    /// A `done` on any of these work items closes it.
    pub(super) packages: Vec<String>,
    pub(super) is_for_human: bool,
    pub(super) is_ahead: bool,
}

/// A hold that has ended, or a start that took nothing.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(super) struct Former {
    pub actor: Actor,
    pub ground: Ground,
    pub taken_by: String,
    pub start: Option<String>,
    pub since: Timestamp,
    pub branch: Option<String>,
    pub end: End,
}

/// How a hold ended, and by which entry.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(super) enum End {
    /// Its agent handed the work off, or released the card.
    Left(NoteRef),
    HandedIn(NoteRef),
    Finished(NoteRef),
    /// Its agent was silent for a day.
    Lapsed,
    Swept(NoteRef),
    /// Another agent took the item, or the card's owner took it back.
    TakenAway(NoteRef),
    /// It never began, because another agent had the item.
    Refused,
}

/// Where the work stands while nobody holds it. A card's list has the say where there is one.
#[derive(Debug, Clone, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(super) enum Phase {
    #[default]
    Open,
    HandedOff(NoteRef),
    /// Its holder fell silent. The entry is the one that began that hold.
    Abandoned(NoteRef),
    /// Its work waits in a pull request.
    Proposed(NoteRef),
    Finished(NoteRef),
}

/// One work item, as its events have left it.
#[derive(Debug, Clone, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Record {
    /// Its id, as its card or its latest `start` spells it.
    pub(super) package: String,
    pub(super) has_card: bool,
    pub(super) holder: Option<Holder>,
    pub(super) phase: Phase,
    /// The oldest first.
    pub(super) blockers: Vec<Blocker>,
    /// The oldest first.
    pub(super) formers: Vec<Former>,
    /// The stamp of its latest `progress` note.
    pub(super) progressed: Option<Timestamp>,
    /// When a hold last ended. A note from before then can change who had the item.
    pub(super) last_turn: Option<Timestamp>,
}

impl Record {
    pub(super) fn new(package: &str) -> Record {
        Record { package: package.to_owned(), ..Record::default() }
    }

    /// Whether nothing can go on until a human has answered a blocker.
    pub(super) fn awaits_human(&self) -> bool {
        let has_asked = self.holder.as_ref().is_some_and(|holder| !holder.questions.is_empty());
        has_asked || self.blockers.iter().any(|blocker| blocker.is_for_human)
    }

    /// When its hold ends, unless the holder posts before. A card stays with its implementer until an action or a
    /// sweep frees it, and a holder that waits for a human has nothing to say.
    pub(super) fn lapses_at(&self) -> Option<Timestamp> {
        let holder = self.holder.as_ref()?;
        (!holder.has_card() && !self.awaits_human()).then(|| holder.quiet_since.plus(ACTIVE_WINDOW))
    }

    /// Its state and since when, blockers apart, where it has no card.
    pub(super) fn plain_state(&self) -> (State, Option<Timestamp>) {
        match (&self.holder, &self.phase) {
            (Some(holder), _) => (State::Held, Some(holder.since)),
            (None, Phase::Finished(note)) => (State::Done, Some(note.ts)),
            (None, Phase::HandedOff(note) | Phase::Abandoned(note)) => (State::HandedOff, Some(note.ts)),
            (None, Phase::Proposed(note)) => (State::InReview, Some(note.ts)),
            (None, Phase::Open) => (State::Ready, None),
        }
    }

    /// An open blocker outranks every state but a closed card's, and a wait for a human.
    pub(super) fn with_blockers(
        &self,
        (state, since): (State, Option<Timestamp>),
    ) -> (State, Option<Timestamp>) {
        let Some(oldest) = self.blockers.first() else { return (state, since) };
        if state == State::NeedsHuman || (self.has_card && state == State::Done) {
            return (state, since);
        }
        let since = if state == State::Blocked { since } else { Some(oldest.note.ts) };
        let is_for_human = self.blockers.iter().any(|blocker| blocker.is_for_human);
        (if is_for_human { State::NeedsHuman } else { State::Blocked }, since)
    }
}
