//! What came of a landing, and taking the notes that landed out of the queue.

use std::collections::BTreeMap;

use agent_board_core::{Entry, Leaks, layout};
use agent_board_host::Error;
use agent_board_index::Reader;

use crate::changes::Changes;
use crate::queue::Queued;
use crate::workspace::Workspace;

/// What came of a landing, whether or not it ended well.
#[derive(Default)]
pub struct Landed<'a> {
    /// The board of the last try, with the notes that landed.
    pub reader: Option<Reader<'a>>,
    /// The queued notes that the remote now holds, each with the copy that it holds.
    pub notes: Vec<(Queued, Entry)>,
    /// The queued notes that cannot land, and why. They stay in the queue.
    pub stuck: Vec<(Queued, Error)>,
    /// What the writer of each note that has landed is to be told, by the note's id.
    pub warnings: BTreeMap<String, Vec<String>>,
    /// What the action changed, once it is on the board. A failure after that concerns only the queue.
    pub(crate) action: Option<Changes>,
    pub healed: Vec<String>,
    /// Why it ended early. The exit is `Unsettled` where a push may have gone through.
    pub failure: Option<Error>,
}

impl Landed<'_> {
    pub(super) fn failed(error: Error) -> Self {
        Landed { failure: Some(error), ..Landed::default() }
    }

    /// Each note comes with the copy that the remote holds.
    pub(super) async fn dequeue(
        &mut self,
        workspace: &Workspace<'_>,
        notes: Vec<(Queued, Entry)>,
        leaks: &Leaks,
    ) {
        let queue = workspace.queue();
        for (note, entry) in notes {
            remove_untracked_copy(workspace, &note.id, &entry, leaks).await;
            let _lock = queue.lock_agent(&note.id).await;
            let now_queued = queue.read(&note.file).and_then(|current| current.entry(leaks));
            // A note that was redacted during the push has yet to land as such.
            if entry.is_redacted() || !now_queued.is_some_and(|current| current.is_redacted()) {
                // A note that cannot be removed is found on the remote next time, and does no harm.
                let _ = queue.remove(&note);
            }
            if self.notes.iter().all(|(earlier, _)| earlier.file != note.file) {
                self.notes.push((note, entry));
            }
        }
    }
}

/// An untracked copy of a note that has landed would make `git pull` refuse.
pub async fn remove_untracked_copy(workspace: &Workspace<'_>, id: &str, landed: &Entry, leaks: &Leaks) {
    let checkout = workspace.checkout();
    let path = layout::entry_path(id);
    if workspace.repo().is_some()
        && checkout.entry(id, leaks).is_some_and(|copy| landed.is_copy_of(&copy))
        && !workspace.git.may_track(&path).await
    {
        let _ =
            checkout.apply(workspace.host, &[(path, None), (agent_board_identity::signature_path(id), None)]);
    }
}
