//! The layer of the remote's board, where a file's token is its object id.

use agent_board_core::cards::ARTIFACTS;
use agent_board_core::{Leaks, layout};
use agent_board_git::ObjectStore;
use agent_board_host::{ObjectKind, Oid, Result, parallel};
use rustc_hash::FxHashSet;

use super::layer::{File, Layer, Update};
use crate::folder::Listed;
use crate::local::Local;
use crate::outdated::Trust;
use crate::segments::Origin;
use crate::tree::Tree;

/// For more files than this, reading the checkout's copies is faster than asking git.
const MANY_FILES: usize = 50;

impl Layer {
    /// The saved layer of a branch, and the commit that it shows.
    pub fn saved_of(local: &Local, branch_key: &str, leaks: &Leaks, trust: Trust) -> Option<(Layer, Oid)> {
        let layer = Update::open(local, branch_key, leaks, None, trust).saved?;
        let commit = Oid::parse(&layer.origin().state)?;
        Some((layer, commit))
    }

    /// Whether [`Layer::of_commit`] would give this layer.
    pub fn shows(&self, commit: Oid, covering: Option<&Layer>) -> bool {
        let Origin { state, leaves_out, .. } = self.origin();
        *state == commit.to_string() && *leaves_out == covering.map_or(0, |layer| layer.base.header.id)
    }

    /// Brings a branch's layer to a commit. It leaves out the entries that the base of `covering` has.
    pub async fn of_commit(
        local: &Local<'_>,
        branch_key: &str,
        (store, commit): (&ObjectStore<'_>, Oid),
        covering: Option<&Layer>,
        leaks: &Leaks,
        trust: Trust,
    ) -> Result<Layer> {
        let update = Update::open(local, branch_key, leaks, covering.map(|layer| layer.base.as_ref()), trust);
        let state = commit.to_string();
        if let Some(saved) = update.saved.as_ref().filter(|saved| saved.shows(commit, covering)) {
            return Ok(saved.clone());
        }
        let contracts =
            store.find(commit, ARTIFACTS).await?.map_or("none".to_owned(), |(tree, _)| tree.to_string());
        let origin = Origin { state, contracts, leaves_out: update.covering_id(), ..Origin::default() };
        let file = |listed: Listed| File {
            token: listed.blob().map_or("stray".to_owned(), |oid| oid.to_string()),
            path: listed.path,
            size: None,
        };
        let files: Vec<File> =
            Tree::Commit(store.clone(), commit).notes().await?.into_iter().map(file).collect();
        update.apply(&files, origin, async |wanted| load(local, store, wanted).await).await
    }
}

async fn load(local: &Local<'_>, store: &ObjectStore<'_>, wanted: &[&File]) -> Result<Vec<Vec<u8>>> {
    let in_checkout =
        if wanted.len() > MANY_FILES { local.tree().notes().await.unwrap_or_default() } else { Vec::new() };
    let in_checkout: FxHashSet<&str> =
        in_checkout.iter().filter(|listed| listed.is_file).map(|listed| listed.path.as_str()).collect();
    let checkout = local.checkout();
    let mut contents = parallel::map(wanted, |file| {
        let Some(oid) = Oid::parse(&file.token) else { return Ok(Vec::new()) };
        let copy = checkout.read(&Listed::new(&file.path, in_checkout.contains(file.path.as_str()))).ok();
        copy.filter(|copy| Oid::of(ObjectKind::Blob, copy, oid.is_sha256()) == oid).ok_or(oid)
    });
    for folder in [layout::ARCHIVE, layout::ENTRIES] {
        let missing = wanted
            .iter()
            .zip(&mut contents)
            .filter(|(file, content)| content.is_err() && file.path.starts_with(folder));
        let missing: Vec<_> = missing.map(|(_, content)| content).collect();
        let oids: Vec<Oid> = missing.iter().filter_map(|content| content.as_ref().err().copied()).collect();
        let read = store.read(&oids, agent_board_core::archive::size_limit(&format!("{folder}/"))).await?;
        missing.into_iter().zip(read).for_each(|(slot, content)| *slot = Ok(content));
    }
    Ok(contents.into_iter().map(|content| content.unwrap_or_default()).collect())
}
