//! What this machine last saw of a branch. All clones of a remote share it.

use agent_board_core::layout;
use agent_board_core::limits::INPUT_BYTES;
use serde::{Deserialize, Serialize};

use super::mirror::Mirror;
use super::{Setup, fetch_lock, freshness};
use crate::git::{self, Git, Oid, Remote, Store};
use crate::index::{Layer, Trust, outdated};
use crate::lock::Lock;
use crate::state::short_hash;
use crate::{Context, Result};

pub const USUAL_DEFAULTS: &[&str] = &["main", "master", "trunk"];

#[derive(Debug, Clone)]
pub struct Branch {
    pub remote: Remote,
    pub name: String,
}

impl Branch {
    pub fn key(&self) -> String {
        short_hash(&format!("{} {}", self.remote.key, self.name))
    }

    fn file(&self, context: &Context) -> String {
        context.state().cache(&format!("seen-{}", self.key()))
    }

    /// The clone's own remote-tracking branch, and when it was written.
    fn tracking(&self, context: &Context) -> Option<(Oid, i64)> {
        let name = format!("refs/remotes/{}/{}", self.remote.name.as_ref()?, self.name);
        context.repo.as_ref()?.reference(context.host, &name)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Seen {
    /// `None` where the remote has no such branch.
    pub commit: Option<Oid>,
    pub config: Option<String>,
    pub at_ms: i64,
    /// Whether it has signers or signatures.
    #[serde(default)]
    pub has_identity: bool,
}

impl Seen {
    pub fn load(context: &Context, branch: &Branch) -> Option<Seen> {
        context.host.read_json(&branch.file(context))
    }

    pub async fn of(store: &Store<'_>, commit: Option<Oid>, at_ms: i64) -> Result<Seen> {
        let (config, has_identity) = match commit {
            Some(commit) => (
                store.file(commit, layout::CONFIG, INPUT_BYTES).await?,
                Mirror::is_needed(store, commit).await?,
            ),
            None => (None, false),
        };
        Ok(Seen {
            commit,
            config: config.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            at_ms,
            has_identity,
        })
    }

    /// The caller holds the fetch lock, so that an older sight never replaces a newer one.
    pub fn save(&self, context: &Context, branch: &Branch) {
        let file = branch.file(context);
        let written = context.host.replace(
            &file,
            crate::disk::checked_json(self).as_bytes(),
            crate::disk::Keep::Disposable,
        );
        // No sight is better than an old one that passes for new.
        let _ = written.or_else(|_| context.host.files.remove_file(&file));
    }

    /// The newest sight: ours, or the clone's own where the user has fetched since.
    pub async fn current(context: &Context<'_>, branch: &Branch) -> Option<Seen> {
        let seen = Seen::load(context, branch);
        let newer = match &seen {
            Some(seen) => seen.overtaken(context, branch).await,
            None => {
                let (store, commit) = find_in_clone(context, branch).await?;
                Seen::of(&store, Some(commit), branch.tracking(context).map_or(0, |(_, at_ms)| at_ms))
                    .await
                    .ok()
            }
        };
        let Some(newer) = newer else { return seen };
        if let Some(_lock) = Lock::try_take(context.host, &fetch_lock(context))
            && Seen::load(context, branch).map(|now| now.at_ms) == seen.map(|then| then.at_ms)
        {
            Mirror::keep_up(context, branch, &newer, None).await;
            newer.save(context, branch);
        }
        Some(newer)
    }

    async fn overtaken(&self, context: &Context<'_>, branch: &Branch) -> Option<Seen> {
        let (tracked, at_ms) = branch
            .tracking(context)
            .filter(|(tracked, at_ms)| self.commit != Some(*tracked) && *at_ms > self.at_ms)?;
        let judged_file = context.state().cache(&format!("judged-{}", branch.key()));
        let mut judged: Vec<Oid> = context.host.read_json(&judged_file).unwrap_or_default();
        if judged.contains(&tracked) {
            return None;
        }
        if let Some(ours) = self.commit
            && !is_ancestor(context, ours, tracked).await
        {
            // Older, or rewritten: only the remote can tell.
            judged.insert(0, tracked);
            judged.truncate(16);
            context.host.cache_json(&judged_file, &judged);
            freshness::make_due(context);
            return None;
        }
        Seen::of(&Store::of_clone(context), Some(tracked), at_ms).await.ok()
    }
}

async fn is_ancestor(context: &Context<'_>, older: Oid, newer: Oid) -> bool {
    let arguments = ["merge-base", "--is-ancestor", &older.to_string(), &newer.to_string()];
    Git::in_clone(context).offline().read_line(&arguments).await.is_ok()
}

/// With no saved sight: the newer of our own last fetch and the clone's remote-tracking branch.
async fn find_in_clone<'a>(context: &'a Context<'a>, branch: &Branch) -> Option<(Store<'a>, Oid)> {
    let stores = git::local_stores(context, &branch.remote, &branch.name);
    let mut commits: Vec<Oid> = stores.iter().filter_map(|(_, commit)| *commit).collect();
    if let Some((tracked, _)) = branch.tracking(context) {
        let is_newer = commits.first().is_none_or(|ours| *ours == tracked)
            || is_ancestor(context, commits[0], tracked).await;
        commits.insert(if is_newer { 0 } else { commits.len() }, tracked);
    }
    for commit in commits {
        for (store, _) in &stores {
            if store.has(commit).await {
                return Some((store.clone(), commit));
            }
        }
    }
    None
}

/// The default branch of a remote as last heard, by us or by the clone.
pub(super) fn default_branch(context: &Context, remote: &Remote) -> Option<String> {
    let repo = context.repo.as_ref()?;
    let is_tracked =
        |name: &&&str| Branch { remote: remote.clone(), name: name.to_string() }.tracking(context).is_some();
    (context.host.read_json(&default_branch_file(context, remote)))
        .or_else(|| repo.origin_head(context.host).filter(|_| remote.name.as_deref() == Some("origin")))
        .or_else(|| USUAL_DEFAULTS.iter().find(is_tracked).map(|name| name.to_string()))
}

pub(super) fn default_branch_file(context: &Context, remote: &Remote) -> String {
    context.state().cache(&format!("default-{}", remote.key))
}

/// The objects of the board as last fetched, for commands that do not trust the index.
pub async fn last_fetched<'a>(context: &'a Context<'a>, setup: &Setup) -> Option<(Store<'a>, Oid)> {
    let branch = setup.board()?;
    let commit = Seen::current(context, &branch).await?.commit?;
    for (store, _) in git::local_stores(context, &branch.remote, &branch.name) {
        if store.has(commit).await {
            return Some((store, commit));
        }
    }
    find_in_clone(context, &branch).await
}

