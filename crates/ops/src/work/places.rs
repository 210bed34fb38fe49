//! Where an item's work is: on the branches that it names, here or on the remote, and in its worker's checkout.

use agent_board_core::cards::REDACTED_BRANCH;
use agent_board_core::items::{Item, WorkItems};
use agent_board_host::{Oid, Result, paths};
use agent_board_index::Reader;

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
    /// The tracked paths that differ from `tip` there.
    pub changed: Vec<String>,
    /// The paths there that are neither tracked nor ignored.
    pub untracked: Vec<String>,
}

impl Place {
    pub fn at(branch: Option<&str>, tip: Oid) -> Place {
        Place {
            branch: branch.map(str::to_owned),
            tip,
            worktree: None,
            changed: Vec::new(),
            untracked: Vec::new(),
        }
    }

    pub fn uncommitted(&self) -> Vec<String> {
        [self.changed.as_slice(), &self.untracked].concat()
    }

    pub fn is_clean(&self) -> bool {
        self.changed.is_empty() && self.untracked.is_empty()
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
        let Some(mut status) = self.trials()?.status(root).await? else { return Ok(None) };
        status.changed.retain(|path| !is_board_file(path));
        // Some harnesses put their worktrees inside the checkout.
        let worktrees =
            self.workspace.repo().map(|repo| repo.worktrees(self.workspace.host)).unwrap_or_default();
        let is_worktree = |path: &str| worktrees.contains(&paths::resolve(root, path));
        status.untracked.retain(|path| !is_board_file(path) && !is_worktree(path));
        Ok(Some(Place {
            branch: status.branch,
            tip: status.head,
            worktree: Some(root.to_owned()),
            changed: status.changed,
            untracked: status.untracked,
        }))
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
        paths.extend(place.uncommitted());
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }

    /// A commit that has a place's uncommitted files too.
    pub async fn whole(&self, place: &Place) -> Result<Oid> {
        let Some(root) = place.worktree.as_ref().filter(|_| !place.is_clean()) else { return Ok(place.tip) };
        let snapshot = self.trials()?.snapshot(root, is_board_file).await?;
        Ok(snapshot.map_or(place.tip, |snapshot| snapshot.commit))
    }
}
