//! Changes that are judged against the very commit that they land on, and are never queued.

use std::cell::RefCell;

use agent_board_core::Entry;
use async_trait::async_trait;

use crate::git::Edit;
use crate::remote::Fetched;
use crate::view::View;
use crate::{Context, Error, Exit, Result};

/// What an action adds to the commit.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    /// New entries. Each must have an id that the board lacks.
    pub entries: Vec<Entry>,
    /// Other files to write or remove. Entry files among them enter the digest.
    pub files: Vec<Edit>,
    /// The commit's first line after `board: `, unless the entries give it.
    pub subject: Option<String>,
    /// Commit even with no entry or file, where healing or the digest changes something.
    pub renders: bool,
}

#[async_trait(?Send)]
pub trait Action {
    /// Called on each try. `view` is the remote's board with the queued notes that land alongside.
    /// An error refuses the action; no changes mean that there is nothing to do.
    async fn changes(&self, tip: &Fetched<'_>, view: &View<'_>) -> Result<Changes>;
}

/// Lands an action, and the queue with it. Gives what the action changed.
pub async fn land_action(context: &Context<'_>, action: &dyn Action, deadline_ms: i64) -> Result<Changes> {
    let landed = super::land(context, Some(action), deadline_ms, &|| false).await;
    match landed.failure {
        Some(error) if error.exit == Exit::Unsettled => {
            Err(Error { hint: "it may have landed: the same command again settles that".into(), ..error })
        }
        failure => failure.map_or(Ok(landed.changes), Err),
    }
}

/// What an action concluded on each try. After a lost reply, the try that landed need not be the last.
pub struct Verdicts<T>(RefCell<Vec<(Vec<Entry>, T)>>);

impl<T> Default for Verdicts<T> {
    fn default() -> Self {
        Verdicts(RefCell::default())
    }
}

impl<T> Verdicts<T> {
    pub fn record(&self, changes: &Changes, verdict: T) {
        self.0.borrow_mut().push((changes.entries.clone(), verdict));
    }

    pub fn of(&self, landed: &Changes) -> Result<T> {
        let found = self.0.take().into_iter().rfind(|(entries, _)| *entries == landed.entries);
        found.map(|(_, verdict)| verdict).ok_or_else(crate::index::outdated)
    }
}
