//! The worktree that a merge runs in, and its journal.

use agent_board_git::{Rebase, Repo, Upstream};
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::Workspace;

use super::journal::{Candidate, Journal};
use super::target::Target;
use crate::trials::is_board_file;
use crate::work::{Comparer, Place, list_paths};

/// What is not committed could make the check pass here, and fail for everyone else. But once the check has run, the
/// untracked files are taken for its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Untracked {
    Refused,
    Allowed,
}

pub(super) struct Worktree<'a> {
    pub workspace: &'a Workspace<'a>,
    pub upstream: &'a Upstream<'a>,
    pub comparer: Comparer<'a>,
    pub rebase: Rebase<'a>,
    /// That of its latest merge, if that was of the same work item.
    journal: Option<Journal>,
    /// Its branch and its commit, from when the merge begins. Only the merge's own rebase may change them.
    expected: Option<(Option<String>, Oid)>,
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
        Ok(Worktree { workspace, upstream, comparer, rebase, journal, expected: None })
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
        let here = self.comparer.here().await?.ok_or_else(no_commit)?;
        if self.expected.as_ref().is_some_and(|(branch, tip)| *branch != here.branch || *tip != here.tip) {
            let message = "this worktree has gone to another commit or branch while the merge ran";
            let hint = "nothing was merged: run this again where the work is, and leave that worktree alone until it ends";
            return Err(Error::refused(ErrorKind::Uncommitted, message, hint));
        }
        Ok(here)
    }

    /// Refuses where a look has found other files than its commit's. `when` starts the message.
    pub fn require_clean(&self, here: &Place, when: &str, untracked: Untracked) -> Result {
        let paths =
            if untracked == Untracked::Allowed { here.edited_paths() } else { here.uncommitted_paths() };
        if paths.is_empty() {
            return Ok(());
        }
        let message = format!("{when}this worktree has uncommitted changes: {}", list_paths(&paths));
        let mut hint = "nothing was merged: commit them, remove them or have git ignore them".to_owned();
        if self.workspace.host.exists(&self.workspace.path(".gitmodules")) {
            hint += " (a submodule may need `git submodule update`)";
        }
        hint += ", and run this again";
        Err(Error::refused(ErrorKind::Uncommitted, message, hint))
    }

    /// Refuses where git has been told not to look at some files, so that they may differ from the commit's unseen.
    pub async fn require_whole(&self) -> Result {
        let mut hidden = self.rebase.hidden_paths().await?;
        hidden.retain(|path| !is_board_file(path));
        if hidden.is_empty() {
            return Ok(());
        }
        let message = format!("the check would not see the commit's own version of: {}", list_paths(&hidden));
        let hint = if self.workspace.repo().is_some_and(Repo::is_sparse) {
            "nothing was merged: run `git sparse-checkout disable`, and run this again"
        } else {
            "nothing was merged: give those to `git update-index`, \
             with --no-skip-worktree or --no-assume-unchanged, and run this again"
        };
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
        self.expected = Some((here.branch.clone(), here.tip));
        if self.journal.is_some() && self.landed(target).await.is_none() {
            return Ok(());
        }
        let began = self.comparer.base(target.tip, here.tip).await?;
        self.journal
            .insert(Journal { package: package.to_owned(), began, rebased: None })
            .save(self.workspace)
    }

    /// Moves to the rebased work. The journal knows of that commit before anything else does.
    pub async fn move_to(&mut self, here: &Place, target: &Target, rebased: Candidate) -> Result {
        let commit = rebased.commit;
        if let Some(journal) = &mut self.journal {
            journal.rebased = Some(rebased);
            journal.save(self.workspace)?;
        }
        if commit != here.tip {
            // A rebase can take long, as when each commit is signed.
            self.look().await?;
            let hint = "nothing was merged: move the files that git names out of the way, and run this again"
                .to_owned();
            self.rebase
                .move_head(here.branch.as_deref(), commit)
                .await
                .map_err(|fault| Error { hint, ..fault.into() })?;
            self.expected = Some((here.branch.clone(), commit));
            self.upstream.track(&target.name, target.tip).await;
        }
        Ok(())
    }
}
