//! What the jobs of `run --next` do to the board, the clone and the disk. Their rules are in the core's `items/jobs/`,
//! and their loop is in the command.

mod branches;
mod conflicts;
mod delivery;
mod keeping;
mod site;
mod worktree;

pub use branches::remove_merged_branches;
pub use keeping::Kept;
pub use site::Site;
pub use worktree::JobWorktree;

use agent_board_core::items::{Actor, JobReport, WorkItems, Written};
use agent_board_host::Result;
use agent_board_index::Reader;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use agent_board_sync::{Changes, Destination, Transaction, Workspace};

/// Lands a job's report on a task, once however often this is called.
pub async fn report(workspace: &Workspace<'_>, job: &Actor, package: &str, report: &JobReport) -> Result {
    land(workspace, &|items| items.report_for_job(job, package, report)).await
}

/// Frees the cards that a review has sent back to a job.
pub async fn free_sent_back(workspace: &Workspace<'_>, job: &Actor) -> Result {
    land(workspace, &|items| items.free_sent_back(job)).await
}

async fn land(
    workspace: &Workspace<'_>,
    write: &dyn Fn(&WorkItems<Reader>) -> Result<Written<()>>,
) -> Result {
    let judge = async |transaction: &Transaction| {
        let written = write(&transaction.reader().await?.items().await?)?;
        Ok((Changes::of_entries(written.entries), written.warnings))
    };
    let board = Destination::Board { timeout_seconds: DEFAULT_TIMEOUT_SECONDS };
    let (warnings, _) = workspace.transact(board, judge).await?;
    workspace.warn_all(&warnings);
    Ok(())
}
