//! Stamps and retries: what becomes of a note, given what is on the board.

use crate::limits::{FUTURE_TOLERANCE, RETRY_WINDOW};
use crate::{Entry, Kind, Timestamp, state};

/// The entries that bear on a new note.
#[derive(Debug, Default)]
pub struct Known {
    /// The same agent's latest entry up to the [`horizon`].
    pub latest_own: Option<Entry>,
    /// The notes that wait to land.
    pub queued: Vec<Entry>,
    /// The open blockers. They are only looked at when [`needs_blockers`] says so.
    pub open_blockers: Vec<Entry>,
    /// The entries that the note names in `resolves`, and any others that it ends.
    pub resolved: Vec<Entry>,
    /// The latest `done` on its work items up to the [`horizon`], where [`needs_done`] says so.
    pub latest_done: Option<Entry>,
}

impl Known {
    /// The first id in a note's `resolves` that is not on the board.
    pub fn dangling<'a>(&self, note: &'a Entry) -> Option<&'a String> {
        note.resolves.iter().find(|id| self.resolved.iter().all(|entry| entry.id != **id))
    }
}

/// What to do with a note.
#[derive(Debug, PartialEq, Eq)]
pub enum Plan {
    /// It was posted before, as this entry. Write nothing new.
    Retry(Entry),
    /// Write this entry.
    New(Entry),
}

/// The latest stamp that is taken seriously at `now`.
pub fn horizon(now: Timestamp) -> Timestamp {
    now.plus(FUTURE_TOLERANCE)
}

/// Whether [`plan`] looks at the open blockers for this note.
pub fn needs_blockers(note: &Entry) -> bool {
    state::bears_on_blockers(note)
}

/// Whether a `done` with a later stamp would undo this note: close the blocker, or end the start's hold.
pub fn needs_done(note: &Entry) -> bool {
    matches!(note.kind, Kind::Blocker | Kind::Start) && !note.packages.is_empty()
}

/// Whether `earlier` is `note` in all but its stamp. A redacted copy is known by its id, which is the
/// hash of the text that it had.
pub fn repeats(note: &Entry, earlier: &Entry) -> bool {
    let then = note.restamped(earlier.ts);
    if earlier.is_redacted() {
        then.id == earlier.id && earlier.is_copy_of(&then)
    } else {
        then.render() == earlier.render()
    }
}

/// Decides for a `note` that is stamped with the clock.
pub fn plan(note: &Entry, known: &Known) -> Plan {
    let now = note.ts;
    let is_closed = |earlier: &Entry| {
        earlier.kind == Kind::Blocker && known.open_blockers.iter().all(|open| open.id != earlier.id)
    };
    let just_posted = known.latest_own.iter().filter(|latest| latest.ts.age_at(now).0 <= RETRY_WINDOW);
    let mut candidates = known.queued.iter().chain(just_posted);
    if let Some(earlier) = candidates.find(|earlier| repeats(note, earlier) && !is_closed(earlier)) {
        return Plan::Retry(earlier.clone());
    }

    let closed = known.open_blockers.iter().filter(|blocker| state::closes(note, blocker));
    let to_follow = known.latest_own.iter().chain(&known.resolved).chain(&known.latest_done).chain(closed);
    let after = to_follow.map(|entry| entry.ts).filter(|ts| *ts <= horizon(now)).max();
    Plan::New(note.restamped(after.map_or(now, |latest| now.max(latest.plus(1)))))
}
