//! What became of a new note, and what it changes for its writer.

use agent_board_core::{Entry, Kind};
use agent_board_host::{Error, Result};
use agent_board_index::{Reader, Source};

pub enum Status {
    Written,
    Landed,
    /// With the reason.
    Queued(Error),
}

pub struct Posted {
    pub entry: Entry,
    pub status: Status,
    pub effects: Effects,
}

/// What the writer of a note should hear once it is posted.
#[derive(Default)]
pub struct Effects {
    pub closed_blockers: Vec<String>,
    /// What was doubtful about it as it landed.
    pub warnings: Vec<String>,
    /// Those of them that only this checkout has, which a landing knows nothing of.
    pub(super) closed_in_checkout: Vec<String>,
}

impl Effects {
    /// `reader` need not hold the entry yet.
    pub(crate) fn of(reader: &Reader, entry: &Entry) -> Result<Effects> {
        let mut effects = Effects::default();
        if closes_blockers(entry.kind, &entry.resolves) {
            for id in reader.closed_by(entry)? {
                let is_in_checkout =
                    reader.get(&id)?.is_some_and(|blocker| blocker.source == Source::Checkout);
                effects.closed_in_checkout.extend(is_in_checkout.then(|| id.clone()));
                effects.closed_blockers.push(id);
            }
        }
        Ok(effects)
    }
}

pub(super) fn closes_blockers(kind: Kind, resolves: &[String]) -> bool {
    kind == Kind::Done || !resolves.is_empty()
}
