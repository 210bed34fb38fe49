//! Where an item's work is: on the branches that it names, here or on the remote, and in its worker's checkout.

use std::collections::BTreeMap;

use agent_board_core::cards::REDACTED_BRANCH;
use agent_board_core::items::{Item, WorkItems};
use agent_board_git::{Filters, Repo, Status, Taken, Uncommitted};
use agent_board_host::{Oid, Result, paths};
use agent_board_index::Reader;

use super::changes::Changes;
use super::compare::Comparer;
use super::default_branch::DefaultBranch;
use crate::trials::is_board_file;

/// One version of some work.
#[derive(Debug, Clone)]
pub(crate) struct Place {
    /// `None` on a detached head, and for a commit that only the board names.
    pub branch: Option<String>,
    pub tip: Oid,
    /// The top of the worktree that has it checked out.
    pub worktree: Option<String>,
    /// The paths that differ from `tip` there, untracked ones too.
    pub uncommitted: BTreeMap<String, Uncommitted>,
}

impl Place {
    pub fn at(branch: Option<&str>, tip: Oid) -> Place {
        Place { branch: branch.map(str::to_owned), tip, worktree: None, uncommitted: BTreeMap::new() }
    }

    pub fn uncommitted_paths(&self) -> Vec<String> {
        self.uncommitted.keys().cloned().collect()
    }

    /// Those of them that git tracks.
    pub fn edited_paths(&self) -> Vec<String> {
        let tracked = self.uncommitted.iter().filter(|(_, change)| !change.is_untracked);
        tracked.map(|(path, _)| path.clone()).collect()
    }

    /// Whether a path is uncommitted, and only a filter that has not run could tell what git would store of it.
    pub fn is_filtered(&self, path: &str) -> bool {
        self.uncommitted.get(path).is_some_and(|change| change.is_filtered)
    }

    pub fn is_clean(&self) -> bool {
        self.uncommitted.is_empty()
    }

    pub fn is_named_by(&self, item: &Item) -> bool {
        self.branch.as_deref().is_some_and(|name| item.branches().contains(&name))
    }

    /// What a message calls it.
    pub fn name(&self) -> String {
        match (&self.branch, &self.worktree) {
            (Some(branch), _) => format!("the branch {branch}"),
            (None, Some(_)) => format!("the detached HEAD {}", self.tip.short()),
            (None, None) => format!("commit {}", self.tip.short()),
        }
    }
}

