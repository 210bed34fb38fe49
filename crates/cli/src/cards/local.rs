//! Cards with no remote. There is no push to settle a race, so a lock does.

use agent_board_core::layout;

use crate::git::Edit;
use crate::identity::{self, Asked, Policy};
use crate::landing::Changes;
use crate::lock::Lock;
use crate::remote::Setup;
use crate::{Context, Error, Result, checkout};

/// In the checkout, since those who share one need not share a state folder.
const LOCK: &str = ".agent-board-cards.lock";

/// The sole right to act on the checkout's cards. Take it before reading them.
pub struct Checkout<'a> {
    context: &'a Context<'a>,
    _lock: Lock<'a>,
}

impl<'a> Checkout<'a> {
    pub async fn lock(context: &'a Context<'a>, deadline_ms: i64) -> Result<Self> {
        let lock = Lock::take(context.host, &context.path(LOCK), deadline_ms).await;
        let busy = || Error::failed("timeout", "another card action still holds this checkout", "try again");
        Ok(Checkout { context, _lock: lock.ok_or_else(busy)? })
    }

    /// Writes all of the changes, or takes back what it wrote. Entries come last, so that a crash
    /// leaves none without its blob.
    pub async fn write(&self, changes: &Changes) -> Result {
        let policy = Policy::in_force(self.context, &Setup::find(self.context).await).await?;
        let signatures =
            identity::signatures(self.context, Some(&policy), &changes.entries, &Asked::now(self.context))
                .await?;
        let entries =
            changes.entries.iter().map(|entry| (layout::entry_path(&entry.id), Some(entry.render().into())));
        let mut undo: Vec<Edit> = Vec::new();
        for (path, content) in changes.files.iter().cloned().chain(signatures).chain(entries) {
            let before = checkout::read_path(self.context, &path).and_then(std::result::Result::ok);
            if before == content {
                continue;
            }
            if let Err(error) = self.apply(&(path.clone(), content)) {
                undo.iter().rev().for_each(|edit| drop(self.apply(edit)));
                return Err(error);
            }
            undo.push((path, before));
        }
        Ok(())
    }

    fn apply(&self, (path, content): &Edit) -> Result {
        match content {
            Some(content) => checkout::replace(self.context, path, content),
            None => checkout::remove(self.context, path),
        }
    }
}
