//! Committing what an agent has left in a job's worktree. No step discards work: what cannot stay on the task's branch
//! gets a branch or a folder of its own.

use agent_board_git::Rebase;
use agent_board_host::{Access, Error, Result, paths};

use super::JobWorktree;
use crate::logged::{Logged, Ran};
use crate::work::Place;

/// The subject of a commit that the user's hooks have not let through. It is never pushed, and is taken back when the
/// work goes on.
const UNCHECKED: &str = "Unfinished work that no hook has passed";

/// What became of the work that an agent has left.
pub enum Kept {
    /// It is all committed on the task's branch.
    Committed,
    /// The agent had left that branch, and its work is on this one.
    Aside(String),
    /// Nothing is committed, since these folders are repositories of their own. Git would store none of their files.
    Nested(Vec<String>),
    /// Git or a hook refused the commit.
    Refused(Ran),
}

impl JobWorktree<'_> {
    /// The message for a commit of a task's work.
    pub fn message(title: &str, package: &str) -> String {
        format!("{title}\n\nTask: {package}")
    }

    /// Commits what is uncommitted, with the user's hooks, and returns to the task's branch.
    pub async fn commit(&self, message: &str, log: String) -> Result<Kept> {
        let git = &self.workspace.git;
        git.make_ready_to_commit(&self.branch).await?;
        let found = self.here().await?;
        let nested = nested_repositories(&found);
        if !nested.is_empty() {
            return Ok(Kept::Nested(nested));
        }
        if !found.is_clean() || Rebase::open(git).await?.unfinished().is_some() {
            git.stage(found.uncommitted.values()).await?;
            let ran = self.commit_with_hooks(message, log).await?;
            if !ran.has_succeeded() {
                return Ok(Kept::Refused(ran));
            }
            let _ = self.workspace.host.files.remove_file(&ran.log);
        }
        self.return_to_branch(&found).await
    }

    async fn commit_with_hooks(&self, message: &str, log: String) -> Result<Ran> {
        let workspace = self.workspace;
        let host = workspace.host;
        let deadline_ms = workspace.deadline(workspace.config().await.settings.merge.timeout_seconds.get());
        let may_go_on = async || !host.processes.is_interrupted() && host.clock.now_ms() < deadline_ms;
        Logged::git(host, workspace.git.commit_with_hooks(message).await?).run(log, may_go_on).await
    }

    /// Commits the work whatever stands against that, since the job must leave it.
    pub async fn keep(&self, message: &str, log: String) -> Result {
        self.undo_check().await?;
        let mut kept = self.commit(message, log.clone()).await?;
        if let Kept::Nested(folders) = &kept {
            folders.iter().try_for_each(|folder| self.move_out(folder))?;
            kept = self.commit(message, log).await?;
        }
        if let Kept::Refused(ran) = &kept {
            let branch = &self.branch;
            self.warn(&format!(
                "the work on {branch} is kept only on this machine, as its commit was refused: see {}",
                ran.log
            ));
            let git = &self.workspace.git;
            git.make_ready_to_commit(branch).await?;
            let found = self.here().await?;
            git.stage(found.uncommitted.values()).await?;
            git.commit_regardless(UNCHECKED).await?;
            kept = self.return_to_branch(&found).await?;
        }
        if let Kept::Aside(aside) = kept {
            self.warn(&format!("an agent had left {}, and its work is on {aside}", self.branch));
        }
        Ok(())
    }

    /// Whether the last commit is one that the hooks have refused.
    pub(super) async fn is_unchecked(&self) -> Result<bool> {
        Ok(self.workspace.git.head_subject().await? == UNCHECKED)
    }

    fn move_out(&self, folder: &str) -> Result {
        let workspace = self.workspace;
        let files = workspace.host.files;
        let from = workspace.path(folder);
        let to = format!("{}-kept-{:08x}/{folder}", workspace.root(), workspace.host.clock.random());
        let made = files.make_folders(paths::parent(&to).unwrap_or(&to), Access::Owner);
        made.and_then(|()| files.rename(&from, &to)).map_err(|error| Error::io("move", &from, &error))?;
        self.warn(&format!("a repository that an agent had made on {} is now in {to}", self.branch));
        Ok(())
    }

    /// An agent may have switched branches, or stopped in a rebase. `found` is where it was before our commit. Its edits
    /// count as the task's only if they were made on the task's own commit. Any other commits may be the user's.
    async fn return_to_branch(&self, found: &Place) -> Result<Kept> {
        if found.branch.as_ref() == Some(&self.branch) {
            return Ok(Kept::Committed);
        }
        let head = self.head().await?;
        let own = self.workspace.git.git().commit_of(&format!("refs/heads/{}", self.branch)).await?;
        let own = own.unwrap_or(found.tip);
        if found.tip == own || !(self.is_unmerged(own).await? || self.is_unmerged(found.tip).await?) {
            return self.switch(Some(&self.branch), head).await.map(|()| Kept::Committed);
        }
        let is_other_work = self.comparer.base(own, head).await? != head && self.is_unmerged(head).await?;
        let kept = if is_other_work { Kept::Aside(self.put_aside(head).await?) } else { Kept::Committed };
        self.switch(Some(&self.branch), own).await.map(|()| kept)
    }
}

/// Git lists such a repository as a folder, and any other folder by its files.
fn nested_repositories(place: &Place) -> Vec<String> {
    place.uncommitted.keys().filter_map(|path| path.strip_suffix('/')).map(str::to_owned).collect()
}
