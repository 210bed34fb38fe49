//! Taking a job's committed work out of its worktree: by a merge, or by a push of its branch.

use agent_board_core::items::Actor;
use agent_board_core::layout;
use agent_board_host::disk::Keep;
use agent_board_host::{Error, ErrorKind, Oid, Result};
use futures_util::lock::Mutex;

use super::JobWorktree;
use crate::merge::{self, CHECK_LOG, MergeReport, MergeRequest, PUSH_LOG, own_file};

/// In the worktree's git folder, while all that is uncommitted there can only be the check's.
const CHECKING: &str = "agent-board-checking";

impl JobWorktree<'_> {
    /// Whether the branch changes any file.
    pub async fn has_changes(&self) -> Result<bool> {
        let head = self.head().await?;
        let base = self.comparer.base(self.default_tip, head).await?;
        Ok(!self.comparer.differing(base, head).await?.is_empty())
    }

    /// Merges the work. Where the check or a hook says no, its whole output becomes the file `log`.
    pub async fn merge(&self, request: &MergeRequest, line: &Mutex<()>, log: &str) -> Result<MergeReport> {
        let host = self.workspace.host;
        let outputs = [PUSH_LOG, CHECK_LOG].map(|name| own_file(self.workspace, name));
        outputs.iter().for_each(|output| drop(host.files.remove_file(output)));
        if self.here().await?.is_clean() {
            let mark = own_file(self.workspace, CHECKING);
            host.replace(&mark, b"", Keep::Disposable).map_err(|error| Error::io("write", &mark, &error))?;
        }
        let merged = merge::merge_in_line(self.workspace, request, line).await;
        if merged.as_ref().is_err_and(|error| error.kind == ErrorKind::CheckFailed) {
            outputs
                .iter()
                .find(|output| host.exists(output))
                .inspect(|last| drop(host.files.rename(last, log)));
        }
        self.undo_check().await?;
        merged
    }

    /// Takes back what a check has written, even that of a killed loop. It must not become a part of any task's work.
    pub(super) async fn undo_check(&self) -> Result {
        let workspace = self.workspace;
        let mark = own_file(workspace, CHECKING);
        if !workspace.host.exists(&mark) {
            return Ok(());
        }
        if !self.here().await?.is_clean() {
            workspace.git.discard_edits().await?;
            workspace.git.clean(Some(layout::BOARD)).await?;
        }
        workspace.host.files.remove_file(&mark).map_err(|error| Error::io("remove", &mark, &error))
    }

    /// Finishes the task where a merge has pushed its work, and was then cut off.
    pub async fn settle_merge(&self, job: &Actor, package: &str) -> Result<Option<MergeReport>> {
        self.undo_check().await?;
        merge::settle(self.workspace, &MergeRequest::new(job, package)).await
    }

    /// Pushes the branch, if there is a remote and the work may be seen there. It gives the work's last commit.
    pub async fn push(&self, package: &str) -> Result<Oid> {
        let head = self.head().await?;
        let is_due = self.workspace.home_remote().is_some()
            && self.is_unmerged(head).await?
            && !self.is_unchecked().await?
            && self.comparer.remote_tip(&self.branch).await != Some(head);
        if is_due {
            merge::push_branch(self.workspace, package, &self.branch, head).await?;
        }
        Ok(head)
    }

    /// The same for unfinished work, with which another machine may go on. It is safe here, so a failure only warns.
    pub async fn share(&self, package: &str) {
        if let Err(why) = self.push(package).await {
            self.warn(&format!("the work on {} is only on this machine: {}", self.branch, why.message));
        }
    }
}
