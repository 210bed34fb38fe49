//! A copy of a branch's signers, accepted lists and signatures in the cache. Clones on one machine
//! share what was last fetched but not their objects, and a reader should not have to run git.

use std::cell::RefCell;
use std::collections::BTreeMap;

use agent_board_core::id;
use agent_board_core::limits::INPUT_BYTES;
use agent_board_git::{ObjectStore, TreeEntry};
use agent_board_host::disk::{Keep, checked_json};
use agent_board_host::state::Cache;
use agent_board_host::{Oid, Result, hex, short_hash};
use agent_board_identity::{SIGNATURES, SIGNERS, accepted, signed_id};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::local::Local;
use crate::outdated::outdated;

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
    pub async fn is_needed(store: &ObjectStore<'_>, commit: Oid) -> Result<bool> {
        Ok(store.find(commit, SIGNERS).await?.is_some() || store.find(commit, SIGNATURES).await?.is_some())
    }

    /// Straight from a commit, for commands that trust no cache.
    pub async fn of_commit(local: &Local<'_>, store: &ObjectStore<'_>, commit: Oid) -> Result<Mirror> {
        Mirror::default().at(local, store, commit).await
    }

    /// The one that is saved for a branch. It is empty where there is none.
    pub fn saved(local: &Local, branch_key: &str) -> Mirror {
        let folder = local.state().cache(Cache::Mirror(branch_key));
        let manifest = local.host.read_json(&format!("{folder}/manifest")).unwrap_or_default();
        Mirror { folder: Some(folder), manifest, loaded: RefCell::default() }
    }

    /// The commit that it mirrors.
    pub fn commit(&self) -> Option<Oid> {
        self.manifest.commit
    }

    /// The mirror of another commit. Only the shards that differ are loaded, and only new files are read.
    pub async fn at(self, local: &Local<'_>, store: &ObjectStore<'_>, commit: Oid) -> Result<Mirror> {
        let mut manifest = Manifest { commit: Some(commit), ..Manifest::default() };
        let mut loaded = BTreeMap::new();
        let mut unread = Vec::new();
        for (name, files) in list(store, commit).await? {
            let hash = files.iter().fold(Sha256::new(), |hash, (path, oid)| {
                hash.chain_update(path).chain_update(oid.as_bytes())
            });
            let hash = hex(&hash.finalize()[..16]);
            if self.manifest.shards.get(&name) != Some(&hash) {
                let mut earlier = self.read_shard(local, &name).unwrap_or_default();
                let mut shard = Shard::new();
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

    pub fn save(&self, local: &Local) {
        let Some(folder) = &self.folder else { return };
        let write = |name: &str, json: String| {
            local.host.replace(&format!("{folder}/{name}"), json.as_bytes(), Keep::Disposable)
        };
        let shards = self
            .loaded
            .borrow()
            .iter()
            .try_for_each(|(name, shard)| write(&short_hash(name), checked_json(shard)));
        if shards.and_then(|()| write("manifest", checked_json(&self.manifest))).is_err() {
            self.discard(local);
        }
    }

    pub fn discard(&self, local: &Local) {
        if let Some(folder) = &self.folder {
            let _ = local.host.files.remove_file(&format!("{folder}/manifest"));
        }
    }

    fn read_shard(&self, local: &Local, name: &str) -> Option<Shard> {
        local.host.read_json(&format!("{}/{}", self.folder.as_ref()?, short_hash(name)))
    }

    /// A hash of each day's signatures by that day, or else of each other file by its path.
    pub fn states(&self, of_signatures: bool) -> BTreeMap<String, String> {
        let wanted = self.manifest.shards.iter().filter(|(name, _)| name.contains('/') != of_signatures);
        wanted.map(|(name, hash)| (name.clone(), hash.clone())).collect()
    }

    /// A file by its repo-relative path.
    pub fn file(&self, local: &Local, path: &str) -> Result<Option<Vec<u8>>> {
        let name = shard_of(path);
        let mut loaded = self.loaded.borrow_mut();
        if !loaded.contains_key(name) && self.manifest.shards.contains_key(name) {
            let shard = self.read_shard(local, name).ok_or_else(outdated);
            loaded.insert(name.to_owned(), shard.inspect_err(|_| self.discard(local))?);
        }
        Ok(loaded.get(name).and_then(|shard| shard.get(path)).map(|(_, text)| text.clone().into_bytes()))
    }
}

/// How many bytes one of these files may have.
pub(super) fn size_limit(path: &str) -> usize {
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
