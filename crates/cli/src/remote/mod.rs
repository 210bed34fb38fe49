//! The board on the remote: where it is, fetching it, and what was last seen of it.

mod fetch;
mod freshness;
pub mod mirror;
mod seen;
mod setup;

use agent_board_core::layout;

pub use fetch::{Budget, Fetched, fetch, fetch_lock};
pub use freshness::freshen;
pub use seen::{Branch, USUAL_DEFAULTS, last_fetched, layer};
pub use setup::{Setup, named, of_checkout};

use crate::Result;
use crate::checkout::Listed;
use crate::git::{Oid, Store, TreeEntry};

/// What a commit has in `board/archive/` and `board/entries/`, as [`crate::checkout::list`] gives it.
pub async fn list(store: &Store<'_>, commit: Oid) -> Result<Vec<(Listed, Oid)>> {
    let mut files = Vec::new();
    for folder in [layout::ARCHIVE, layout::ENTRIES] {
        let mut add = |entry: TreeEntry| {
            let name = entry.name();
            if !layout::is_ignored(&name) {
                files.push((
                    Listed { path: [folder, "/", &name].concat(), is_file: entry.is_file() },
                    entry.oid,
                ));
            }
        };
        store.list(commit, folder, &mut add).await?;
    }
    files.sort_by(|a, b| a.0.path.cmp(&b.0.path));
    Ok(files)
}

/// The contents of listed files. Whatever is not a plain file has none.
pub async fn read(store: &Store<'_>, files: &[(Listed, Oid)]) -> Result<Vec<Option<Vec<u8>>>> {
    let oids: Vec<Oid> = files.iter().filter(|(listed, _)| listed.is_file).map(|(_, oid)| *oid).collect();
    let limit = files.iter().map(|(listed, _)| agent_board_core::archive::size_limit(&listed.path)).max();
    let mut contents = store.read(&oids, limit.unwrap_or_default()).await?.into_iter();
    Ok(files.iter().map(|(listed, _)| listed.is_file.then(|| contents.next()).flatten()).collect())
}
