//! What this machine last saw of a branch. All clones of a remote share it.

use agent_board_core::config::Config;
use agent_board_core::layout;
use agent_board_core::limits::INPUT_BYTES;
use agent_board_git::ObjectStore;
use agent_board_host::disk::{Keep, checked_json};
use agent_board_host::state::Cache;
use agent_board_host::{Lock, Oid, Result};
use agent_board_index::Mirror;
use serde::{Deserialize, Serialize};

use super::branches::{find_in_clone, home_branch, is_ancestor, store_with};
use super::last_fetch;
use super::last_fetch::fetch_lock;
use crate::config::Branch;
use crate::workspace::Workspace;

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
    pub fn file(workspace: &Workspace, branch: &Branch) -> String {
        workspace.state().cache(Cache::Seen(&branch.key()))
    }

    pub fn load(workspace: &Workspace, branch: &Branch) -> Option<Seen> {
        workspace.host.read_json(&Seen::file(workspace, branch))
    }

    /// Whether the last fetch of a branch found notes there.
    pub fn had_notes(workspace: &Workspace, branch: &Branch) -> bool {
        Seen::load(workspace, branch).is_some_and(|seen| seen.has_notes)
    }

    /// `commit` is `None` where the remote has no such branch.
    pub async fn of(store: &ObjectStore<'_>, commit: Option<Oid>, at_ms: i64) -> Result<Seen> {
        let Some(tip) = commit else {
            return Ok(Seen { commit, config: None, at_ms, has_identity: false, has_notes: false });
        };
        let config = store.file(tip, layout::CONFIG, INPUT_BYTES).await?;
        let config = config.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let has_identity = Mirror::is_needed(store, tip).await?;
        let note_folders = [layout::ENTRIES, layout::ARCHIVE].map(layout::file_name);
        let mut has_notes = false;
        store
            .list(tip, layout::BOARD, &mut |entry| has_notes |= note_folders.contains(&&*entry.name()))
            .await?;
        Ok(Seen { commit, config, at_ms, has_identity, has_notes })
    }

    /// The `version` in the branch's own copy of the configuration. An archive raises it.
    pub fn version(&self) -> u32 {
        self.config.as_ref().map_or(1, |text| Config::parse(text.as_bytes()).version.get())
    }

    /// Saves the branch's signatures first, so that no reader finds the tip without them. Without `store`, it looks
    /// for one that has the commit. The caller holds the fetch lock, so that an older tip never replaces a newer one.
    pub async fn save(&self, workspace: &Workspace<'_>, branch: &Branch, store: Option<&ObjectStore<'_>>) {
        if let Some(commit) = self.commit
            && self.has_identity
        {
            save_mirror(workspace, branch, commit, store).await;
        }
        let file = Seen::file(workspace, branch);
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
            newer.save(workspace, branch, None).await;
        }
        Some(newer)
    }

    /// The clone's tracking branch, where the user's own fetch has taken that past this tip.
    async fn overtaken(&self, workspace: &Workspace<'_>, branch: &Branch) -> Option<Seen> {
        let (tracked, at_ms) = branch
            .tracking(workspace)
            .filter(|(tracked, at_ms)| self.commit != Some(*tracked) && *at_ms > self.at_ms)?;
        let unrelated_file = workspace.state().cache(Cache::Unrelated(&branch.key()));
        let mut unrelated: Vec<Oid> = workspace.host.read_json(&unrelated_file).unwrap_or_default();
        if unrelated.contains(&tracked) {
            return None;
        }
        if let Some(ours) = self.commit
            && !is_ancestor(workspace, ours, tracked).await
        {
            // Older, or rewritten: only the remote can tell.
            unrelated.insert(0, tracked);
            unrelated.truncate(16);
            workspace.host.cache_json(&unrelated_file, &unrelated);
            last_fetch::make_due(workspace);
            return None;
        }
        Seen::of(&workspace.git.objects(), Some(tracked), at_ms).await.ok()
    }
}

async fn save_mirror(
    workspace: &Workspace<'_>,
    branch: &Branch,
    commit: Oid,
    store: Option<&ObjectStore<'_>>,
) {
    let saved = Mirror::saved(workspace, &branch.key());
    if saved.commit() == Some(commit) {
        return;
    }
    saved.discard(workspace);
    let found = if store.is_none() { store_with(workspace, branch, commit).await } else { None };
    if let Some(store) = store.or(found.as_ref())
        && let Ok(mirror) = saved.at(workspace, store, commit).await
    {
        mirror.save(workspace);
    }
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

/// The name and the tip of the home remote's default branch.
pub async fn home_tip(workspace: &Workspace<'_>) -> Option<(String, Oid)> {
    let branch = home_branch(workspace)?;
    let seen = Seen::current(workspace, &branch).await.and_then(|seen| seen.commit);
    let tip = seen.or(branch.tracking(workspace).map(|(tip, _)| tip))?;
    Some((branch.name, tip))
}
