//! Telling two clones apart that claim work under one name, with no session.

use agent_board_core::items::exclusive_link;
use agent_board_host::disk::Keep;
use agent_board_host::state::{Cache, Durable};
use agent_board_host::{Lock, short_hash};
use agent_board_sync::Workspace;

const LOCK_WAIT_MS: i64 = 2000;
const ORIGIN_CHARS: usize = 8;

/// The link that such a claim or exclusive start carries. It is the same for all the worktrees of a clone, and says
/// nothing of the machine. With no remote there is only one clone.
pub(crate) async fn origin_link(workspace: &Workspace<'_>, session: Option<&str>) -> Option<String> {
    if session.is_some() || workspace.config().await.is_local_only() {
        return None;
    }
    workspace.repo()?;
    Some(exclusive_link(clone_token(workspace).await.get(..ORIGIN_CHARS)))
}

/// A hash that is the same for all the worktrees of a clone, and differs from every other clone's.
pub(crate) async fn clone_token(workspace: &Workspace<'_>) -> String {
    let folder = workspace.repo().map_or(workspace.root(), |repo| &repo.common_dir);
    short_hash(&format!("{} {folder}", machine_token(workspace).await))
}

/// A random word, made on first use. Containers from one image have the same paths, and often the same host name.
async fn machine_token(workspace: &Workspace<'_>) -> String {
    let host = workspace.host;
    let file = workspace.state().durable(Durable::Origin);
    if let Some(token) = host.read_text(&file) {
        return token;
    }
    let _lock =
        Lock::take(host, &workspace.state().cache(Cache::OriginLock), workspace.now_ms() + LOCK_WAIT_MS)
            .await;
    if !host.exists(&file) {
        let token = format!("{:08x}{:08x}", host.clock.random(), host.clock.random());
        let _ = host.replace(&file, token.as_bytes(), Keep::Durable);
    }
    host.read_text(&file).unwrap_or_default()
}
