//! Comparing work with the default branch. No comparison changes the clone.

use std::cell::RefCell;
use std::collections::BTreeMap;

use agent_board_git::{Case, Trials};
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::Workspace;

use super::default_branch::DefaultBranch;
use crate::trials::{is_board_file, trials};

/// The commit that brought a branch's changes is looked for among so many that touch its files.
const MOST_CANDIDATES: usize = 100;

pub(crate) struct Comparer<'a> {
    pub workspace: &'a Workspace<'a>,
    /// An error where there is no `git` program. That matters only once there is work to compare.
    pub(super) trials: Result<Trials<'a>>,
    pub(super) may_fetch: bool,
    /// Where the remote's branches are, so that a landing which is tried again asks only once.
    pub(super) remote_tips: RefCell<BTreeMap<String, Option<Oid>>>,
}

impl<'a> Comparer<'a> {
    pub async fn open(workspace: &'a Workspace<'a>, may_fetch: bool) -> Comparer<'a> {
        let may_fetch = may_fetch && workspace.home_remote().is_some();
        let mut trials = trials(workspace).await;
        trials.iter_mut().for_each(|trials| trials.fills_gaps = may_fetch);
        Comparer { workspace, trials, may_fetch, remote_tips: RefCell::default() }
    }

    pub fn trials(&self) -> Result<&Trials<'a>> {
        self.trials.as_ref().map_err(Error::clone)
    }

    /// From then on each step that compares fails with a timeout.
    pub fn set_deadline(&mut self, deadline_ms: i64) {
        self.trials.iter_mut().for_each(|trials| trials.set_deadline(deadline_ms));
    }

    /// Fails where git is too old for a trial merge.
    pub async fn check_version(&self) -> Result {
        Ok(self.trials()?.check_version().await?)
    }

    pub async fn has(&self, commit: Oid) -> bool {
        let Ok(trials) = &self.trials else { return false };
        trials.has(commit).await
    }

    /// Whether a commit is here, or could be fetched: with its branch, or else by its hash.
    pub async fn obtain(&self, commit: Oid, branch: Option<&str>) -> bool {
        let Ok(trials) = &self.trials else { return false };
        if trials.has(commit).await {
            return true;
        }
        if self.may_fetch {
            let home = self.workspace.home_name();
            let _ = match branch {
                Some(name) => trials.fetch(home, &[name]).await,
                None => trials.fetch_commit(home, commit).await,
            };
        }
        trials.has(commit).await
    }

    /// The default branch's tip, with its history here. `None` where it has no commits.
    pub async fn tip_of(&self, default: &DefaultBranch) -> Option<Oid> {
        self.obtain(default.tip?, Some(&default.name)).await;
        default.tip
    }

    /// Where the work at `tip` has left the history of `commit`.
    pub async fn base(&self, commit: Oid, tip: Oid) -> Result<Oid> {
        self.trials()?.merge_base(commit, tip).await.map_err(|fault| {
            if fault.case == Case::OUT_OF_TIME {
                return fault.into();
            }
            let message =
                format!("commits {} and {} have no history in common here", commit.short(), tip.short());
            Error::failed(
                ErrorKind::NoBase,
                message,
                "run `git fetch`, and in a shallow clone add --unshallow",
            )
        })
    }

    /// The paths in which two commits or trees differ, apart from the board's own files.
    pub async fn differing(&self, from: Oid, to: Oid) -> Result<Vec<String>> {
        let changes = self.trials()?.changes(from, to).await?;
        Ok(changes.into_iter().map(|(path, _)| path).filter(|path| !is_board_file(path)).collect())
    }

    /// Whether `commit` has the changes of the work at `tip`. A squash or a rebase leaves a commit into which merging
    /// the work changes nothing. Later commits may have changed the same lines again, so earlier ones are tried too.
    pub async fn has_changes(&self, commit: Oid, tip: Oid) -> Result<bool> {
        let base = self.base(commit, tip).await?;
        let changed = self.differing(base, tip).await?;
        if changed.is_empty() {
            return Ok(true);
        }
        // That commit touches all of the work's files, so the first few find it.
        let paths: Vec<&str> = changed.iter().map(String::as_str).collect();
        let touching = self.trials()?.commits_touching((base, commit), &paths, &[]).await?;
        if touching.is_empty() {
            return Ok(false);
        }
        for &candidate in [commit].iter().chain(touching.iter().take(MOST_CANDIDATES)) {
            let is_unchanged_by_merge = async {
                let Some(merged) = self.merged_files(candidate, tip).await? else { return Ok(false) };
                Ok::<_, Error>(self.differing(candidate, merged).await?.is_empty())
            };
            if self.trials()?.remember(&format!("{candidate} has {tip}"), is_unchanged_by_merge).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether two versions of some work give the same files on top of `onto`, as they do after a clean rebase.
    pub async fn are_alike(&self, onto: Oid, one: Oid, other: Oid) -> Result<bool> {
        if one == other {
            return Ok(true);
        }
        match (self.merged_files(onto, one).await?, self.merged_files(onto, other).await?) {
            (Some(one), Some(other)) => Ok(self.differing(one, other).await?.is_empty()),
            _ => Ok(false),
        }
    }

    /// The paths in which the work at `tip` conflicts with `onto`.
    pub async fn conflicts(&self, onto: Oid, tip: Oid) -> Result<Vec<String>> {
        let own = self.trials()?.changes(self.base(onto, tip).await?, tip).await?;
        if own.iter().all(|(path, _)| !is_board_file(path)) && self.is_on_top(onto, tip).await? {
            return Ok(Vec::new());
        }
        Ok(self.trials()?.merge([onto, tip], onto).await?.1)
    }

    /// A tree or a commit with the files that the work at `tip` gives on top of `onto`, the board's own apart. `None`
    /// where they conflict.
    async fn merged_files(&self, onto: Oid, tip: Oid) -> Result<Option<Oid>> {
        if self.is_on_top(onto, tip).await? {
            return Ok(Some(tip));
        }
        let (tree, conflicts) = self.trials()?.merge([onto, tip], onto).await?;
        Ok(conflicts.iter().all(|path| is_board_file(path)).then_some(tree))
    }

    /// Whether `onto` has gained only the board's own files since `tip` left it. Even a git that is too old for a trial
    /// merge can tell that.
    async fn is_on_top(&self, onto: Oid, tip: Oid) -> Result<bool> {
        Ok(self.differing(self.base(onto, tip).await?, onto).await?.is_empty())
    }
}
