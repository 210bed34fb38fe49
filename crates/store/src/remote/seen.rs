//! What this machine last saw of a branch. All clones of a remote share it.

use agent_board_core::layout;
use agent_board_core::limits::INPUT_BYTES;
use agent_board_git::{ObjectStore, Remote};
use agent_board_host::disk::{Keep, checked_json};
use agent_board_host::{Lock, Oid, Result};
use serde::{Deserialize, Serialize};

use super::mirror::Mirror;
use super::{USUAL_DEFAULTS, fetch_lock, freshness};
use crate::index::{Layer, Trust, is_outdated, outdated};
use crate::{BoardConfig, Branch, Tree, Workspace};

impl Branch {
    fn file(&self, workspace: &Workspace) -> String {
        workspace.state().cache(&format!("seen-{}", self.key()))
    }

    /// The clone's own remote-tracking branch, and when it was written.
    fn tracking(&self, workspace: &Workspace) -> Option<(Oid, i64)> {
        let name = format!("refs/remotes/{}/{}", self.remote.name.as_ref()?, self.name);
        workspace.repo()?.reference(workspace.host, &name)
    }
}

/// A branch's tip, as a fetch found it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Seen {
    /// `None` where the remote has no such branch.
    pub commit: Option<Oid>,
    pub config: Option<String>,
    pub at_ms: i64,
    /// Whether it has signers or signatures.
    #[serde(default)]
    pub has_identity: bool,
    /// Whether it has entries or an archive.
    #[serde(default)]
    pub has_notes: bool,
}

impl Seen {
    pub fn load(workspace: &Workspace, branch: &Branch) -> Option<Seen> {
        workspace.host.read_json(&branch.file(workspace))
    }

    pub async fn of(store: &ObjectStore<'_>, commit: Option<Oid>, at_ms: i64) -> Result<Seen> {
        let (config, has_identity) = match commit {
            Some(commit) => (
                store.file(commit, layout::CONFIG, INPUT_BYTES).await?,
                Mirror::is_needed(store, commit).await?,
            ),
            None => (None, false),
        };
        let mut has_notes = false;
        if let Some(commit) = commit {
            let holds_notes = |name: &str| {
                [layout::ENTRIES, layout::ARCHIVE].iter().any(|folder| layout::file_name(folder) == name)
            };
            store.list(commit, layout::BOARD, &mut |entry| has_notes |= holds_notes(&entry.name())).await?;
        }
        Ok(Seen {
            commit,
            has_notes,
            config: config.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            at_ms,
            has_identity,
        })
    }

    /// The caller holds the fetch lock, so that an older tip never replaces a newer one.
    pub fn save(&self, workspace: &Workspace, branch: &Branch) {
        let file = branch.file(workspace);
        let written = workspace.host.replace(&file, checked_json(self).as_bytes(), Keep::Disposable);
        // No saved tip is better than an old one that passes for new.
        let _ = written.or_else(|_| workspace.host.files.remove_file(&file));
    }

    /// The newest tip: ours, or the clone's own where the user has fetched since.
    pub async fn current(workspace: &Workspace<'_>, branch: &Branch) -> Option<Seen> {
        let seen = Seen::load(workspace, branch);
        let newer = match &seen {
            Some(seen) => seen.overtaken(workspace, branch).await,
            None => {
                let (store, commit) = find_in_clone(workspace, branch).await?;
                Seen::of(&store, Some(commit), branch.tracking(workspace).map_or(0, |(_, at_ms)| at_ms))
                    .await
                    .ok()
            }
        };
        let Some(newer) = newer else { return seen };
        if let Some(_lock) = Lock::try_take(workspace.host, &fetch_lock(workspace))
            && Seen::load(workspace, branch).map(|now| now.at_ms) == seen.map(|then| then.at_ms)
        {
            Mirror::keep_up(workspace, branch, &newer, None).await;
            newer.save(workspace, branch);
        }
        Some(newer)
    }

    async fn overtaken(&self, workspace: &Workspace<'_>, branch: &Branch) -> Option<Seen> {
        let (tracked, at_ms) = branch
            .tracking(workspace)
            .filter(|(tracked, at_ms)| self.commit != Some(*tracked) && *at_ms > self.at_ms)?;
        let judged_file = workspace.state().cache(&format!("judged-{}", branch.key()));
        let mut judged: Vec<Oid> = workspace.host.read_json(&judged_file).unwrap_or_default();
        if judged.contains(&tracked) {
            return None;
        }
        if let Some(ours) = self.commit
            && !is_ancestor(workspace, ours, tracked).await
        {
            // Older, or rewritten: only the remote can tell.
            judged.insert(0, tracked);
            judged.truncate(16);
            workspace.host.cache_json(&judged_file, &judged);
            freshness::make_due(workspace);
            return None;
        }
        Seen::of(&workspace.git.objects(), Some(tracked), at_ms).await.ok()
    }
}

