//! A copy of a branch's signers, accepted lists and signatures in the cache. Clones on one machine
//! share what was last fetched but not their objects, and a reader should not have to run git.

use std::cell::RefCell;
use std::collections::BTreeMap;

use agent_board_core::id;
use agent_board_core::limits::INPUT_BYTES;
use agent_board_git::{ObjectStore, TreeEntry};
use agent_board_host::disk::{Keep, checked_json};
use agent_board_host::{Lock, Oid, Result, hex, short_hash};
use agent_board_identity::{SIGNATURES, SIGNERS, accepted, signed_id};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::seen::{Seen, store_with};
use super::{fetch_lock, freshness};
use crate::index::{Trust, outdated};
use crate::{Branch, Workspace};

/// Ten times that of the largest RSA key.
const SIGNATURE_BYTES: usize = 64 << 10;

/// Files by path. A day's signatures make one shard, and each other file makes its own.
type Shard = BTreeMap<String, (Oid, String)>;

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    commit: Option<Oid>,
    /// The hash of each shard's listing.
    shards: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Mirror {
    /// Where it is saved, unless it is all in memory.
    folder: Option<String>,
    manifest: Manifest,
    loaded: RefCell<BTreeMap<String, Shard>>,
}

impl Mirror {
    /// Whether a commit has anything to mirror.
    pub(super) async fn is_needed(store: &ObjectStore<'_>, commit: Oid) -> Result<bool> {
        Ok(store.find(commit, SIGNERS).await?.is_some() || store.find(commit, SIGNATURES).await?.is_some())
    }

    /// Straight from a commit, for commands that trust no cache.
    pub async fn of_commit(
        workspace: &Workspace<'_>,
        store: &ObjectStore<'_>,
        commit: Oid,
    ) -> Result<Mirror> {
        Mirror::default().at(workspace, store, commit).await
    }

    /// That of a branch, as last fetched. It uses no network.
    pub async fn of_branch(
        workspace: &Workspace<'_>,
        branch: Option<Branch>,
        trust: Trust,
    ) -> Result<Mirror> {
        let Some(branch) = branch else { return Ok(Mirror::default()) };
        let seen = Seen::current(workspace, &branch).await.filter(|seen| seen.has_identity);
        let Some(commit) = seen.and_then(|seen| seen.commit) else { return Ok(Mirror::default()) };
        let saved = Mirror::saved(workspace, &branch);
        if saved.manifest.commit == Some(commit) {
            return Ok(saved);
        }
        match store_with(workspace, &branch, commit).await {
            Some(store) => {
                let mirror = saved.at(workspace, &store, commit).await?;
                if let Some(_lock) = Lock::try_take(workspace.host, &fetch_lock(workspace))
                    && Seen::load(workspace, &branch).is_some_and(|seen| seen.commit == Some(commit))
                {
                    mirror.save(workspace);
                }
                Ok(mirror)
            }
            // Another clone is fetching, and has saved its mirror but not yet its tip.
            None if saved.manifest.commit.is_some() || trust == Trust::None => Ok(saved),
            None => {
                freshness::make_due(workspace);
                Err(outdated())
            }
        }
    }

