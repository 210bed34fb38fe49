//! Removing the branches that jobs have made, once they hold no unmerged work.

use agent_board_core::cards::{Card, List};
use agent_board_core::items::JOB_BRANCH;
use agent_board_host::{Result, Update};
use agent_board_index::Reader;
use agent_board_sync::{Freshness, Workspace};

use crate::work::{Comparer, DefaultBranch, Place};

/// Removes those of closed cards, whichever machine or pull request has merged them.
pub async fn remove_merged_branches(workspace: &Workspace<'_>) -> Result {
    let mut branches = workspace.git.branches_from(JOB_BRANCH).await?;
    let of_closed_cards = async |reader: &Reader| {
        let closed = reader.cards().await?.iter().filter(|card| card.list == List::Done);
        let is_here = |card: &&Card| branches.contains(&card.job_branch());
        Ok(closed.filter(is_here).filter(|card| card.has_had_job()).map(Card::job_branch).collect())
    };
    branches = workspace.read(Freshness::Silent, of_closed_cards).await?;
    let comparer = Comparer::open(workspace, true).await;
    let (default, _) = DefaultBranch::with_tip(workspace).await?;
    for branch in &branches {
        remove_if_merged(&comparer, &default, branch).await?;
    }
    Ok(())
}

/// Removes a branch here and on the remote, unless it is checked out or the default branch lacks any of its work.
pub(super) async fn remove_if_merged(
    comparer: &Comparer<'_>,
    default: &DefaultBranch,
    branch: &str,
) -> Result {
    let workspace = comparer.workspace;
    let Some(local) = comparer.local(branch).await? else { return Ok(()) };
    if local.worktree.is_some() || comparer.has_work(&local, default).await? {
        return Ok(());
    }
    if let Some(pushed) = comparer.remote_tip(branch).await {
        let is_replaced = comparer.has_had(branch, pushed).await;
        if is_replaced || !comparer.has_work(&Place::at(Some(branch), pushed), default).await? {
            let deletion = Update::deletion(&(format!("refs/heads/{branch}"), pushed));
            if let Err(fault) = workspace.transports().upstream().await?.update(&deletion).await {
                workspace
                    .messages
                    .warn(&format!("{branch} is merged, and stays on the remote: {}", fault.detail));
            }
        }
    }
    Ok(workspace.git.delete_branch(branch).await?)
}
