//! Whether a commit is on the default branch: what `card done` must know.

use agent_board_git::ObjectStore;
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::remote::{Fetched, tracked_default_branch};
use agent_board_sync::{USUAL_DEFAULTS, Workspace};

/// The commit that a person means by a hash, a branch or another revision.
pub(super) async fn resolve(workspace: &Workspace<'_>, revision: &str) -> Result<Oid> {
    if let Some(commit) = Oid::parse(&revision.to_ascii_lowercase()) {
        return Ok(commit);
    }
    let found = workspace.git.git().offline().commit_of(revision).await;
    let hint = match &found {
        Err(_) => "git is not installed, so give the commit's whole hash",
        _ => "run `git fetch`, or give the commit's whole hash",
    };
    found.ok().flatten().ok_or_else(|| {
        Error::refused(ErrorKind::UnknownCommit, format!("this clone has no commit {revision}"), hint)
    })
}

/// The branch that finished work is merged into.
pub(super) struct DefaultBranch<'a> {
    pub name: String,
    /// Where it is now, unless it has no commits.
    tip: Option<(ObjectStore<'a>, Oid)>,
}

impl<'a> DefaultBranch<'a> {
    pub async fn at_tip(workspace: &Workspace<'_>, tip: &Fetched<'a>) -> Self {
        if tip.home.is_none() {
            let name = tip.branch.name.clone();
            return DefaultBranch { name, tip: tip.commit.map(|commit| (tip.store.clone(), commit)) };
        }
        let tracked = tracked_default_branch(workspace).await;
        let tracked = tracked.as_deref().and_then(|reference| {
            reference.strip_prefix(&format!("refs/remotes/{}/", workspace.home_name()))
        });
        let name = tip.config.source_branch.as_deref().or(tracked).unwrap_or(USUAL_DEFAULTS[0]);
        DefaultBranch { name: name.to_owned(), tip: tip.home.clone() }
    }

    pub async fn of_clone(workspace: &'a Workspace<'a>) -> Self {
        let reference = tracked_default_branch(workspace).await.unwrap_or_default();
        let on_remote = reference.strip_prefix(&format!("refs/remotes/{}/", workspace.home_name()));
        let name =
            on_remote.or(reference.strip_prefix("refs/heads/")).unwrap_or(USUAL_DEFAULTS[0]).to_owned();
        let local = format!("refs/heads/{name}");
        let commit = workspace.git.reference(if on_remote.is_some() { &reference } else { &local });
        DefaultBranch { name, tip: commit.map(|commit| (workspace.git.objects(), commit)) }
    }

    /// Where it is now, unless it has no commits.
    pub fn commit(&self) -> Option<Oid> {
        self.tip.as_ref().map(|(_, commit)| *commit)
    }

    pub async fn check_has(&self, workspace: &Workspace<'_>, commit: Oid) -> Result {
        let mut verdict = match &self.tip {
            Some((store, tip)) => store.reaches(*tip, commit).await,
            None => Some(false),
        };
        if verdict.is_none() && self.is_in_clones_copy(workspace, commit).await {
            verdict = Some(true);
        }
        let short = &commit.to_string()[..10];
        let name = &self.name;
        let hint = match verdict {
            Some(true) => return Ok(()),
            Some(false) => "merge it first; after a squash or a rebase, name the commit that the merge made",
            None => "merge it first; if it is merged, run `git fetch` (in a shallow clone, with --unshallow)",
        };
        let seen = if verdict.is_none() { " as far as its history is here" } else { "" };
        Err(Error::refused(ErrorKind::NotMerged, format!("commit {short} is not on {name}{seen}"), hint))
    }

    /// A private cache holds only recent history. The clone may have the rest.
    async fn is_in_clones_copy(&self, workspace: &Workspace<'_>, commit: Oid) -> bool {
        let origin = workspace.home_remote();
        let tracked =
            workspace.git.reference(&format!("refs/remotes/{}/{}", workspace.home_name(), self.name));
        let Some((origin, tracked)) = origin.zip(tracked) else { return false };
        for (store, _) in workspace.transports().local_stores(&origin, &self.name) {
            if let Some(verdict) = store.reaches(tracked, commit).await {
                return verdict;
            }
        }
        false
    }
}
