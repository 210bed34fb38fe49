//! The board as it was last fetched: its files, its index and its signatures. Nothing here uses the network.

use agent_board_host::{Lock, Result};
use agent_board_index::{Layer, Mirror, Tree, Trust, is_outdated, outdated};

use super::branches::{find_in_clone, store_with};
use super::last_fetch;
use super::last_fetch::{READER_IDLE_MS, fetch_lock};
use super::seen::Seen;
use crate::config::{BoardConfig, Branch};
use crate::workspace::Workspace;

impl Workspace<'_> {
    /// The files of the remote's board as last fetched, for commands that do not trust the index.
    pub async fn last_fetched(&self) -> Tree<'_> {
        match self.config().await.board() {
            Some(branch) => saved_tree(self, &branch).await,
            None => Tree::Empty,
        }
    }
}

/// The files of a branch as last fetched.
pub async fn saved_tree<'a>(workspace: &'a Workspace<'a>, branch: &Branch) -> Tree<'a> {
    let Some(commit) = Seen::current(workspace, branch).await.and_then(|seen| seen.commit) else {
        return Tree::Empty;
    };
    match store_with(workspace, branch, commit).await {
        Some(store) => Tree::Commit(store, commit),
        None => find_in_clone(workspace, branch)
            .await
            .map_or(Tree::Empty, |(store, commit)| Tree::Commit(store, commit)),
    }
}

/// The index of the board as last fetched.
pub async fn saved_layer(
    workspace: &Workspace<'_>,
    config: &BoardConfig,
    trust: Trust,
) -> Result<Option<Layer>> {
    let Some(branch) = config.board() else { return Ok(None) };
    let leaks = &config.settings.leaks;
    // Opened first, so that it cannot be newer than the commit.
    let saved = Layer::saved_of(workspace, &branch.key(), leaks, trust);
    let Some(commit) = Seen::current(workspace, &branch).await.and_then(|seen| seen.commit) else {
        return Ok(None);
    };
    if let Some((layer, _)) = saved.filter(|(_, shown)| *shown == commit) {
        return Ok(Some(layer));
    }
    for (store, _) in workspace.transports().local_stores(&branch.remote, &branch.name) {
        if store.has(commit).await {
            match Layer::of_commit(workspace, &branch.key(), (&store, commit), None, leaks, trust).await {
                Err(error) if !is_outdated(&error) => {}
                built => return built.map(Some),
            }
        }
    }
    // Another clone has the objects. It may be writing the layer right now; if not, we start again.
    let _lock = Lock::take(workspace.host, &fetch_lock(workspace), workspace.now_ms() + READER_IDLE_MS).await;
    let commit = Seen::load(workspace, &branch).and_then(|seen| seen.commit);
    match Layer::saved_of(workspace, &branch.key(), leaks, trust) {
        // Where a fetch has not helped, an older layer still knows more than this clone's own refs.
        Some((layer, shown)) if Some(shown) == commit || trust != Trust::Full => return Ok(Some(layer)),
        Some(_) => {}
        None => drop(workspace.host.files.remove_file(&Seen::file(workspace, &branch))),
    }
    if trust == Trust::None {
        return Ok(None);
    }
    last_fetch::make_due(workspace);
    Err(outdated())
}

/// The signers and signatures of a branch as last fetched.
pub async fn saved_mirror(workspace: &Workspace<'_>, branch: Option<Branch>, trust: Trust) -> Result<Mirror> {
    let Some(branch) = branch else { return Ok(Mirror::default()) };
    let seen = Seen::current(workspace, &branch).await.filter(|seen| seen.has_identity);
    let Some(commit) = seen.and_then(|seen| seen.commit) else { return Ok(Mirror::default()) };
    let saved = Mirror::saved(workspace, &branch.key());
    if saved.commit() == Some(commit) {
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
        None if saved.commit().is_some() || trust == Trust::None => Ok(saved),
        None => {
            last_fetch::make_due(workspace);
            Err(outdated())
        }
    }
}
