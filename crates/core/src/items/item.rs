//! A work item at one moment: its record, read with its card, its family and the clock.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;

use super::outline::{Key, Outline};
use super::record::{Blocker, End, Former, Ground, Holder, NoteRef, Phase, Record};
use super::{Actor, Log, WorkItems};
use crate::cards::{Amounts, Card, Detail, List, Signs, Verb};
use crate::{Invalid, Timestamp};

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
    BorshSerialize,
    BorshDeserialize,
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
    /// Its card is in QA, or its work waits in a pull request.
    InReview,
    /// An agent has it.
    Held,
    /// Its last holder left it unfinished.
    HandedOff,
    /// Anyone can take it.
    Ready,
    /// Its card waits for other cards.
    Waiting,
    /// Its card is put aside, and cannot be claimed.
    Parked,
    /// It is finished, or its card was dropped.
    Done,
}

fn unknown_state(_: &str) -> Invalid {
    Invalid(
        "the states are needs-human, blocked, in-review, held, handed-off, ready, waiting, parked and done",
    )
}

/// A work item's place in `status`. Within a state, the lower `time` comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) struct Rank {
    pub state: State,
    pub time: i64,
}

impl Rank {
    /// What has waited longest for someone comes first, as does the quietest holder. Otherwise the newest does.
    fn new((state, since): (State, Option<Timestamp>), holder: Option<&Holder>) -> Rank {
        let since = since.map_or(-i64::MAX, Timestamp::unix);
        let time = match state {
            State::NeedsHuman | State::InReview => since,
            State::Held if holder.is_some_and(|holder| holder.left_with.is_some()) => i64::MIN,
            State::Held => {
                holder.and_then(|holder| holder.latest.as_ref()).map_or(since, |note| note.ts.unix())
            }
            _ => -since,
        };
        Rank { state, time }
    }

    /// Whether `status` lists it. Work that is finished, or that has only had a `progress` note, must be recent.
    pub fn is_listed(self, since: Timestamp) -> bool {
        !matches!(self.state, State::Done | State::Ready) || self.time <= -since.unix()
    }
}

impl Record {
    pub(super) fn plain_rank(&self) -> Rank {
        let (state, since) = self.with_blockers(self.plain_state());
        Rank::new((state, since.or(self.progressed)), self.holder.as_ref())
    }
}

/// A hold that its agent did not end itself, or never got.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// The id of the entry that ended it, or stood in its way.
    pub entry: String,
    /// When that happened.
    pub ts: Timestamp,
    /// Who has taken the item, unless a sweep did.
    pub by: Option<String>,
    /// Whether the agent ever had the item.
    pub had_it: bool,
}