    /// Call this under the fetch lock before saving a fetched tip, so that no reader finds the tip without
    /// its signatures. Without `store`, it looks for one.
    pub(super) async fn keep_up(
        workspace: &Workspace<'_>,
        branch: &Branch,
        seen: &Seen,
        store: Option<&ObjectStore<'_>>,
    ) {
        let Some(commit) = seen.commit.filter(|_| seen.has_identity) else { return };
        let saved = Mirror::saved(workspace, branch);
        if saved.manifest.commit == Some(commit) {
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

    pub(super) fn saved(workspace: &Workspace, branch: &Branch) -> Mirror {
        let folder = workspace.state().cache(&format!("identity-{}", branch.key()));
        let manifest = workspace.host.read_json(&format!("{folder}/manifest")).unwrap_or_default();
        Mirror { folder: Some(folder), manifest, loaded: RefCell::default() }
    }

    /// The mirror of another commit. Only the shards that differ are loaded, and only new files are read.
    async fn at(self, workspace: &Workspace<'_>, store: &ObjectStore<'_>, commit: Oid) -> Result<Mirror> {
        let (mut manifest, mut loaded) =
            (Manifest { commit: Some(commit), ..Manifest::default() }, BTreeMap::new());
        let mut unread = Vec::new();
        for (name, files) in list(store, commit).await? {
            let hash = files.iter().fold(Sha256::new(), |hash, (path, oid)| {
                hash.chain_update(path).chain_update(oid.as_bytes())
            });
            let hash = hex(&hash.finalize()[..16]);
            if self.manifest.shards.get(&name) != Some(&hash) {
                let (mut earlier, mut shard) =
                    (self.read_shard(workspace, &name).unwrap_or_default(), Shard::new());
                for (path, oid) in files {
                    match earlier.remove(&path).filter(|(known, _)| *known == oid) {
                        Some(file) => drop(shard.insert(path, file)),
                        None => unread.push((path, oid)),
                    }
                }
                loaded.insert(name.clone(), shard);
            }
            manifest.shards.insert(name, hash);
        }
        for limit in [SIGNATURE_BYTES, INPUT_BYTES, accepted::LARGEST_BYTES] {
            let files: Vec<_> = unread.iter().filter(|(path, _)| size_limit(path) == limit).collect();
            let contents = store.read(&files.iter().map(|(_, oid)| *oid).collect::<Vec<_>>(), limit).await?;
            for ((path, oid), content) in files.into_iter().zip(contents) {
                let text =
                    String::from_utf8_lossy(if content.len() > limit { b"too large" } else { &content });
                loaded
                    .entry(shard_of(path).to_owned())
                    .or_default()
                    .insert(path.clone(), (*oid, text.into_owned()));
            }
        }
        Ok(Mirror { folder: self.folder, manifest, loaded: loaded.into() })
    }

    fn save(&self, workspace: &Workspace) {
        let Some(folder) = &self.folder else { return };
        let write = |name: &str, json: String| {
            workspace.host.replace(&format!("{folder}/{name}"), json.as_bytes(), Keep::Disposable)
        };
        let shards = self
            .loaded
            .borrow()
            .iter()
            .try_for_each(|(name, shard)| write(&short_hash(name), checked_json(shard)));
        if shards.and_then(|()| write("manifest", checked_json(&self.manifest))).is_err() {
            self.discard(workspace);
        }
    }

    fn discard(&self, workspace: &Workspace) {
        if let Some(folder) = &self.folder {
            let _ = workspace.host.files.remove_file(&format!("{folder}/manifest"));
        }
    }

    fn read_shard(&self, workspace: &Workspace, name: &str) -> Option<Shard> {
        workspace.host.read_json(&format!("{}/{}", self.folder.as_ref()?, short_hash(name)))
    }

    /// A hash of each day's signatures by that day, or else of each other file by its path.
    pub fn states(&self, of_signatures: bool) -> BTreeMap<String, String> {
        let wanted = self.manifest.shards.iter().filter(|(name, _)| name.contains('/') != of_signatures);
        wanted.map(|(name, hash)| (name.clone(), hash.clone())).collect()
    }

    /// A file by its repo-relative path.
    pub fn file(&self, workspace: &Workspace, path: &str) -> Result<Option<Vec<u8>>> {
        let (name, mut loaded) = (shard_of(path), self.loaded.borrow_mut());
        if !loaded.contains_key(name) && self.manifest.shards.contains_key(name) {
            let shard = self.read_shard(workspace, name).ok_or_else(outdated);
            loaded.insert(name.to_owned(), shard.inspect_err(|_| self.discard(workspace))?);
        }
        Ok(loaded.get(name).and_then(|shard| shard.get(path)).map(|(_, text)| text.clone().into_bytes()))
    }
}

/// How many bytes one of these files may have.
pub fn size_limit(path: &str) -> usize {
    match path {
        SIGNERS => INPUT_BYTES,
        _ if signed_id(path).is_some() => SIGNATURE_BYTES,
        _ => accepted::LARGEST_BYTES,
    }
}

fn shard_of(path: &str) -> &str {
    signed_id(path).and_then(|id| id.get(.."YYYYMMDD".len())).unwrap_or(path)
}

async fn list(store: &ObjectStore<'_>, commit: Oid) -> Result<BTreeMap<String, Vec<(String, Oid)>>> {
    let mut shards = BTreeMap::<String, Vec<_>>::new();
    let mut add = |path: String, oid| shards.entry(shard_of(&path).to_owned()).or_default().push((path, oid));
    if let Some((oid, true)) = store.find(commit, SIGNERS).await? {
        add(SIGNERS.to_owned(), oid);
    }
    for folder in [accepted::FOLDER, SIGNATURES] {
        let mut visit = |file: TreeEntry| {
            let path = [folder, "/", &file.name()].concat();
            if file.is_file() && (folder != SIGNATURES || signed_id(&path).and_then(id::parse).is_some()) {
                add(path, file.oid);
            }
        };
        store.list(commit, folder, &mut visit).await?;
    }
    Ok(shards)
}