impl Comparer<'_> {
    pub fn is_here(&self, place: &Place) -> bool {
        place.worktree.as_deref() == Some(self.workspace.root())
    }

    /// This checkout, unless it has no commit yet. With no `git` program, only its branch's tip is known.
    pub async fn here(&self) -> Result<Option<Place>> {
        if self.trials.is_ok() {
            return self.in_worktree(self.workspace.root()).await;
        }
        let Some(branch) = self.workspace.git.branch() else { return Ok(None) };
        let worktree = Some(self.workspace.root().to_owned());
        Ok(self.committed_on(&branch).map(|place| Place { worktree, ..place }))
    }

    async fn in_worktree(&self, root: &str) -> Result<Option<Place>> {
        let status = self.trials()?.status(root, Filters::AsUsual).await?;
        Ok(status.map(|status| self.place_of(root, status)))
    }

    /// The work in a worktree, without what is no part of anyone's.
    pub fn place_of(&self, root: &str, status: Status) -> Place {
        let Status { head, branch, mut uncommitted } = status;
        // Some harnesses put their worktrees inside the checkout.
        let is_worktree = |path: &str| {
            let is_listed =
                |repo: &Repo| repo.worktrees(self.workspace.host).contains(&paths::resolve(root, path));
            path.ends_with('/') && self.workspace.repo().is_some_and(is_listed)
        };
        uncommitted.retain(|path, _| !is_board_file(path) && !is_worktree(path));
        Place { branch, tip: head, worktree: Some(root.to_owned()), uncommitted }
    }

    /// Each of these branches as the clone and the remote have it. A version that the other has replaced is left out.
    /// A branch that is nowhere was deleted after its merge, or never made, or never pushed.
    pub async fn on_branches(&self, names: &[&str]) -> Result<Vec<Place>> {
        let mut places = Vec::new();
        for &name in names.iter().filter(|name| **name != REDACTED_BRANCH) {
            let mut local = self.local(name).await?;
            let mut remote = self.remote_tip(name).await;
            if let Some((own, pushed)) = local.as_ref().zip(remote) {
                if self.has_had(name, pushed).await {
                    remote = None;
                } else if own.is_clean() && self.remote_has_had(name, own.tip, pushed).await {
                    local = None;
                }
            }
            places.extend(local);
            places.extend(remote.map(|tip| Place::at(Some(name), tip)));
        }
        Ok(places)
    }

    /// A branch as the clone has it.
    pub async fn local(&self, name: &str) -> Result<Option<Place>> {
        let workspace = self.workspace;
        if workspace.git.branch().as_deref() == Some(name) {
            return self.here().await;
        }
        match workspace.repo().and_then(|repo| repo.worktree_on(workspace.host, name)) {
            Some(worktree) if self.trials.is_ok() => self.in_worktree(&worktree.root).await,
            _ => Ok(self.committed_on(name)),
        }
    }

    /// The clone's branch, with no look at any worktree.
    fn committed_on(&self, name: &str) -> Option<Place> {
        let tip = self.workspace.git.reference(&format!("refs/heads/{name}"))?;
        Some(Place::at(Some(name), tip))
    }

    /// Whether the clone's branch has this commit, or had it before a rebase.
    pub async fn has_had(&self, name: &str, commit: Oid) -> bool {
        let Ok(trials) = &self.trials else { return false };
        trials.was_on(&format!("refs/heads/{name}"), commit).await
    }

    async fn remote_has_had(&self, name: &str, commit: Oid, pushed: Oid) -> bool {
        let Ok(trials) = &self.trials else { return false };
        trials.is_ancestor(commit, pushed).await || trials.was_on(&self.tracking_ref(name), commit).await
    }

    /// A branch's tip as far as the clone knows it.
    pub fn known_tip(&self, name: &str) -> Option<Oid> {
        let git = &self.workspace.git;
        git.reference(&format!("refs/heads/{name}")).or_else(|| git.reference(&self.tracking_ref(name)))
    }

    fn tracking_ref(&self, name: &str) -> String {
        format!("refs/remotes/{}/{name}", self.workspace.home_name())
    }

    /// Where the remote cannot be asked, the clone's last knowledge of it counts.
    pub async fn remote_tip(&self, name: &str) -> Option<Oid> {
        self.workspace.home_remote()?;
        if let Some(known) = self.remote_tips.borrow().get(name) {
            return *known;
        }
        let listed = match &self.trials {
            Ok(trials) if self.may_fetch => {
                trials.tips(self.workspace.home_name(), &[name.to_owned()]).await.ok()
            }
            _ => None,
        };
        let tip = match listed {
            Some(listed) => listed.into_iter().find(|(found, _)| found == name).map(|(_, tip)| tip),
            None => self.workspace.git.reference(&self.tracking_ref(name)),
        };
        if let Some(tip) = tip {
            self.obtain(tip, Some(name)).await;
        }
        self.remote_tips.borrow_mut().insert(name.to_owned(), tip);
        tip
    }

    /// Adds this checkout to the places of an item's branches, since its worker may not have kept to those. It is left
    /// out only where those were found, and the worker has gone on to the branch of another item.
    pub async fn add_checkout(
        &self,
        places: &mut Vec<Place>,
        items: &WorkItems<'_, Reader<'_>>,
        item: &Item<'_>,
    ) -> Result {
        if places.iter().any(|place| self.is_here(place)) {
            return Ok(());
        }
        if places.is_empty() || !self.is_on_another_item(items, item)? {
            places.extend(self.here().await?);
        }
        Ok(())
    }

    pub fn is_on_another_item(&self, items: &WorkItems<'_, Reader<'_>>, item: &Item) -> Result<bool> {
        let Some(branch) = self.workspace.git.branch() else { return Ok(false) };
        Ok(items.on_branch(&branch)?.iter().any(|other| other.package != item.package && other.is_in_hand()))
    }

    /// Whether `commit`, which is on the default branch, has all that is committed at a place.
    pub async fn is_merged(&self, place: &Place, default: &DefaultBranch, commit: Oid) -> Result<bool> {
        if self.trials.is_err() {
            let up_to_commit = DefaultBranch { tip: Some(commit), ..default.clone() };
            if up_to_commit.check_has(self.workspace, place.tip).await.is_ok() {
                return Ok(true);
            }
        }
        self.tip_of(default).await;
        self.has_changes(commit, place.tip).await
    }

    /// Whether a place has anything that the default branch lacks, committed or not.
    pub async fn has_work(&self, place: &Place, default: &DefaultBranch) -> Result<bool> {
        let Some(tip) = default.tip else { return Ok(true) };
        Ok(!place.is_clean() || !self.is_merged(place, default, tip).await?)
    }

    /// The paths that a place changes since it left the history of `commit`, committed or not, in order.
    pub async fn changed_paths(&self, place: &Place, commit: Oid) -> Result<Vec<String>> {
        let mut paths = self.differing(self.base(commit, place.tip).await?, place.tip).await?;
        paths.extend(place.uncommitted_paths());
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }

    /// What a place has changed since `base`, committed or not.
    pub async fn changes_since(&self, base: Oid, place: &Place) -> Result<Changes> {
        let committed = self.trials()?.changes(base, place.tip).await?;
        Ok(Changes::of(self.workspace.host, committed, place))
    }

    /// A commit that has these of a place's uncommitted files too.
    pub async fn snapshot<'p>(
        &self,
        place: &Place,
        needed: impl IntoIterator<Item = (&'p str, Taken)>,
    ) -> Result<Oid> {
        let Some(root) = &place.worktree else { return Ok(place.tip) };
        let change = |(path, taken)| Some((place.uncommitted.get(path)?, taken));
        let changes: Vec<(&Uncommitted, Taken)> = needed.into_iter().filter_map(change).collect();
        Ok(self.trials()?.snapshot(root, place.tip, &changes).await?)
    }

    /// A commit that merges with `onto` as a place would with its uncommitted files.
    pub async fn stand_in(&self, place: &Place, onto: Oid) -> Result<Oid> {
        if place.is_clean() {
            return Ok(place.tip);
        }
        let base = self.base(onto, place.tip).await?;
        let landed = self.changes_since(base, &Place::at(None, onto)).await?;
        self.snapshot(place, self.changes_since(base, place).await?.needed(place, &landed)).await
    }
}
