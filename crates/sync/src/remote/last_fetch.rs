//! When this machine last fetched the board, and who may fetch now.

use agent_board_host::state::Cache;
use agent_board_host::{Error, paths, short_hash};
use serde::{Deserialize, Serialize};

use crate::config::BoardConfig;
use crate::recency::Moment;
use crate::workspace::Workspace;

/// How long a reader waits for a silent remote, or for another command's fetch.
pub(super) const READER_IDLE_MS: i64 = 5000;

/// Whoever fetches or pushes holds this lock.
pub fn fetch_lock(workspace: &Workspace) -> String {
    workspace.state().cache(Cache::FetchLock)
}

/// The last try at fetching. A failed one counts, or a dead remote would slow every command.
#[derive(Serialize, Deserialize)]
pub(super) struct LastFetch {
    #[serde(flatten)]
    at: Moment,
    pub failure: Option<String>,
}

fn file(workspace: &Workspace, config: &BoardConfig) -> String {
    let place =
        format!("{:?} {:?}", config.remote.as_ref().map(|remote| &remote.key).ok(), config.settings.branch);
    paths::join(&workspace.state().cache(Cache::LastFetches), &short_hash(&place))
}

pub(super) fn record(workspace: &Workspace, config: &BoardConfig, failure: Option<&Error>) {
    let failure = failure.map(|error| error.message.clone());
    workspace.host.cache_json(&file(workspace, config), &LastFetch { at: Moment::now(workspace), failure });
}

/// Makes the next reader fetch, unless the last try failed.
pub(super) fn make_due(workspace: &Workspace) {
    let folder = workspace.state().cache(Cache::LastFetches);
    for path in workspace.host.names_in(&folder).iter().map(|name| paths::join(&folder, name)) {
        if workspace.host.read_json::<LastFetch>(&path).is_none_or(|tried| tried.failure.is_none()) {
            let _ = workspace.host.files.remove_file(&path);
        }
    }
}

/// The last try, if that was within a minute.
pub(super) fn recent(workspace: &Workspace, config: &BoardConfig) -> Option<LastFetch> {
    workspace
        .host
        .read_json(&file(workspace, config))
        .filter(|tried: &LastFetch| tried.at.is_recent(workspace))
}

/// Whether the board was fetched within the last minute.
pub(super) fn is_fresh(workspace: &Workspace, config: &BoardConfig) -> bool {
    recent(workspace, config).is_some_and(|tried| tried.failure.is_none())
}