/// A work item: a plain hold, a task or a card. Every view and every rule reads this.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item<'a> {
    /// Its id, as its card or its latest `start` spells it.
    pub package: String,
    /// Whether any note or card names it. One that none does may be a typing mistake.
    pub is_known: bool,
    /// Where it stands.
    pub state: State,
    /// Since when, if any note or card says.
    pub since: Option<Timestamp>,
    /// Who has it.
    pub holder: Option<Holder>,
    /// Its open blockers, the newest first.
    pub blockers: Vec<Blocker>,
    /// Its card, if it has one.
    pub card: Option<&'a Card>,
    /// What its card and those below it have cost.
    pub spend: Amounts,
    /// What must come before its card can go on.
    pub waits_for: Option<String>,
    pub(super) rank: Rank,
    pub(super) awaits_human: bool,
    pub(super) phase: Phase,
    /// The holds that have ended, the oldest first.
    pub(super) formers: Vec<Former>,
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// One work item. One that nothing names is `ready`.
    pub fn one(&self, package: &str) -> Result<Item<'a>, L::Error> {
        Ok(match self.records.get(package)? {
            Some(record) => self.read(record),
            None => Item { is_known: false, ..self.read(Record::new(package)) },
        })
    }

    /// These work items, in this order.
    pub fn get(&self, packages: &[impl AsRef<str>]) -> Result<Vec<Item<'a>>, L::Error> {
        packages.iter().map(|package| self.one(package.as_ref())).collect()
    }

    /// The work items that any of these agents holds, by id.
    pub fn held_by(&self, agents: &[String]) -> Result<Vec<Item<'a>>, L::Error> {
        let keys: Vec<Key> = agents.iter().map(|agent| Key::of(agent)).collect();
        self.select(Some(self.now), |outline| {
            outline.holder_at(self.now).is_some_and(|holder| keys.contains(&holder))
        })
    }

    /// The work items that anyone holds, by id.
    pub(super) fn held(&self) -> Result<Vec<Item<'a>>, L::Error> {
        self.select(Some(self.now), |outline| outline.holder_at(self.now).is_some())
    }

    /// The work items of those cards that are wanted, by id. Each is read as it is asked for.
    pub(super) fn of_cards(
        &self,
        is_wanted: impl Fn(&Card) -> bool,
    ) -> impl Iterator<Item = Result<Item<'a>, L::Error>> {
        self.cards.iter().filter(move |card| is_wanted(card)).map(|card| self.one(card.id()))
    }

    /// The wanted ones among the work items that are [in play](Outline::is_in_play_since), by id.
    pub(super) fn select(
        &self,
        since: Option<Timestamp>,
        is_wanted: impl Fn(&Outline) -> bool,
    ) -> Result<Vec<Item<'a>>, L::Error> {
        let mut records = self.records.select(since, is_wanted)?;
        records.sort_by_cached_key(|record| record.package.to_ascii_lowercase());
        Ok(records.into_iter().map(|record| self.read(record)).collect())
    }

    pub(super) fn read(&self, mut record: Record) -> Item<'a> {
        record.lapse_by(self.now);
        let card = if record.has_card { self.cards.get(&record.package) } else { None };
        let waits_for = card.and_then(|card| self.family.waits_for(card, self.now));
        let (state, since) = record.with_blockers(match card {
            Some(card) => self.card_state(card, record.holder.as_ref(), waits_for.is_some()),
            None => record.plain_state(),
        });
        let rank = match state {
            _ if card.is_none() => record.plain_rank(),
            // These go by the order of claims alone.
            State::Ready | State::Waiting | State::Parked => Rank { state, time: i64::MIN },
            _ => Rank::new((state, since), record.holder.as_ref()),
        };
        let awaits_human = record.awaits_human();
        let Record { package, holder, mut blockers, phase, formers, .. } = record;
        blockers.reverse();
        let spend = card.map(|card| self.family.spend(card, self.now)).unwrap_or_default();
        let is_known = true;
        Item {
            package,
            is_known,
            state,
            since,
            holder,
            blockers,
            card,
            spend,
            waits_for,
            rank,
            awaits_human,
            phase,
            formers,
        }
    }

    fn card_state(&self, card: &Card, holder: Option<&Holder>, waits: bool) -> (State, Option<Timestamp>) {
        let is_owned_by_human = self.config.identity.humans.contains(&card.contract.owner);
        let state = match (card.list, holder) {
            (List::Done, _) => State::Done,
            (List::HumanReview, _) => State::NeedsHuman,
            (List::Question | List::Blockers, _) if is_owned_by_human => State::NeedsHuman,
            (List::Question | List::Blockers, _) => State::Blocked,
            (List::Qa, _) => State::InReview,
            (_, Some(holder)) => return (State::Held, Some(holder.since)),
            _ if card.parked.is_some() => State::Parked,
            _ if waits => State::Waiting,
            _ => State::Ready,
        };
        (state, Some(card.arrival.ts))
    }
}

impl<'a> Item<'a> {
    /// Its hold, if that is under this name, in any session.
    pub fn held_by(&self, agent: &str) -> Option<&Holder> {
        self.holder.as_ref().filter(|holder| holder.actor.agent == agent)
    }

    /// Its hold, if that is this actor's.
    pub fn own_hold(&self, actor: &Actor) -> Option<&Holder> {
        self.holder.as_ref().filter(|holder| holder.actor.is(actor))
    }

    /// Its hold, if that is another agent's, or another session's under the actor's name.
    pub fn rival(&self, actor: &Actor) -> Option<&Holder> {
        self.holder.as_ref().filter(|holder| !holder.actor.is(actor))
    }

    /// Whether this name holds it by a start or a claim of its own, and so needs no further `start`.
    pub fn is_started_by(&self, agent: &str) -> bool {
        self.held_by(agent).is_some_and(|holder| holder.is_own_choice && holder.left_with.is_none())
    }

    /// Its holder, if that has stopped with the card in hand. An answer then frees the card.
    pub(super) fn stopped_holder(&self) -> Option<&Holder> {
        self.holder.as_ref().filter(|holder| holder.left_with.is_some())
    }

    /// Whether its card was closed without being delivered.
    pub fn is_dropped(&self) -> bool {
        self.card.is_some_and(Card::is_dropped)
    }

    /// The id of the entry that finished it or dropped its card, unless it has been started again.
    pub fn finished_by(&self) -> Option<&str> {
        match (self.card, &self.phase) {
            (Some(card), _) => (card.list == List::Done).then_some(&*card.arrival.id),
            (None, Phase::Finished(note)) => Some(&note.id),
            (None, _) => None,
        }
    }

    /// The id of its latest handoff, while nobody has taken the work up.
    pub fn handoff(&self) -> Option<&str> {
        if let Some(holder) = &self.holder {
            return holder.left_with.as_ref().filter(|exit| exit.is_handoff).map(|exit| &*exit.note.id);
        }
        let Some(card) = self.card else {
            return if let Phase::HandedOff(note) = &self.phase { Some(&note.id) } else { None };
        };
        let arrival = &card.arrival;
        let stands = arrival.verb == Verb::Release || (arrival.verb == Verb::ReportQa && !card.is_approved());
        stands.then(|| arrival.note.as_deref().unwrap_or(&arrival.id))
    }

