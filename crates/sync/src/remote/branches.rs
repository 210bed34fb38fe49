//! What the clone and the private caches know of a remote's branches, with no request.

use agent_board_git::{ObjectStore, Remote, Repo};
use agent_board_host::state::Cache;
use agent_board_host::{Host, Oid};

use crate::config::{Branch, USUAL_DEFAULTS};
use crate::workspace::Workspace;

impl Branch {
    /// The clone's own remote-tracking branch, and when it was written.
    pub(super) fn tracking(&self, workspace: &Workspace) -> Option<(Oid, i64)> {
        let name = format!("refs/remotes/{}/{}", self.remote.name.as_ref()?, self.name);
        workspace.repo()?.reference(workspace.host, &name)
    }
}

/// The home remote's default branch, as last heard.
pub fn home_branch(workspace: &Workspace) -> Option<Branch> {
    let remote = workspace.home_remote()?;
    Some(Branch { name: default_branch(workspace, &remote)?, remote })
}

/// The default branch of a remote as last heard, by us or by the clone.
pub(super) fn default_branch(workspace: &Workspace, remote: &Remote) -> Option<String> {
    let repo = workspace.repo()?;
    let is_tracked = |name: &&&str| {
        Branch { remote: remote.clone(), name: name.to_string() }.tracking(workspace).is_some()
    };
    (workspace.host.read_json(&default_branch_file(workspace, remote)))
        .or_else(|| repo.remote_head(workspace.host, remote.name.as_ref()?))
        .or_else(|| USUAL_DEFAULTS.iter().find(is_tracked).map(|name| name.to_string()))
}

pub(super) fn default_branch_file(workspace: &Workspace, remote: &Remote) -> String {
    workspace.state().cache(Cache::DefaultBranch(&remote.key))
}

pub(super) async fn is_ancestor(workspace: &Workspace<'_>, older: Oid, newer: Oid) -> bool {
    workspace.git.git().offline().check_ancestor(older, newer).await.is_ok()
}

/// The newer of our own last fetch and the clone's remote-tracking branch.
pub(super) async fn find_in_clone<'a>(
    workspace: &'a Workspace<'a>,
    branch: &Branch,
) -> Option<(ObjectStore<'a>, Oid)> {
    let stores = workspace.transports().local_stores(&branch.remote, &branch.name);
    let mut commits: Vec<Oid> = stores.iter().filter_map(|(_, commit)| *commit).collect();
    if let Some((tracked, _)) = branch.tracking(workspace) {
        let is_newer = commits.first().is_none_or(|ours| *ours == tracked)
            || is_ancestor(workspace, commits[0], tracked).await;
        commits.insert(if is_newer { 0 } else { commits.len() }, tracked);
    }
    for commit in commits {
        for (store, _) in &stores {
            if store.has(commit).await {
                return Some((store.clone(), commit));
            }
        }
    }
    None
}

/// A database on this machine that has the commit.
pub(super) async fn store_with<'a>(
    workspace: &'a Workspace<'a>,
    branch: &Branch,
    commit: Oid,
) -> Option<ObjectStore<'a>> {
    for (store, _) in workspace.transports().local_stores(&branch.remote, &branch.name) {
        if store.has(commit).await {
            return Some(store);
        }
    }
    None
}

/// The clone's own ref for the default branch: the home remote's, or with no such remote a local one.
pub async fn tracked_default_branch(workspace: &Workspace<'_>) -> Option<String> {
    let repo = workspace.repo()?;
    let home = workspace.home_name();
    let folder = workspace.home_remote().map_or("refs/heads".to_owned(), |_| format!("refs/remotes/{home}"));
    let names = repo
        .remote_head(workspace.host, home)
        .into_iter()
        .chain(USUAL_DEFAULTS.iter().map(|name| name.to_string()));
    let checked_out =
        if workspace.home_remote().is_none() { branch_of_main_worktree(workspace.host, repo) } else { None };
    for name in names.chain(checked_out) {
        let reference = format!("{folder}/{name}");
        if workspace.git.reference(&reference).is_some() {
            return Some(reference);
        }
    }
    None
}

/// A linked worktree is usually on a branch of work.
fn branch_of_main_worktree(host: Host, repo: &Repo) -> Option<String> {
    let main = repo
        .main_worktree()
        .filter(|root| *root != repo.root)
        .and_then(|root| Repo::discover(host, root, false));
    main.as_ref().unwrap_or(repo).branch(host)
}
