//! The branch that finished work is merged into.

use agent_board_git::ObjectStore;
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::{USUAL_DEFAULTS, Workspace, remote};

/// The commit that a person means by a hash, a branch or another revision.
pub(crate) async fn resolve(workspace: &Workspace<'_>, revision: &str) -> Result<Oid> {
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

/// Fetches a branch's objects where the clone lacks this commit of it. Another clone on this machine may have told us of
/// the commit, and a comparison keeps what it fetches to itself.
pub(crate) async fn bring_into_clone(workspace: &Workspace<'_>, commit: Oid, branch: &str) -> Result {
    if workspace.git.git().offline().commit_of(&commit.to_string()).await?.is_none() {
        workspace.transports().upstream().await?.fetch(branch).await?;
    }
    Ok(())
}

#[derive(Clone)]
pub(crate) struct DefaultBranch {
    pub name: String,
    /// `None` where it has no commits.
    pub tip: Option<Oid>,
}

impl DefaultBranch {
    /// The home remote's as it was last fetched, or with no such remote the clone's own.
    pub async fn known(workspace: &Workspace<'_>) -> DefaultBranch {
        if let Some((name, tip)) = remote::home_tip(workspace).await {
            return DefaultBranch { name, tip: Some(tip) };
        }
        let reference = remote::tracked_default_branch(workspace).await.unwrap_or_default();
        match reference.strip_prefix("refs/heads/") {
            Some(name) => DefaultBranch { name: name.to_owned(), tip: workspace.git.reference(&reference) },
            None => {
                let name = remote::home_branch(workspace).map(|branch| branch.name);
                DefaultBranch { name: name.unwrap_or(USUAL_DEFAULTS[0].to_owned()), tip: None }
            }
        }
    }

    /// The same with its tip, whose history is then in the clone. Fails where it has no commits.
    pub async fn with_tip(workspace: &Workspace<'_>) -> Result<(DefaultBranch, Oid)> {
        let default = DefaultBranch::known(workspace).await;
        let Some(tip) = default.tip else {
            let message = format!("the default branch {} has no commits", default.name);
            return Err(Error::failed(ErrorKind::NoBase, message, "push a first commit to it"));
        };
        bring_into_clone(workspace, tip, &default.name).await?;
        Ok((default, tip))
    }

    /// Refuses a commit that is not on it. This needs no `git` program.
    pub async fn check_has(&self, workspace: &Workspace<'_>, commit: Oid) -> Result {
        let mut verdict = match self.tip {
            Some(tip) => self.reaches(workspace, tip, commit).await,
            None => Some(false),
        };
        // A private cache holds only recent history. The clone's own copy of the branch may have the rest.
        let tracked =
            workspace.git.reference(&format!("refs/remotes/{}/{}", workspace.home_name(), self.name));
        if let Some(tracked) = tracked
            && verdict.is_none()
            && self.reaches(workspace, tracked, commit).await == Some(true)
        {
            verdict = Some(true);
        }
        let hint = match verdict {
            Some(true) => return Ok(()),
            Some(false) => "merge it first; after a squash or a rebase, name the commit that the merge made",
            None => "merge it first; if it is merged, run `git fetch` (in a shallow clone, with --unshallow)",
        };
        let seen = if verdict.is_none() { " as far as its history is here" } else { "" };
        let message = format!("commit {} is not on {}{seen}", commit.short(), self.name);
        Err(Error::refused(ErrorKind::NotMerged, message, hint))
    }

    /// `None` where no store on this machine has the history to tell.
    async fn reaches(&self, workspace: &Workspace<'_>, tip: Oid, commit: Oid) -> Option<bool> {
        let stores: Vec<ObjectStore> = match workspace.home_remote() {
            Some(home) => {
                let stores = workspace.transports().local_stores(&home, &self.name);
                stores.into_iter().map(|(store, _)| store).collect()
            }
            None => vec![workspace.git.objects()],
        };
        for store in stores {
            if let Some(verdict) = store.reaches(tip, commit).await {
                return Some(verdict);
            }
        }
        None
    }
}
