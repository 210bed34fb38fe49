//! A job's worktree: starting a task's branch in it, and leaving it for the next task. The steps between those are in
//! `keeping.rs`, `conflicts.rs` and `delivery.rs`.

use agent_board_core::items::JOB_BRANCH;
use agent_board_core::layout;
use agent_board_host::{Error, ErrorKind, Oid, Result, paths};
use agent_board_sync::Workspace;

use super::branches::remove_if_merged;
use crate::merge::Journal;
use crate::work::{Comparer, DefaultBranch, Place, bring_into_clone};

pub struct JobWorktree<'a> {
    pub(super) workspace: &'a Workspace<'a>,
    pub(super) comparer: Comparer<'a>,
    default: DefaultBranch,
    pub(super) default_tip: Oid,
    /// The task's branch.
    pub branch: String,
}

impl<'a> JobWorktree<'a> {
    /// With no `branch`, the task's is taken to be the one that is checked out.
    pub async fn open(workspace: &'a Workspace<'a>, branch: Option<&str>) -> Result<JobWorktree<'a>> {
        let root = &workspace.folder;
        // Without its `.git`, the folder would pass for a part of any repository around it.
        if workspace.repo().is_none_or(|repo| repo.root != *root || repo.git_dir == repo.common_dir) {
            let hint = "save what you need of that folder, delete it, and run this again";
            return Err(Error::failed(ErrorKind::NotAClone, format!("{root} is no longer a worktree"), hint));
        }
        let comparer = Comparer::open(workspace, true).await;
        let (default, default_tip) = DefaultBranch::with_tip(workspace).await?;
        let checked_out = || workspace.git.branch().filter(|name| name.starts_with(JOB_BRANCH));
        let branch = branch.map(str::to_owned).or_else(checked_out);
        let branch = branch.unwrap_or(format!("{JOB_BRANCH}aside-{:08x}", workspace.host.clock.random()));
        Ok(JobWorktree { workspace, comparer, default, default_tip, branch })
    }

    /// Checks the task's branch out: with the work that it has here or on the remote, or else at the default branch.
    /// It gives whether there is such work.
    pub async fn begin(&self) -> Result<bool> {
        Journal::forget(self.workspace);
        let mut with_work = Vec::new();
        for place in self.comparer.on_branches(&[&self.branch]).await? {
            if self.comparer.has_work(&place, &self.default).await? {
                with_work.push(place.tip);
            }
        }
        let Some(&latest) = with_work.last() else {
            return self.switch(Some(&self.branch), self.default_tip).await.map(|()| false);
        };
        // Where two machines have each worked on it, the remote's version is the one that all can see.
        if let [local, _] = with_work[..] {
            let aside = self.put_aside(local).await?;
            self.warn(&format!("the remote has other work on {}, so ours is now on {aside}", self.branch));
        }
        bring_into_clone(self.workspace, latest, &self.branch).await?;
        self.switch(Some(&self.branch), latest).await?;
        if self.is_unchecked().await? {
            self.workspace.git.uncommit().await?;
        }
        Ok(true)
    }

    /// Leaves the branch, whose work is committed, so that any other worktree can have it. It gives whether the branch
    /// has unmerged work.
    pub async fn leave(&self, is_finished: bool) -> Result<bool> {
        let git = &self.workspace.git;
        let is_unmerged = self.is_unmerged(self.head().await?).await?;
        self.drop_copies_of_notes().await?;
        self.switch(None, self.default_tip).await?;
        // One that has been pushed stays until its card is closed, and then goes from the remote too.
        let tracking = format!("refs/remotes/{}/{}", self.workspace.home_name(), self.branch);
        if is_finished {
            remove_if_merged(&self.comparer, &self.default, &self.branch).await?;
        } else if !is_unmerged && git.reference(&tracking).is_none() {
            git.delete_branch(&self.branch).await?;
        }
        Ok(is_unmerged)
    }

    /// Checks a commit out, once all work is committed. A file that only the earlier commit had git ignore, such as
    /// an `.env`, would pass for new work, and so is removed.
    pub(super) async fn switch(&self, branch: Option<&str>, commit: Oid) -> Result {
        self.workspace.git.switch(branch, commit).await?;
        Ok(self.workspace.git.clean(Some(layout::BOARD)).await?)
    }

    /// With no remote, the board's files are written here too. They would be in the way of a later checkout.
    async fn drop_copies_of_notes(&self) -> Result {
        let git = &self.workspace.git;
        let Some(clone) = self.workspace.clone_folder().filter(|_| self.workspace.home_remote().is_none())
        else {
            return Ok(());
        };
        let notes = git.untracked_in(layout::ENTRIES).await?;
        if notes.iter().all(|note| clone.find(note).is_some()) && self.here().await?.is_clean() {
            git.discard_edits().await?;
            git.clean(None).await?;
        }
        Ok(())
    }

    /// Removes a worktree, unless it holds anything that is nowhere else.
    pub async fn remove(workspace: &Workspace<'_>, root: &str) -> Result {
        let queued = workspace.queue().waiting().await;
        if queued.iter().any(|note| paths::inside(root, &note.file).is_some()) {
            return Err(Error::failed(
                ErrorKind::Queued,
                "notes wait in it to land",
                "run `agent-board sync`",
            ));
        }
        Ok(workspace.git.remove_worktree(root).await?)
    }

    pub(super) async fn put_aside(&self, commit: Oid) -> Result<String> {
        let name = format!("{}-aside-{}", self.branch, commit.short());
        self.workspace.git.set_branch(&name, commit).await?;
        Ok(name)
    }

    pub(super) async fn here(&self) -> Result<Place> {
        let no_commit = || {
            Error::failed(
                ErrorKind::Git,
                format!("{} has no commit checked out", self.workspace.root()),
                "check the task's branch out there",
            )
        };
        self.comparer.here().await?.ok_or_else(no_commit)
    }

    pub(super) async fn head(&self) -> Result<Oid> {
        Ok(self.workspace.git.git().read_oid(&["rev-parse", "HEAD"], b"").await?)
    }

    pub(super) async fn is_unmerged(&self, tip: Oid) -> Result<bool> {
        self.comparer.has_work(&Place::at(None, tip), &self.default).await
    }

    pub(super) fn warn(&self, warning: &str) {
        self.workspace.messages.warn(warning);
    }
}
