//! Trial merges of the work on two branches.

use agent_board_core::cards::{ARTIFACTS, CONTRACTS};
use agent_board_core::layout;
use agent_board_core::limits::DAY;
use agent_board_git::Trials;
use agent_board_host::state::Cache;
use agent_board_host::{Result, paths, short_hash};
use agent_board_identity::{SIGNATURES, SIGNERS, accepted};
use agent_board_sync::{LOCK, Workspace};

/// Each clone has a folder for each day, so that an old one can go while a newer one is in use.
pub(crate) async fn trials<'a>(workspace: &'a Workspace<'a>) -> Result<Trials<'a>> {
    let host = workspace.host;
    let all = workspace.state().cache(Cache::Trials);
    let day = workspace.now_ms() / (DAY * 1000);
    let folder = format!("{all}/{day}/{}", short_hash(workspace.repo().map_or("", |repo| &repo.common_dir)));
    if !host.exists(&folder) {
        let old =
            host.names_in(&all).into_iter().filter(|name| name.parse().is_ok_and(|then: i64| then < day - 1));
        old.for_each(|name| host.remove_tree(&paths::join(&all, &name)));
    }
    Ok(Trials::open(&workspace.transports(), &folder, &paths::join(&all, "scratch")).await?)
}

/// The files that this program writes are no part of anyone's work.
pub(crate) fn is_board_file(path: &str) -> bool {
    let folders = [layout::ENTRIES, layout::ARCHIVE, SIGNATURES, accepted::FOLDER, ARTIFACTS, CONTRACTS];
    [layout::DIGEST, LOCK].contains(&path)
        || folders.iter().any(|folder| paths::inside(folder, path).is_some())
}

/// The same, or one of the board's settings, which `init` and `key` write alike in every checkout.
pub(crate) fn is_board_file_or_setting(path: &str) -> bool {
    is_board_file(path) || [layout::CONFIG, SIGNERS].contains(&path)
}
