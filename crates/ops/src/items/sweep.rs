//! Landing what a sweep finds.

use agent_board_core::items::{Finding, Scope};
use agent_board_host::Result;
use agent_board_sync::{Changes, Destination, Outcome, Transaction, Workspace};

/// Finds what is in `scope`, and posts it.
pub(super) async fn sweep(
    workspace: &Workspace<'_>,
    scope: &Scope,
    destination: Destination,
) -> Result<(Vec<Finding>, Outcome)> {
    let judge = async |transaction: &Transaction| {
        let found = transaction.reader().await?.items().await?.sweep(scope)?;
        Ok((Changes::of_entries(found.iter().map(|finding| finding.entry.clone()).collect()), found))
    };
    workspace.transact(destination, judge).await
}
