//! Whether a commit has the changes of a card's branch, by a merge, a squash or a rebase.

use std::cell::RefCell;
use std::collections::BTreeMap;

use agent_board_core::cards::{Card, Cards, REDACTED_BRANCH};
use agent_board_git::{Fault, Trials};
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::Workspace;

use crate::trials::{is_board_file, trials};

/// The commit that brought a branch's changes is looked for among so many that touch its files.
const MOST_CANDIDATES: usize = 100;
/// That commit touches all of those files, so a few of them find it.
const MOST_PATHS: usize = 50;

/// Remembers where the branches are, so that a landing which is tried again asks the remote only once.
pub(super) struct WorkBranches<'a> {
    workspace: &'a Workspace<'a>,
    tips: RefCell<BTreeMap<String, Option<Oid>>>,
}

impl<'a> WorkBranches<'a> {
    pub fn new(workspace: &'a Workspace<'a>) -> Self {
        WorkBranches { workspace, tips: RefCell::default() }
    }

    /// Refuses where `commit` lacks a card's work, and warns where that cannot be told.
    pub async fn check(&self, cards: &Cards, card: &Card, commit: Oid, default: &str) -> Result<Vec<String>> {
        let named = card.branches();
        let mut warnings = Vec::new();
        for name in &named {
            warnings.extend(self.check_in(name, commit, default).await?);
        }
        if named.contains(&REDACTED_BRANCH) {
            warnings.push(format!(
                "a branch of {} was redacted, so it was not compared with the commit",
                card.id()
            ));
        }
        // A task has had no report, so the only branch that it names may be a proposal that nobody took up.
        let is_none_found = named.iter().all(|name| !matches!(self.tips.borrow().get(*name), Some(Some(_))));
        let is_of_a_card = |name: &String| cards.iter().any(|card| card.branches().contains(&name.as_str()));
        let current = self.workspace.work_branch().await.filter(|name| !is_of_a_card(name));
        if let Some(name) = current
            && !card.needs_review()
            && is_none_found
        {
            let hint = format!(
                "merge {name} into {default} and push that; or if it is not this task's branch, switch to {default} first"
            );
            let checked = self.check_in(&name, commit, default).await;
            warnings.extend(checked.map_err(|error| Error { hint, ..error })?);
        }
        Ok(warnings)
    }

    /// Refuses where the branch can be seen and `commit` lacks its changes. Gives a warning where that
    /// cannot be told. A branch that is nowhere was deleted after its merge, or never made.
    async fn check_in(&self, name: &str, commit: Oid, default: &str) -> Result<Option<String>> {
        let doubt = |why: Error| {
            Ok(Some(format!("the branch {name} was not compared with the commit: {}", why.message)))
        };
        let trials = match trials(self.workspace).await {
            _ if self.workspace.repo().is_none() => return Ok(None),
            Ok(trials) => trials,
            Err(error) => return doubt(error),
        };
        let Some(tip) = self.tip(&trials, name).await else { return Ok(None) };
        self.fetch(&trials, default, commit).await;
        match has_changes(&trials, commit, tip).await {
            Err(fault) => doubt(fault.into()),
            Ok(true) => Ok(None),
            Ok(false) => {
                let message =
                    format!("commit {:.10} lacks the changes of the branch {name}", commit.to_string());
                let hint = format!(
                    "merge {name} into {default} and push that; or delete the branch, if it is out of date"
                );
                Err(Error::refused(ErrorKind::NotMerged, message, hint))
            }
        }
    }

    /// The remote's tip, unless this clone's own branch has gone further or the remote has none.
    async fn tip(&self, trials: &Trials<'_>, name: &str) -> Option<Oid> {
        if let Some(known) = self.tips.borrow().get(name) {
            return *known;
        }
        let local = self.workspace.git.reference(&format!("refs/heads/{name}"));
        let tip = match (self.remote_tip(trials, name).await, local) {
            (Some(remote), Some(local))
                if trials.merge_bases(remote, local).await.is_ok_and(|bases| bases == [remote]) =>
            {
                Some(local)
            }
            (remote, local) => remote.or(local),
        };
        self.tips.borrow_mut().insert(name.to_owned(), tip);
        tip
    }

    async fn remote_tip(&self, trials: &Trials<'_>, name: &str) -> Option<Oid> {
        let home = self.workspace.home_remote()?.name?;
        let Ok(listed) = trials.tips(&home, &[name.to_owned()]).await else {
            return self.workspace.git.reference(&format!("refs/remotes/{home}/{name}"));
        };
        let (_, tip) = listed.into_iter().find(|(found, _)| found == name)?;
        self.fetch(trials, name, tip).await;
        Some(tip)
    }

    /// A failure shows later, as history that is missing.
    async fn fetch(&self, trials: &Trials<'_>, name: &str, commit: Oid) {
        if !trials.has(commit).await {
            let _ = trials.fetch(self.workspace.home_name(), &[name]).await;
        }
    }
}

/// A squash or a rebase leaves a commit into which merging the branch changes nothing. Later commits may have
/// changed the same lines again, so those before `commit` are tried too.
async fn has_changes(trials: &Trials<'_>, commit: Oid, tip: Oid) -> Result<bool, Fault> {
    let base = trials.merge_bases(commit, tip).await?[0];
    let changes = trials.changes(base, tip).await?;
    let changed: Vec<&str> = changes
        .iter()
        .map(|(path, _)| path.as_str())
        .filter(|path| !is_board_file(path))
        .take(MOST_PATHS)
        .collect();
    if changed.is_empty() {
        return Ok(true);
    }
    let touching = trials.commits_touching(base, commit, &changed).await?;
    if touching.is_empty() {
        return Ok(false);
    }
    for candidate in [commit].iter().chain(touching.iter().take(MOST_CANDIDATES)) {
        let (tree, conflicts) = trials.merge(*candidate, tip).await?;
        let added = trials.changes(*candidate, tree).await?;
        if conflicts.iter().chain(added.iter().map(|(path, _)| path)).all(|path| is_board_file(path)) {
            return Ok(true);
        }
    }
    Ok(false)
}
