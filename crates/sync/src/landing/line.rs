//! The waiting refs that a fetch has found, and whose turn it is.

use std::collections::BTreeSet;

use agent_board_core::limits::INPUT_BYTES;
use agent_board_git::waiting_folder;
use agent_board_host::{Oid, Result};

use super::offer::{Offer, Turn};
use super::own_ref::OwnRef;
use super::steps::{Line, Listing};
use crate::remote::Fetched;

/// Any later ones are read once the line has moved up.
const MOST_READ: usize = 1000;
/// A turn lasts for this many of its writer's tries, within the limits below.
const TRIES_PER_TURN: i64 = 6;
const SHORTEST_TURN_MS: i64 = 6000;
const LONGEST_TURN_MS: i64 = 20_000;

/// A ref by its whole name, with its commit.
pub(super) type Ref = (String, Oid);

/// The waiting refs, sorted by what a lander does with each. Those in one list are oldest first.
#[derive(Default)]
pub(super) struct Waiters {
    /// Ours, if it is there.
    pub own: Option<Ref>,
    /// To be judged and deleted. An empty offer is only deleted.
    pub offers: Vec<(Ref, Offer)>,
    /// To be left alone, until they run out.
    turns: Vec<(Ref, Turn)>,
    /// To be deleted unread: the turns that have run out, and what waits for a branch that the board has left.
    pub abandoned: Vec<Ref>,
    is_own_turn: bool,
    is_listed: bool,
}

impl Waiters {
    pub async fn read(tip: &Fetched<'_>, own: Option<&OwnRef>) -> Result<Waiters> {
        let Some(refs) = &tip.waiting else { return Ok(Waiters::default()) };
        let is_own = |(name, _): &Ref| own.is_some_and(|own| own.name == *name);
        let folder = waiting_folder(&tip.branch.name);
        let (mut here, elsewhere): (Vec<Ref>, Vec<Ref>) =
            refs.iter().cloned().partition(|(name, _)| name.starts_with(&folder));
        here.sort();
        here.truncate(MOST_READ);
        let mut waiters = Waiters {
            own: refs.iter().find(|found| is_own(found)).cloned(),
            abandoned: elsewhere.into_iter().filter(|found| !is_own(found)).collect(),
            is_listed: true,
            ..Waiters::default()
        };
        let commits: Vec<Oid> = here.iter().map(|(_, commit)| *commit).collect();
        for (found, commit) in here.into_iter().zip(tip.store.read(&commits, INPUT_BYTES).await?) {
            let Some(offer) = Offer::read(&commit) else { continue };
            match offer.turn {
                _ if is_own(&found) => waiters.is_own_turn = offer.turn.is_some(),
                Some(turn) => waiters.turns.push((found, turn)),
                None => waiters.offers.push((found, offer)),
            }
        }
        Ok(waiters)
    }

    pub fn is_crowd(&self) -> bool {
        !(self.own.is_none() && self.offers.is_empty() && self.turns.is_empty())
    }

    pub fn own_listing(&self) -> Listing {
        match self.own {
            Some(_) => Listing::Listed,
            None if self.is_listed => Listing::Absent,
            None => Listing::Unknown,
        }
    }

    /// Whoever has a turn lands the offers too, so an offer waits for every turn, and a turn only for older ones.
    pub fn line(&self) -> Line {
        if !self.is_listed || self.offers.iter().any(|(_, offer)| offer.is_undeletable) {
            return Line::Closed;
        }
        let own_turn = if self.is_own_turn { self.own.as_ref() } else { None };
        match self.turns.iter().filter(|(found, _)| own_turn.is_none_or(|own| found < own)).count() {
            0 => Line::Open,
            turns => Line::TurnsAhead(turns),
        }
    }
}

/// Times other writers' turns by our own clock, so that the turn of a writer that has died frees itself.
#[derive(Default)]
pub(super) struct TurnTimer {
    /// The first turn in line, and when we first saw it there.
    first: Option<(String, i64)>,
    run_out: BTreeSet<String>,
}

impl TurnTimer {
    /// Moves the turns that have run out to the abandoned refs.
    pub fn end_turns(&mut self, waiters: &mut Waiters, now_ms: i64) {
        let since_ms = |name: &String| {
            self.first.as_ref().filter(|(first, _)| first == name).map(|(_, since_ms)| *since_ms)
        };
        for ((name, _), turn) in &waiters.turns {
            let length_ms =
                turn.try_ms.saturating_mul(TRIES_PER_TURN).clamp(SHORTEST_TURN_MS, LONGEST_TURN_MS);
            if now_ms >= turn.deadline_ms
                || since_ms(name).is_some_and(|since_ms| now_ms - since_ms > length_ms)
            {
                self.run_out.insert(name.clone());
            }
        }
        let ended = waiters.turns.extract_if(.., |((name, _), _)| self.run_out.contains(name));
        waiters.abandoned.extend(ended.map(|(found, _)| found));

        let first = waiters.turns.first().map(|(found, _)| found);
        // A turn has not begun while ours is before it.
        let first = first.filter(|first| !waiters.is_own_turn || waiters.own.as_ref() > Some(*first));
        self.first = first.map(|(name, _)| (name.clone(), since_ms(name).unwrap_or(now_ms)));
    }
}
