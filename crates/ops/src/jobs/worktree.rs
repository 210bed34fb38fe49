//! A job's worktree: starting a task's branch in it, committing what an agent has left, and leaving it for the next task.
//! No step discards work. What cannot stay on the task's branch gets a branch of its own.

use agent_board_core::items::{Actor, JOB_BRANCH};
use agent_board_core::layout;
use agent_board_git::Rebase;
use agent_board_host::{Error, ErrorKind, Oid, Result, paths};
use agent_board_sync::Workspace;
use futures_util::lock::Mutex;

use super::branches::remove_if_merged;
use crate::logged::{Logged, Ran};
use crate::merge::{self, MergeReport, MergeRequest};
use crate::work::{Comparer, DefaultBranch, Place};

/// The subject of a commit that the user's hooks have not let through. It is never pushed, and is taken back when the
/// work goes on.
const UNCHECKED: &str = "Unfinished work that no hook has passed";
/// The subject of the commit that brings the default branch in, with its conflicts written into the files.
const CONFLICTS: &str = "Bring in the default branch, with conflicts to resolve";

pub struct JobWorktree<'a> {
    workspace: &'a Workspace<'a>,
    comparer: Comparer<'a>,
    default: DefaultBranch,
    default_tip: Oid,
    /// The task's branch.
    pub branch: String,
}

