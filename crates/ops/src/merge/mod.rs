//! `merge`: rebase the work, run the project's check on the very commit that will land, push that commit, and finish
//! the work item.
//!
//! Only the push decides. It moves the default branch forward to a checked commit or fails, so a merge can be cut off
//! anywhere. The turn only saves checks, and the journal only lets the next run finish the item.
//!
//! Start with `rounds.rs`, which has the steps.

mod admission;
mod check;
mod journal;
mod push;
mod request;
mod rounds;
mod step;
mod subject;
mod target;
mod turn;
mod worktree;

use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::Workspace;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use futures_util::lock::Mutex;

pub(crate) use self::journal::{Journal, own_file};
use self::push::Pusher;
pub use self::request::{MergeReport, MergeRequest};
use self::rounds::Rounds;
use self::subject::Subject;
use self::target::Target;
use self::turn::Turn;
use self::worktree::Worktree;
use crate::cards;

/// In the worktree's git folder: the output of the last check, and of the last push.
pub(crate) const CHECK_LOG: &str = "agent-board-check.log";
pub(crate) const PUSH_LOG: &str = "agent-board-push.log";

pub async fn merge(workspace: &Workspace<'_>, request: &MergeRequest) -> Result<MergeReport> {
    merge_in_line(workspace, request, &Mutex::default()).await
}

/// The same for one of several merges in a process. They wait for each other on `line`, which costs no request, so
/// only one at a time waits for a turn on the remote.
pub(crate) async fn merge_in_line(
    workspace: &Workspace<'_>,
    request: &MergeRequest,
    line: &Mutex<()>,
) -> Result<MergeReport> {
    if workspace.repo().is_none() {
        let hint = "run this in the worktree that has the work";
        return Err(Error::failed(ErrorKind::NotAClone, "this is not a git repository", hint));
    }
    cards::refuse_own_secrets(workspace, std::slice::from_ref(&request.text))?;
    let upstream = workspace.transports().upstream().await?;
    let target = Target::fetch(workspace).await?;
    let subject = Subject::choose(workspace, request).await?;
    let worktree = Worktree::open(workspace, &upstream, &subject.package).await?;
    let merged = Rounds::new(&subject, worktree, target).run(line).await;
    if merged.as_ref().is_err_and(|error| matches!(error.kind, ErrorKind::Conflict | ErrorKind::CheckFailed))
    {
        cards::record_branch(workspace, &request.actor, &subject.package, DEFAULT_TIMEOUT_SECONDS).await;
    }
    merged
}

/// Fails where no merge could work, as when the default branch names no check.
pub async fn check_settings(workspace: &Workspace<'_>) -> Result {
    Target::fetch(workspace).await.map(drop)
}

/// Finishes the item where a merge in this worktree has pushed its work, and was then cut off. It merges nothing.
pub(crate) async fn settle(workspace: &Workspace<'_>, request: &MergeRequest) -> Result<Option<MergeReport>> {
    if Journal::load(workspace).is_none_or(|journal| Some(journal.package) != request.package) {
        return Ok(None);
    }
    let upstream = workspace.transports().upstream().await?;
    let target = Target::fetch(workspace).await?;
    let subject = Subject::choose(workspace, request).await?;
    let worktree = Worktree::open(workspace, &upstream, &subject.package).await?;
    let here = worktree.look().await?;
    Rounds::new(&subject, worktree, target).settle(&here).await
}

/// Pushes an item's work to its own branch, with the user's hooks and with no check.
pub(crate) async fn push_branch(
    workspace: &Workspace<'_>,
    package: &str,
    branch: &str,
    commit: Oid,
) -> Result {
    let upstream = workspace.transports().upstream().await?;
    let worktree = &Worktree::open(workspace, &upstream, package).await?;
    let seconds = workspace.config().await.settings.merge.timeout_seconds.get();
    Pusher { worktree, commit, seconds }.to_branch(&mut Turn::none(workspace, &upstream), branch).await
}
