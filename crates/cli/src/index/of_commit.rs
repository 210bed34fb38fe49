//! The layer of the remote's board, where a file's token is its object id.

use agent_board_core::{Leaks, layout};
use rustc_hash::FxHashSet;

use super::layer::{File, Update};
use super::segment::Origin;
use super::{Layer, Trust};
use crate::checkout::{self, Listed};
use crate::git::{Kind, Oid, Store};
use crate::remote::{self, Branch};
use crate::{Context, Result, parallel};

/// For more files than this, reading the checkout's copies is faster than asking git.
const MANY_FILES: usize = 50;

impl Layer {
    /// The saved layer of a branch, and the commit that it shows.
    pub fn saved_of(context: &Context, branch: &Branch, leaks: &Leaks, trust: Trust) -> Option<(Layer, Oid)> {
        let layer = Update::open(context, &branch.key(), leaks, None, trust).saved?;
        let commit = Oid::parse(&layer.origin().state)?;
        Some((layer, commit))
    }

    /// Brings a branch's layer to a commit.
    pub async fn of_commit(
        context: &Context<'_>,
        branch: &Branch,
        (store, commit): (&Store<'_>, Oid),
        leaks: &Leaks,
        trust: Trust,
    ) -> Result<Layer> {
        let update = Update::open(context, &branch.key(), leaks, None, trust);
        let origin = Origin { state: commit.to_string(), ..Origin::default() };
        if let Some(saved) = update.saved.as_ref().filter(|saved| *saved.origin() == origin) {
            return Ok(saved.clone());
        }
        let file = |(listed, oid): (Listed, Oid)| File {
            token: if listed.is_file { oid.to_string() } else { "stray".to_owned() },
            path: listed.path,
            size: None,
        };
        let files: Vec<File> = remote::list(store, commit).await?.into_iter().map(file).collect();
        update.apply(&files, origin, async |wanted| load(context, store, wanted).await).await
    }
}

async fn load(context: &Context<'_>, store: &Store<'_>, wanted: &[&File]) -> Result<Vec<Vec<u8>>> {
    let in_checkout =
        if wanted.len() > MANY_FILES { checkout::list(context).unwrap_or_default() } else { Vec::new() };
    let in_checkout: FxHashSet<&str> =
        in_checkout.iter().filter(|listed| listed.is_file).map(|listed| listed.path.as_str()).collect();
    let (files, root) = (context.host.files, &context.root);
    let mut contents = parallel::map(wanted, |file| {
        let Some(oid) = Oid::parse(&file.token) else { return Ok(Vec::new()) };
        let listed = Listed { path: file.path.clone(), is_file: in_checkout.contains(file.path.as_str()) };
        let copy = checkout::read(files, root, &listed).ok();
        copy.filter(|copy| Oid::of(Kind::Blob, copy, oid.is_sha256()) == oid).ok_or(oid)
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
