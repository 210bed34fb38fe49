//! What a new entry's stamp must follow.

use super::log::on_items;
use super::{Header, Log};
use crate::posting::{self, Known};
use crate::state::Logged;
use crate::{Entry, Kind, Query};

/// The entries of a log that bear on a new note, for [`posting::plan`]. The caller adds the queue.
pub fn known<L: Log>(log: &L, note: &Entry) -> Result<Known, L::Error> {
    let latest = |kinds: &[Kind]| match note.packages.is_empty() {
        true => Ok(None),
        false => {
            log.latest(&Query { until: Some(posting::horizon(note.ts)), ..on_items(&note.packages, kinds) })
        }
    };
    let mut known = Known { latest_own: log.latest_of(&note.agent, note.ts)?, ..Known::default() };
    for id in &note.resolves {
        known.resolved.extend(log.entry(id)?);
    }
    // A `done` ends the starts and handoffs before it, and a `start` takes up a handoff.
    let ended = match note.kind {
        Kind::Done => latest(&[Kind::Start, Kind::Handoff])?,
        Kind::Start => latest(&[Kind::Handoff])?,
        _ => None,
    };
    known.resolved.extend(ended.filter(|ended| ended.id > note.id));
    if posting::needs_done(note) {
        known.latest_done = latest(&[Kind::Done])?;
    }
    if posting::needs_blockers(note) {
        let matters = |blocker: &&Header| {
            blocker.packages().any(|package| note.has_package(package))
                || (note.kind == Kind::Blocker && blocker.agent == note.agent_slug())
        };
        known.open_blockers = log.whole(log.blockers(note.ts)?.iter().filter(matters))?;
    }
    Ok(known)
}