/// What became of the work that an agent has left.
pub enum Kept {
    /// It is all committed on the task's branch.
    Committed,
    /// The agent had left that branch, and its work is on this one.
    Aside(String),
    /// Git or a hook refused the commit.
    Refused(Ran),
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
        let (default, default_tip) = DefaultBranch::with_tip(&comparer).await?;
        let checked_out = || workspace.git.branch().filter(|name| name.starts_with(JOB_BRANCH));
        let branch = branch.map(str::to_owned).or_else(checked_out);
        let branch = branch.unwrap_or(format!("{JOB_BRANCH}aside-{:08x}", workspace.host.clock.random()));
        Ok(JobWorktree { workspace, comparer, default, default_tip, branch })
    }

    /// The message for a commit of a task's work.
    pub fn message(title: &str, package: &str) -> String {
        format!("{title}\n\nTask: {package}")
    }

    /// Checks the task's branch out: with the work that it has here or on the remote, or else at the default branch.
    /// It gives whether there is such work.
    pub async fn begin(&self) -> Result<bool> {
        let git = &self.workspace.git;
        let mut with_work = Vec::new();
        for place in self.comparer.on_branches(&[&self.branch]).await? {
            if self.comparer.has_work(&place, &self.default).await? {
                with_work.push(place.tip);
            }
        }
        // Where two machines have each worked on it, the remote's version is the one that all can see.
        if let [local, _] = with_work[..] {
            let aside = self.put_aside(local).await?;
            self.workspace
                .messages
                .warn(&format!("the remote has other work on {}, so ours is now on {aside}", self.branch));
        }
        git.switch(Some(&self.branch), with_work.last().copied().unwrap_or(self.default_tip)).await?;
        if !with_work.is_empty() && git.head_subject().await? == UNCHECKED {
            git.uncommit().await?;
        }
        Ok(!with_work.is_empty())
    }

    /// Commits what is uncommitted, with the user's hooks, and returns to the task's branch.
    pub async fn commit(&self, message: &str, log: String) -> Result<Kept> {
        let git = &self.workspace.git;
        let host = self.workspace.host;
        git.make_ready_to_commit(&self.branch).await?;
        let here = self.here().await?;
        if here.is_clean() && Rebase::open(git).await?.unfinished().is_none() {
            // An agent that has not touched the conflicts has not resolved them, even where they leave no marker.
            if git.head_subject().await? == CONFLICTS {
                git.drop_last_commit().await?;
            }
            return self.return_to_branch(here.branch).await;
        }
        git.stage(here.uncommitted.values()).await?;
        let deadline_ms =
            self.workspace.deadline(self.workspace.config().await.settings.merge.timeout_seconds.get());
        let may_go_on = async || !host.processes.is_interrupted() && host.clock.now_ms() < deadline_ms;
        let ran = Logged::git(host, git.commit_with_hooks(message).await?).run(log, may_go_on).await?;
        if !ran.has_succeeded() {
            return Ok(Kept::Refused(ran));
        }
        let _ = host.files.remove_file(&ran.log);
        self.return_to_branch(here.branch).await
    }

    /// The same, but where the hooks refuse, the work is committed without them.
    pub async fn keep(&self, message: &str, log: String) -> Result {
        let mut kept = self.commit(message, log).await?;
        if let Kept::Refused(ran) = &kept {
            self.workspace.messages.warn(&format!(
                "the work on {} is kept only on this machine, as its commit was refused: see {}",
                self.branch, ran.log
            ));
            let git = &self.workspace.git;
            git.make_ready_to_commit(&self.branch).await?;
            let here = self.here().await?;
            git.stage(here.uncommitted.values()).await?;
            git.commit_regardless(UNCHECKED).await?;
            kept = self.return_to_branch(here.branch).await?;
        }
        if let Kept::Aside(aside) = kept {
            self.workspace
                .messages
                .warn(&format!("an agent had left {}, and its work is on {aside}", self.branch));
        }
        Ok(())
    }

    /// An agent may have made a branch of its own, or stopped in a rebase. What follows from the task's work is kept as that.
    async fn return_to_branch(&self, checked_out: Option<String>) -> Result<Kept> {
        if checked_out.as_ref() == Some(&self.branch) {
            return Ok(Kept::Committed);
        }
        let git = &self.workspace.git;
        let head = self.here().await?.tip;
        let own = git.git().commit_of(&format!("refs/heads/{}", self.branch)).await?.unwrap_or(head);
        if self.comparer.base(own, head).await? == own || !self.is_unmerged(own).await? {
            git.switch(Some(&self.branch), head).await?;
            return Ok(Kept::Committed);
        }
        let is_new_work = self.comparer.base(own, head).await? != head && self.is_unmerged(head).await?;
        let kept = if is_new_work { Kept::Aside(self.put_aside(head).await?) } else { Kept::Committed };
        git.switch(Some(&self.branch), own).await?;
        Ok(kept)
    }

    async fn put_aside(&self, commit: Oid) -> Result<String> {
        let name = format!("{}-aside-{}", self.branch, commit.short());
        self.workspace.git.set_branch(&name, commit).await?;
        Ok(name)
    }

    async fn here(&self) -> Result<Place> {
        let no_commit = || {
            Error::failed(
                ErrorKind::Git,
                format!("{} has no commit checked out", self.workspace.root()),
                "check the task's branch out there",
            )
        };
        self.comparer.here().await?.ok_or_else(no_commit)
    }

    async fn head(&self) -> Result<Oid> {
        Ok(self.workspace.git.git().read_oid(&["rev-parse", "HEAD"], b"").await?)
    }

    async fn is_unmerged(&self, tip: Oid) -> Result<bool> {
        self.comparer.has_work(&Place::at(None, tip), &self.default).await
    }

    /// Whether the branch changes any file.
    pub async fn has_changes(&self) -> Result<bool> {
        let head = self.head().await?;
        Ok(!self
            .comparer
            .differing(self.comparer.base(self.default_tip, head).await?, head)
            .await?
            .is_empty())
    }

    /// Merges the default branch in, and gives the paths that conflict. So an agent resolves them by editing files, even
    /// where it may not write `.git`.
    pub async fn bring_in_default(&self) -> Result<Vec<String>> {
        let git = &self.workspace.git;
        let conflicts = git.begin_merge(self.default_tip).await?;
        git.stage(self.here().await?.uncommitted.values()).await?;
        git.commit_regardless(CONFLICTS).await?;
        Ok(conflicts)
    }

    /// The files in which those conflicts are still written.
    pub async fn unresolved(&self) -> Result<Vec<String>> {
        let range = format!("{}..HEAD", self.default_tip);
        let search = ["-1", "--fixed-strings", &format!("--grep={CONFLICTS}"), &range];
        // Other work may well add such lines, as to a page about git.
        if self.workspace.git.git().commits(&search).await?.is_empty() {
            return Ok(Vec::new());
        }
        let base = self.comparer.base(self.default_tip, self.head().await?).await?;
        Ok(self.workspace.git.marked_paths(base).await?)
    }

    /// Merges the work. That of several runs lands as one commit, since an earlier run has left it unfinished or red.
    pub async fn merge(
        &self,
        job: &Actor,
        package: &str,
        is_first_run: bool,
        line: &Mutex<()>,
    ) -> Result<MergeReport> {
        let squash = (!is_first_run).then_some(true);
        let was_clean = self.here().await?.is_clean();
        let merged = merge::merge_in_line(
            self.workspace,
            &MergeRequest { squash, ..MergeRequest::new(job, package) },
            line,
        )
        .await;
        if was_clean {
            // What is new is the check's, and must not become a part of any task's work.
            self.workspace.git.clean_all_but(layout::BOARD).await?;
        }
        merged
    }

    /// Finishes the task where a merge has pushed its work, and was then cut off.
    pub async fn settle_merge(&self, job: &Actor, package: &str) -> Result<Option<MergeReport>> {
        merge::settle(self.workspace, &MergeRequest::new(job, package)).await
    }

    /// Pushes the branch, if there is a remote and the work may be seen there. It gives the work's last commit.
    pub async fn push(&self, package: &str) -> Result<Oid> {
        let head = self.head().await?;
        let is_due = self.workspace.home_remote().is_some()
            && self.is_unmerged(head).await?
            && self.workspace.git.head_subject().await? != UNCHECKED
            && self.comparer.remote_tip(&self.branch).await != Some(head);
        if is_due {
            merge::push_branch(self.workspace, package, &self.branch, head).await?;
        }
        Ok(head)
    }

    /// The same for unfinished work, with which another machine may go on. It is safe here, so a failure only warns.
    pub async fn share(&self, package: &str) {
        if let Err(why) = self.push(package).await {
            self.workspace
                .messages
                .warn(&format!("the work on {} is only on this machine: {}", self.branch, why.message));
        }
    }

    /// Leaves the branch, whose work is committed, so that any other worktree can have it. It gives whether the branch
    /// stays, as it does with unmerged work.
    pub async fn leave(&self, is_finished: bool) -> Result<bool> {
        let git = &self.workspace.git;
        let is_unmerged = self.is_unmerged(self.head().await?).await?;
        self.drop_copies_of_notes().await?;
        git.switch(None, self.default_tip).await?;
        if is_finished {
            remove_if_merged(&self.comparer, &self.default, &self.branch).await?;
        } else if !is_unmerged {
            git.delete_branch(&self.branch).await?;
        }
        Ok(is_unmerged)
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
            git.discard_changes().await?;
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
}