    /// Its card's implementer, or else who handed it off or in, fell silent on it, or finished it.
    pub fn last_agent(&self) -> Option<&str> {
        match (self.card, &self.phase) {
            (Some(card), _) => card.implementer.as_deref(),
            (
                None,
                Phase::HandedOff(note)
                | Phase::Abandoned(note)
                | Phase::Proposed(note)
                | Phase::Finished(note),
            ) => Some(&note.agent),
            (None, Phase::Open) => None,
        }
    }

    /// The branch that this agent last named while it held the item.
    pub(super) fn branch_of(&self, agent: &str) -> Option<&str> {
        let earlier = || self.formers.iter().rev().filter(|former| former.actor.agent == agent);
        let present = self.held_by(agent).and_then(|holder| holder.branch.as_deref());
        present.or_else(|| earlier().find_map(|former| former.branch.as_deref()))
    }

    /// How an actor lost it, or failed to get it, unless the actor has had it since.
    pub fn loss_of(&self, actor: &Actor) -> Option<Loss> {
        if self.own_hold(actor).is_some() {
            return None;
        }
        let place = self.formers.iter().rposition(|former| former.actor.is(actor))?;
        let former = &self.formers[place];
        let lost = |note: &NoteRef, by| Loss { entry: note.id.clone(), ts: note.ts, by, had_it: true };
        let has_ended_since = self.formers[place..].iter().any(|later| later.end != End::Refused);
        match &former.end {
            End::Swept(note) => Some(lost(note, None)),
            End::TakenAway(note) => Some(lost(note, Some(note.agent.clone()))),
            End::Refused if !has_ended_since => self.holder.as_ref().map(|holder| Loss {
                entry: holder.taken_by.clone(),
                ts: former.since,
                by: Some(holder.actor.agent.clone()),
                had_it: false,
            }),
            _ => None,
        }
    }

    /// Its last hold, if that has lapsed. Whoever takes or finishes the item resolves the start of that hold, or a
    /// note that lands late could bring it back.
    pub(super) fn lapsed(&self) -> Option<&Former> {
        let last = self.formers.iter().rfind(|former| former.end != End::Refused)?;
        (self.holder.is_none() && last.end == End::Lapsed).then_some(last)
    }

    /// The id of that start, where it was exclusive. Nothing else could stand against an exclusive start or a `done`.
    pub(super) fn lapsed_exclusive_start(&self) -> Option<String> {
        let lapsed = self.lapsed().filter(|former| former.ground == Ground::ExclusiveStart)?;
        Some(lapsed.taken_by.clone())
    }

    /// Whether its card goes back to the Backlog when its implementer stops without a word. A task has no owner who
    /// stands by, and nor has a card that an exclusive start took.
    pub(super) fn returns_when_stopped(&self) -> bool {
        let is_by_start = self.holder.as_ref().is_some_and(|holder| holder.is_by_start);
        self.card.is_some_and(|card| card.list == List::InProgress && (is_by_start || !card.needs_review()))
    }

    /// What the sweep's rules about cards need to know of its holder.
    pub fn signs(&self) -> Signs {
        let holder = self.holder.as_ref();
        let exit = holder.and_then(|holder| holder.left_with.as_ref());
        Signs {
            stopped_in: exit.map(|exit| exit.note.id.clone()),
            reported: holder.and_then(|holder| holder.reported),
        }
    }

    /// All that is known of its card.
    pub fn detail(&self) -> Option<Detail<'a>> {
        let mut detail = self.card?.detail();
        detail.view.spend = self.spend;
        detail.holder = self.holder.as_ref().map(|holder| holder.actor.agent.clone());
        detail.waits_for = self.awaited();
        Some(detail)
    }

    /// What keeps its card from going on, or from being claimed.
    pub(super) fn awaited(&self) -> Option<String> {
        if self.waits_for.is_some() || self.card?.list != List::Backlog {
            return self.waits_for.clone();
        }
        let blocked = self.blockers.first().map(|blocker| format!("the blocker {}", blocker.note.id));
        blocked.or_else(|| Some(format!("{}, who holds it", self.holder.as_ref()?.actor.agent)))
    }

    /// What can be done to its card as it stands, and by whom.
    pub fn allowed_now(&self) -> Option<String> {
        let card = self.card?;
        let claimants = match &self.holder {
            Some(holder) => Some(format!("its holder ({})", holder.actor.agent)),
            None if self.waits_for.is_some() => None,
            None => Some("anyone".to_owned()),
        };
        Some(card.allowed_now(claimants))
    }
}
