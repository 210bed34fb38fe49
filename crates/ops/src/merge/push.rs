//! Pushing a checked commit: to the default branch, or where that is protected to the work's own.

use agent_board_git::{Cause, Fault, Pushed};
use agent_board_host::{Error, ErrorKind, Exit, Oid, Result};

use super::turn::Turn;
use super::worktree::Worktree;
use super::{PUSH_LOG, step};
use crate::logged::Logged;

/// A push gets as long as the check does, since a hook may run the same tests, but never less than this.
const LEAST_SECONDS: u32 = 600;

pub(super) struct Pusher<'p> {
    pub worktree: &'p Worktree<'p>,
    pub commit: Oid,
    /// How long the check may take.
    pub seconds: u32,
}

impl Pusher<'_> {
    /// Gives the fault of a push that the remote did not confirm. Only a fetch tells what became of it.
    pub async fn to_default(&self, turn: &mut Turn<'_>, name: &str) -> Result<Option<Fault>> {
        let workspace = self.worktree.workspace;
        let checkout = workspace.repo().and_then(|repo| repo.worktree_on(workspace.host, name));
        let Some(checkout) = checkout.filter(|_| workspace.home_remote().is_none()) else {
            return self.push(turn, name, None).await;
        };
        // With no remote, the worktree that has the default branch checked out must move with it.
        let Err(fault) = self.worktree.rebase.fast_forward(&checkout, self.commit).await else {
            return Ok(None);
        };
        if !fault.detail.contains("would be overwritten") {
            return Ok(Some(fault));
        }
        let message = format!(
            "{} has {name} checked out, with uncommitted work in the way ({})",
            checkout.root, fault.detail
        );
        Err(Error::refused(
            ErrorKind::Uncommitted,
            message,
            "nothing was merged: commit or stash that work, and run this again",
        ))
    }

    /// The work's branch has been rebased, so an earlier push of it is replaced, but only where that loses nothing.
    pub async fn to_branch(&self, turn: &mut Turn<'_>, branch: &str) -> Result {
        let comparer = &self.worktree.comparer;
        let mut replacing = None;
        if let Some(pushed) = comparer.remote_tip(branch).await
            && comparer.base(self.commit, pushed).await? != pushed
            && (comparer.has_had(branch, pushed).await || comparer.has_changes(self.commit, pushed).await?)
        {
            replacing = Some(pushed);
        }
        let Some(fault) = self.push(turn, branch, replacing).await? else { return Ok(()) };
        let hint = if fault.cause == Cause::LostRace {
            format!("{branch} on the remote has other work: bring it in with `git pull`, and run this again")
        } else {
            "check that you may push that branch, and run this again".to_owned()
        };
        let failure = failure(fault);
        let message = format!("the push to {branch} failed: {}", failure.message);
        Err(Error { message, hint, ..failure })
    }

    async fn push(&self, turn: &mut Turn<'_>, branch: &str, replacing: Option<Oid>) -> Result<Option<Fault>> {
        let workspace = self.worktree.workspace;
        workspace.messages.progress(&format!("Pushing to {branch}"));
        let push =
            Logged::git(workspace.host, self.worktree.upstream.push(self.commit, branch, replacing).await?);
        let ran = step::run(workspace, turn, push, PUSH_LOG, self.seconds.max(LEAST_SECONDS)).await?;
        match Pushed::read(ran.has_succeeded(), &ran.output) {
            Pushed::Accepted => Ok(None),
            _ if ran.ended.is_none() => Ok(Some(Fault::new(Cause::Silent, ""))),
            Pushed::Failed(fault) => Ok(Some(fault)),
            Pushed::Declined => {
                let message = format!(
                    "this clone's git or its pre-push hook refused the push to {branch}:{}",
                    ran.last_lines()
                );
                Err(Error::refused(
                    ErrorKind::CheckFailed,
                    message,
                    "nothing was merged: mend that, commit, and run this again",
                ))
            }
        }
    }
}

/// The error for a push that has failed for good. The usual hints are about notes, and so do not fit.
pub(super) fn failure(fault: Fault) -> Error {
    let is_certain = fault.is_certain();
    let error = Error::from(fault);
    if is_certain {
        return Error {
            hint: "nothing was merged: check that `git push` works here, and run this again".to_owned(),
            ..error
        };
    }
    Error {
        exit: Exit::Unsettled,
        hint: "it may have been pushed: the same command again settles that".to_owned(),
        ..error
    }
}