/// The index of the board as last fetched. It uses no network.
pub async fn layer(context: &Context<'_>, setup: &Setup, trust: Trust) -> Result<Option<Layer>> {
    let Some(branch) = setup.board() else { return Ok(None) };
    let leaks = &setup.config.leaks;
    // Opened first, so that it cannot be newer than the commit.
    let saved = Layer::saved_of(context, &branch, leaks, trust);
    let Some(commit) = Seen::current(context, &branch).await.and_then(|seen| seen.commit) else {
        return Ok(None);
    };
    if let Some((layer, _)) = saved.filter(|(_, shown)| *shown == commit) {
        return Ok(Some(layer));
    }
    for (store, _) in git::local_stores(context, &branch.remote, &branch.name) {
        if store.has(commit).await {
            match Layer::of_commit(context, &branch, (&store, commit), leaks, trust).await {
                Err(error) if !crate::index::is_outdated(&error) => {}
                built => return built.map(Some),
            }
        }
    }
    // Another clone has the objects. It may be writing the layer right now; if not, we start again.
    let _lock =
        Lock::take(context.host, &fetch_lock(context), context.now_ms() + freshness::READER_IDLE_MS).await;
    let commit = Seen::load(context, &branch).and_then(|seen| seen.commit);
    match Layer::saved_of(context, &branch, leaks, trust) {
        // Where a fetch has not helped, an older layer still knows more than this clone's own refs.
        Some((layer, shown)) if Some(shown) == commit || trust != Trust::Full => return Ok(Some(layer)),
        Some(_) => {}
        None => drop(context.host.files.remove_file(&branch.file(context))),
    }
    if trust == Trust::None {
        return Ok(None);
    }
    freshness::make_due(context);
    Err(outdated())
}
