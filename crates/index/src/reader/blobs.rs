//! The blobs that card actions name: contracts and artifacts.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{ARTIFACTS, blob_path};
use agent_board_core::layout;
use agent_board_host::{ObjectKind, Oid, Result};
use async_trait::async_trait;

use crate::tree::Tree;

/// Contents by hash. Nothing here checks them against it: the core does.
pub type Blobs = BTreeMap<String, Vec<u8>>;

pub struct Gathered {
    pub blobs: Blobs,
    /// Whether they are all that the board has of those wanted, as against all that could be had.
    pub is_whole: bool,
}

/// Where a reader finds the blobs of the remote's board.
#[async_trait(?Send)]
pub trait BlobSource {
    /// Those of the blobs that are there. A copy in `at_hand` saves reading one from git.
    async fn gather(&self, hashes: &BTreeSet<String>, at_hand: &Blobs) -> Result<Gathered>;
}

#[async_trait(?Send)]
impl BlobSource for Tree<'_> {
    async fn gather(&self, hashes: &BTreeSet<String>, at_hand: &Blobs) -> Result<Gathered> {
        Ok(Gathered { blobs: read_blobs(std::slice::from_ref(self), hashes, at_hand).await?, is_whole: true })
    }
}

/// Each blob comes from the first tree that has it.
pub async fn read_blobs(trees: &[Tree<'_>], hashes: &BTreeSet<String>, at_hand: &Blobs) -> Result<Blobs> {
    let mut found = Blobs::new();
    for tree in trees {
        let missing: BTreeSet<String> =
            hashes.iter().filter(|hash| !found.contains_key(*hash)).cloned().collect();
        if !missing.is_empty() {
            found.extend(read_from(tree, &missing, at_hand).await?);
        }
    }
    Ok(found)
}

async fn read_from(tree: &Tree<'_>, hashes: &BTreeSet<String>, at_hand: &Blobs) -> Result<Blobs> {
    if let Tree::Folder(folder) = tree {
        return Ok(hashes
            .iter()
            .filter_map(|hash| Some((hash.clone(), folder.file(&blob_path(hash))?.ok()?)))
            .collect());
    }
    let mut blobs = Blobs::new();
    let mut unread = Vec::new();
    for listed in tree.list(ARTIFACTS).await? {
        let Some((hash, oid)) = hashes.get(layout::file_name(&listed.path)).zip(listed.oid) else { continue };
        match at_hand.get(hash).filter(|copy| Oid::of(ObjectKind::Blob, copy, oid.is_sha256()) == oid) {
            Some(copy) => drop(blobs.insert(hash.clone(), copy.clone())),
            None => unread.push(listed),
        }
    }
    let read = unread.iter().zip(tree.read(&unread).await?);
    blobs.extend(
        read.filter_map(|(listed, content)| {
            Some((layout::file_name(&listed.path).to_owned(), content.ok()?))
        }),
    );
    Ok(blobs)
}
