//! What a new entry's stamp must follow.

use super::log::{by_agent, on_items};
use super::{Header, Log};
use crate::cards::{Action, Verb};
use crate::posting::{self, Known};
use crate::state::Logged;
use crate::{Entry, Kind, Query};

/// A closing note is followed by up to two actions for each of its cards.
const MOST_FOLLOW_UPS: usize = 16;

/// The entries of a log that bear on a new note, for [`posting::plan`]. The caller adds the queue.
pub fn known<L: Log>(log: &L, note: &Entry) -> Result<Known, L::Error> {
    let latest = |kinds: &[Kind]| match note.packages.is_empty() {
        true => Ok(None),
        false => {
            log.latest(&Query { until: Some(posting::horizon(note.ts)), ..on_items(&note.packages, kinds) })
        }
    };
    let mut known = Known { latest_own: log.latest_of(&note.agent, note.ts)?, ..Known::default() };
    if let Some(earlier) = before_follow_ups(log, note)?.filter(|earlier| posting::repeats(note, earlier)) {
        known.resolved.extend(known.latest_own.replace(earlier));
    }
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

/// For a closing note: its agent's latest entry, apart from the card actions that such a note stands for.
fn before_follow_ups<L: Log>(log: &L, note: &Entry) -> Result<Option<Entry>, L::Error> {
    if !note.kind.is_closing() {
        return Ok(None);
    }
    let is_follow_up = |entry: &Entry| {
        Action::read(entry)
            .is_ok_and(|action| matches!(action.verb, Verb::ReportQa | Verb::Done | Verb::Release))
    };
    let own = log.newest(&by_agent(&note.agent, note.ts), MOST_FOLLOW_UPS + 1)?;
    let actions = own.iter().take_while(|header| header.is_action).count();
    let mut entries = log.whole(own.iter().take(actions + 1).filter(|_| actions > 0))?;
    Ok(entries.pop().filter(|_| entries.iter().all(is_follow_up)))
}
