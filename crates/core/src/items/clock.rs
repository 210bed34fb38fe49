//! Telling that this machine's clock is slow. A hold that is stamped by such a clock looks abandoned at once.

use std::collections::BTreeMap;

use super::event::is_by_sweep;
use super::record::End;
use super::status::span;
use super::{Header, Item, Log, WorkItems};
use crate::cards::Refusal;
use crate::limits::{DAY, HOUR, MINUTE};
use crate::state::Logged;
use crate::{Query, posting};

/// Stamps further ahead than this are a mistake of their own, unless the whole board is ahead.
const CREDIBLE: i64 = 7 * DAY;
/// A clock that is years slow would otherwise read the whole board.
const MOST_NOTES: usize = 2000;

impl<L: Log> WorkItems<'_, L> {
    /// Refuses where the clocks of two agents are ahead of this one, and gives a warning where one is.
    pub(super) fn check_clock(&self) -> Result<Option<String>, L::Error> {
        let tolerance = (self.config.sweep.silent_agent_hours.hours_in_seconds() / 2).clamp(5 * MINUTE, HOUR);
        let has_past = !self.log.newest(&Query { until: Some(self.now), ..Query::default() }, 1)?.is_empty();
        let (since, until) = (self.now.plus(tolerance), has_past.then(|| self.now.plus(CREDIBLE)));
        let ahead = self.log.newest(&Query { since: Some(since), until, ..Query::default() }, MOST_NOTES)?;
        let mut witnesses = BTreeMap::new();
        for (place, note) in ahead.iter().enumerate().filter(|(_, note)| note.ts > since) {
            let mut just_before = ahead[place..].iter().take_while(|earlier| earlier.ts >= note.ts.plus(-1));
            if !just_before.any(|earlier| follows(note, earlier)) && !is_by_sweep(note) {
                witnesses.entry(&note.agent).or_insert(self.now.age_at(note.ts));
            }
        }
        match Vec::from_iter(witnesses).as_slice() {
            [] => Ok(None),
            [(agent, age)] => Ok(Some(format!(
                "a note of {agent} is {} ahead of this clock ({}); if this clock is the wrong one, the hold will not last",
                span(*age),
                self.now
            ))),
            [(first, a), (second, b), ..] => {
                let message = format!(
                    "this machine's clock ({}) is slow: notes of {first} and {second} are {} ahead of it",
                    self.now,
                    span(*a.min(b))
                );
                let hint = "set the clock, and try again; if it is right, delete those notes, or start without --exclusive";
                Err(Refusal::new("slow-clock", message, hint).into())
            }
        }
    }

    /// No note is stamped after one from over a day ahead, so a start would sort before such a hold, and lose to it.
    pub(super) fn check_can_follow(&self, item: &Item) -> Result<(), Refusal> {
        let formers =
            item.formers.iter().filter(|former| former.end != End::Refused).map(|former| former.since);
        let latest = formers.chain(item.holder.as_ref().map(|holder| holder.since)).max();
        let Some(taken) = latest.filter(|taken| *taken > posting::horizon(self.now)) else { return Ok(()) };
        let message = format!("{} was taken at {taken}, over a day ahead of this clock", item.package);
        let hint = "nothing was posted: set the clock, or if it is right, try again a day before that time";
        Err(Refusal::new("slow-clock", message, hint))
    }
}

/// Whether a note may have its stamp from an earlier one, and not from a clock of its own.
fn follows(note: &Header, earlier: &Header) -> bool {
    earlier.ts < note.ts
        && (note.agent == earlier.agent
            || note.packages().any(|package| earlier.names(package))
            || note.resolves().any(|id| id == earlier.id))
}
