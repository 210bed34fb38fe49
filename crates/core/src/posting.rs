//! Stamps and retries: what becomes of a note, given what is on the board.

use crate::limits::FUTURE_TOLERANCE;
use crate::{Entry, Timestamp};

/// The entries that bear on a new note.
#[derive(Debug, Default)]
pub struct Known {
    /// The same agent's latest entry up to the [`horizon`].
    pub latest_own: Option<Entry>,
    /// The entries that the note names in `resolves`, and any others that it must follow.
    pub earlier: Vec<Entry>,
    /// The entry of which the note is a retry. Nothing new is then written.
    pub repeated: Option<Entry>,
}

impl Known {
    /// The first id in a note's `resolves` that is not on the board.
    pub fn dangling<'a>(&self, note: &'a Entry) -> Option<&'a String> {
        note.resolves.iter().find(|id| self.earlier.iter().all(|entry| entry.id != **id))
    }

    /// A note that is stamped with the clock, stamped after all that it must follow.
    pub fn stamp(&self, note: &Entry) -> Entry {
        let now = note.ts;
        let stamps = self.latest_own.iter().chain(&self.earlier).map(|entry| entry.ts);
        let latest = stamps.filter(|ts| *ts <= horizon(now)).max();
        note.restamped(latest.map_or(now, |latest| now.max(latest.plus(1))))
    }
}

/// The latest stamp that is taken seriously at `now`.
pub fn horizon(now: Timestamp) -> Timestamp {
    now.plus(FUTURE_TOLERANCE)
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