async fn is_ancestor(workspace: &Workspace<'_>, older: Oid, newer: Oid) -> bool {
    workspace.git.git().offline().check_ancestor(older, newer).await.is_ok()
}

/// Each tip of a branch that this machine or this clone last had.
pub(super) fn known_tips(workspace: &Workspace, branch: &Branch) -> Vec<Oid> {
    let last = Seen::load(workspace, branch)
        .map_or_else(|| branch.tracking(workspace).map(|(tip, _)| tip), |seen| seen.commit);
    let mut tips = Vec::from_iter(last);
    for (_, tip) in workspace.transports().local_stores(&branch.remote, &branch.name) {
        tips.extend(tip.filter(|tip| !tips.contains(tip)));
    }
    tips
}

/// With no saved tip: the newer of our own last fetch and the clone's remote-tracking branch.
async fn find_in_clone<'a>(workspace: &'a Workspace<'a>, branch: &Branch) -> Option<(ObjectStore<'a>, Oid)> {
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

/// The home remote's default branch, as last heard.
pub fn home_branch(workspace: &Workspace) -> Option<Branch> {
    let remote = workspace.home_remote()?;
    Some(Branch { name: default_branch(workspace, &remote)?, remote })
}

/// Its name and its tip.
pub async fn home_tip(workspace: &Workspace<'_>) -> Option<(String, Oid)> {
    let branch = home_branch(workspace)?;
    let seen = Seen::current(workspace, &branch).await.and_then(|seen| seen.commit);
    let tip = seen.or(branch.tracking(workspace).map(|(tip, _)| tip))?;
    Some((branch.name, tip))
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
    workspace.state().cache(&format!("default-{}", remote.key))
}

impl Workspace<'_> {
    /// The files of the remote's board as last fetched, for commands that do not trust the index.
    pub async fn last_fetched(&self) -> Tree<'_> {
        let found = async {
            let branch = self.config().await.board()?;
            let commit = Seen::current(self, &branch).await?.commit?;
            match store_with(self, &branch, commit).await {
                Some(store) => Some((store, commit)),
                None => find_in_clone(self, &branch).await,
            }
        };
        found.await.map_or(Tree::Empty, |(store, commit)| Tree::Commit(store, commit))
    }
}

/// The index of the board as last fetched. It uses no network.
pub async fn layer(workspace: &Workspace<'_>, config: &BoardConfig, trust: Trust) -> Result<Option<Layer>> {
    let Some(branch) = config.board() else { return Ok(None) };
    let leaks = &config.settings.leaks;
    // Opened first, so that it cannot be newer than the commit.
    let saved = Layer::saved_of(workspace, &branch.key(), leaks, trust);
    let Some(commit) = Seen::current(workspace, &branch).await.and_then(|seen| seen.commit) else {
        return Ok(None);
    };
    if let Some((layer, _)) = saved.filter(|(_, shown)| *shown == commit) {
        return Ok(Some(layer));
    }
    for (store, _) in workspace.transports().local_stores(&branch.remote, &branch.name) {
        if store.has(commit).await {
            match Layer::of_commit(workspace, &branch.key(), (&store, commit), leaks, trust).await {
                Err(error) if !is_outdated(&error) => {}
                built => return built.map(Some),
            }
        }
    }
    // Another clone has the objects. It may be writing the layer right now; if not, we start again.
    let _lock =
        Lock::take(workspace.host, &fetch_lock(workspace), workspace.now_ms() + freshness::READER_IDLE_MS)
            .await;
    let commit = Seen::load(workspace, &branch).and_then(|seen| seen.commit);
    match Layer::saved_of(workspace, &branch.key(), leaks, trust) {
        // Where a fetch has not helped, an older layer still knows more than this clone's own refs.
        Some((layer, shown)) if Some(shown) == commit || trust != Trust::Full => return Ok(Some(layer)),
        Some(_) => {}
        None => drop(workspace.host.files.remove_file(&branch.file(workspace))),
    }
    if trust == Trust::None {
        return Ok(None);
    }
    freshness::make_due(workspace);
    Err(outdated())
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
    for name in names.chain(repo.branch(workspace.host).filter(|_| folder == "refs/heads")) {
        let reference = format!("{folder}/{name}");
        if workspace.git.reference(&reference).is_some() {
            return Some(reference);
        }
    }
    None
}
