//! Where blobs are read from: the board's commit, or the checkout where there is no remote.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{ARTIFACTS, blob_path};
use agent_board_core::limits::INPUT_BYTES;

use crate::git::{Kind, Oid, Store, TreeEntry};
use crate::remote::{self, Fetched, Setup};
use crate::view::Freshness;
use crate::{Context, Result, checkout};

/// Contents by hash. Nothing here checks them against it: the core does.
pub type Blobs = BTreeMap<String, Vec<u8>>;

pub enum Shelf<'a> {
    Checkout,
    Commit(Store<'a>, Oid),
    /// The remote has no board yet, or its objects are not on this machine.
    Empty,
}

impl<'a> Shelf<'a> {
    pub fn at_tip(tip: &Fetched<'a>) -> Self {
        tip.commit.map_or(Shelf::Empty, |commit| Shelf::Commit(tip.store.clone(), commit))
    }

    /// It uses no network.
    pub async fn last_fetched(context: &'a Context<'a>, setup: &Setup) -> Self {
        if setup.is_local_only() {
            return Shelf::Checkout;
        }
        let fetched = remote::last_fetched(context, setup).await;
        fetched.map_or(Shelf::Empty, |(store, commit)| Shelf::Commit(store, commit))
    }

    /// Those of the blobs that are there. A copy in `at_hand` saves reading one from git.
    pub async fn read(
        &self,
        context: &Context<'_>,
        hashes: &BTreeSet<String>,
        at_hand: &Blobs,
    ) -> Result<Blobs> {
        let (store, commit) = match self {
            Shelf::Commit(store, commit) if !hashes.is_empty() => (store, *commit),
            Shelf::Checkout => {
                let read = |hash: &String| {
                    Some((hash.clone(), checkout::read_path(context, &blob_path(hash))?.ok()?))
                };
                return Ok(hashes.iter().filter_map(read).collect());
            }
            _ => return Ok(Blobs::new()),
        };
        let (mut blobs, mut unread, mut oids) = (Blobs::new(), Vec::new(), Vec::new());
        let mut visit = |file: TreeEntry| {
            let Some(hash) = hashes.get(&*file.name()).filter(|_| file.is_file()) else { return };
            let is_same = |copy: &&Vec<u8>| Oid::of(Kind::Blob, copy, commit.is_sha256()) == file.oid;
            match at_hand.get(hash).filter(is_same) {
                Some(copy) => drop(blobs.insert(hash.clone(), copy.clone())),
                None => {
                    unread.push(hash.clone());
                    oids.push(file.oid);
                }
            }
        };
        store.list(commit, ARTIFACTS, &mut visit).await?;
        blobs.extend(unread.into_iter().zip(store.read(&oids, INPUT_BYTES).await?));
        Ok(blobs)
    }

    /// The blobs that a reader's view names. Clones on one machine share the index but not their
    /// objects, so the view can be ahead of this clone, which then fetches.
    pub async fn gather(
        context: &'a Context<'a>,
        (setup, freshness): (&Setup, Freshness),
        hashes: &BTreeSet<String>,
        at_hand: &Blobs,
    ) -> Result<Gathered> {
        let read = async || Shelf::last_fetched(context, setup).await.read(context, hashes, at_hand).await;
        let blobs = read().await.unwrap_or_default();
        if blobs.len() == hashes.len() || setup.is_local_only() {
            return Ok(Gathered { blobs, is_whole: true });
        }
        let may_fetch = !matches!(freshness, Freshness::Silent | Freshness::Offline);
        if may_fetch && remote::freshen(context, Freshness::Required).await.is_ok() {
            return Ok(Gathered { blobs: read().await?, is_whole: true });
        }
        let mut found = Shelf::Checkout.read(context, hashes, at_hand).await?;
        found.extend(hashes.iter().filter_map(|hash| Some((hash.clone(), at_hand.get(hash)?.clone()))));
        found.extend(blobs);
        Ok(Gathered { blobs: found, is_whole: false })
    }
}

pub struct Gathered {
    pub blobs: Blobs,
    /// Whether they are all that the board has of those wanted, as against all that could be had.
    pub is_whole: bool,
}
