//! The worktree that a merge runs in, and its journal.

use agent_board_git::{Rebase, Upstream};
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::Workspace;

use super::journal::{Candidate, Journal};
use super::target::Target;
use crate::work::{Comparer, Place, list_paths};

pub(super) struct Worktree<'a> {
    pub workspace: &'a Workspace<'a>,
    pub upstream: &'a Upstream<'a>,
    pub comparer: Comparer<'a>,
    pub rebase: Rebase<'a>,
    /// That of its latest merge, if that was of the same work item.
    journal: Option<Journal>,
}

impl<'a> Worktree<'a> {
    pub async fn open(
        workspace: &'a Workspace<'a>,
        upstream: &'a Upstream<'a>,
        package: &str,
    ) -> Result<Self> {
        let comparer = Comparer::open(workspace, true).await;
        comparer.check_version().await?;
        let rebase = Rebase::open(&workspace.git).await?;
        let journal =
            Journal::load(workspace).filter(|journal| journal.package.eq_ignore_ascii_case(package));
        Ok(Worktree { workspace, upstream, comparer, rebase, journal })
    }

    /// What it has now.
    pub async fn look(&self) -> Result<Place> {
        if let Some(command) = self.rebase.unfinished() {
            let message = format!("a {command} is under way in this worktree");
            let hint = format!(
                "finish it with `git {command} --continue`, or give it up with `git {command} --abort`"
            );
            return Err(Error::refused(ErrorKind::Uncommitted, message, hint));
        }
        let no_commit = || {
            Error::refused(ErrorKind::NothingToMerge, "this worktree has no commit", "commit the work first")
        };
        self.comparer.here().await?.ok_or_else(no_commit)
    }

    /// Refuses unless its tracked files are those of this commit. `when` starts the message.
    pub async fn check_is_at(&self, commit: Oid, when: &str) -> Result {
        let here = self.look().await?;
        if here.tip == commit && here.changed.is_empty() {
            return Ok(());
        }
        let what = if here.tip == commit { list_paths(&here.changed) } else { "HEAD".to_owned() };
        let message = format!("{when}, this worktree differs from commit {} in: {what}", commit.short());
        let hint = "nothing was merged: commit or undo that (for a submodule, run `git submodule update`), and run this again";
        Err(Error::refused(ErrorKind::Uncommitted, message, hint))
    }

    /// What this or an earlier run last rebased the work to.
    pub fn rebased(&self) -> Option<&Candidate> {
        self.journal.as_ref()?.rebased.as_ref()
    }

    /// The same, if it has passed the check and the default branch has it.
    pub async fn landed(&self, target: &Target) -> Option<&Candidate> {
        let checked = self.rebased().filter(|rebased| rebased.passed.is_some())?;
        target.has(self.workspace, checked.commit).await.then_some(checked)
    }

    /// Where the work left the default branch, before any rebase.
    pub fn began(&self) -> Option<Oid> {
        self.journal.as_ref().map(|journal| journal.began)
    }

    /// Starts the journal, unless that of an earlier try at the same work goes on.
    pub async fn begin(&mut self, package: &str, here: &Place, target: &Target) -> Result {
        if self.journal.is_some() && self.landed(target).await.is_none() {
            return Ok(());
        }
        let began = self.comparer.base(target.tip, here.tip).await?;
        self.journal
            .insert(Journal { package: package.to_owned(), began, rebased: None })
            .save(self.workspace)
    }

    /// Moves to the rebased work. The journal knows of that commit before anything else does.
    pub async fn check_out(&mut self, here: &Place, target: &Target, rebased: Candidate) -> Result {
        let commit = rebased.commit;
        if let Some(journal) = &mut self.journal {
            journal.rebased = Some(rebased);
            journal.save(self.workspace)?;
        }
        if commit != here.tip {
            let hint = "nothing was merged: see `git status`, and run this again".to_owned();
            self.rebase.check_out(commit).await.map_err(|fault| Error { hint, ..fault.into() })?;
            self.upstream.track(&target.name, target.tip).await;
        }
        Ok(())
    }
}
