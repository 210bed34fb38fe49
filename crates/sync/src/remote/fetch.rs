//! Fetching: first the configuration from the home remote, then the board from wherever that says.

use agent_board_git::{Backend, Cause, ObjectStore, Remote, Wanted, waiting_folder};
use agent_board_host::{Oid, Refs, Result};
use agent_board_index::rebuild_if_outdated;

use super::budget::Budget;
use super::earlier::{Earlier, signposted_earlier};
use super::lost::Lost;
use super::seen::Seen;
use super::tip::Fetched;
use super::{branches, default_branch, last_fetch, location, seen, signpost};
use crate::config::{BoardConfig, Branch};
use crate::workspace::Workspace;

/// The caller holds the fetch lock.
pub async fn fetch<'a>(workspace: &'a Workspace<'a>, budget: Budget) -> Result<Fetched<'a>> {
    Backend::demanded(workspace.host)?;
    workspace.messages.progress("Fetching the board");
    let fetched = async {
        let tip = match fetch_known(workspace, budget).await? {
            Some(tip) => tip,
            None => fetch_by_listing(workspace, budget).await?,
        };
        save_layers(workspace, &tip).await.inspect_err(|_| _ = tip.store.discard())?;
        Ok(tip)
    };
    let fetched: Result<Fetched> = fetched.await;
    if fetched.is_err() {
        // The configuration may have come before the fetch of the board failed.
        workspace.forget_config();
    }
    // A fetch that a signal has stopped says nothing of the remote.
    if !workspace.host.processes.is_interrupted() {
        last_fetch::record(workspace, &*workspace.config().await, fetched.as_ref().err());
    }
    fetched
}

/// Other clones on this machine cannot read our objects, so they depend on the saved index.
async fn save_layers(workspace: &Workspace<'_>, tip: &Fetched<'_>) -> Result {
    let board = tip.layer(workspace).await?;
    board.iter().for_each(|layer| Lost::of(workspace).drop_those_in(layer));
    for earlier in Earlier::all(workspace, &tip.config).await {
        let save = async |trust| earlier.layer(workspace, &tip.config, board.as_ref(), trust).await;
        rebuild_if_outdated(save).await?;
    }
    Ok(())
}

/// The folders of the board's waiting refs, and of those that were left for the default branch before a move.
fn waiting_folders(workspace: &Workspace, board: &Branch) -> Vec<String> {
    let left = branches::home_branch(workspace)
        .filter(|home| home.remote.key == board.remote.key && home.name != board.name);
    [board].into_iter().chain(&left).map(|branch| waiting_folder(&branch.name)).collect()
}

fn refs_in(folders: &[String], board_refs: &[(String, Oid)]) -> Vec<(String, Oid)> {
    let is_wanted = |(name, _): &&(String, Oid)| folders.iter().any(|folder| name.starts_with(folder));
    board_refs.iter().filter(is_wanted).cloned().collect()
}

/// One fetch of the branches that we know the board by, however many other refs the remote has. `None` where the
/// remote's refs must be listed, as when one of those is missing or the board has moved.
async fn fetch_known<'a>(workspace: &'a Workspace<'a>, budget: Budget) -> Result<Option<Fetched<'a>>> {
    let known = workspace.config().await;
    let Some((home, board)) = branches::home_branch(workspace).zip(known.board()) else {
        return Ok(None);
    };
    let is_missing = |branch| Seen::load(workspace, branch).is_some_and(|seen| seen.commit.is_none());
    if home.remote.key != board.remote.key
        || is_missing(&home)
        || is_missing(&board)
        || signposted_earlier(workspace, &board).is_some()
    {
        return Ok(None);
    }
    let store = workspace.transports().open(&home.remote).await?;
    let known_tips = seen::known_tips(workspace, &board);
    let is_apart = home.name != board.name;
    let waiting = if budget.with_waiting { waiting_folders(workspace, &board) } else { Vec::new() };
    let needs_signposts = known.source_branch.is_none() || !Seen::had_notes(workspace, &board);
    let mut folders = waiting.clone();
    folders.extend(needs_signposts.then(|| signpost::FOLDER.to_owned()));
    let wanted = Wanted {
        branches: &[home.name.as_str(), &board.name][..1 + usize::from(is_apart)],
        head: default_branch::has_head(workspace, &home.remote),
        folders: &folders,
    };
    let Some(tips) = store.fetch_only(&wanted, budget.patience(workspace)).await? else { return Ok(None) };
    if needs_signposts {
        signpost::save(workspace, &tips.board_refs);
    }
    let of_home = tips.branches[0];
    let commit = tips.branches.last().copied();
    for known_tip in known_tips {
        Lost::of(workspace).keep(&store, &board, known_tip, commit).await?;
    }
    let on_home = record(workspace, &store, &home, Some(of_home)).await?;
    let seen = if is_apart { record(workspace, &store, &board, commit).await? } else { on_home.clone() };
    let config = location::resolve(workspace, on_home.config.map(|text| (home.name.clone(), text))).await;
    let has_new_default = tips.head.is_some_and(|head| head != of_home);
    let has_moved = config.board().is_none_or(|now| now.key() != board.key());
    if has_new_default || has_moved || signposted_earlier(workspace, &board).is_some() {
        return Ok(None);
    }
    Ok(Some(Fetched {
        config: workspace.keep_config(config),
        branch: board,
        home: is_apart.then(|| (store.clone(), of_home)),
        store,
        commit,
        version: seen.version(),
        waiting: budget.with_waiting.then(|| refs_in(&waiting, &tips.board_refs)),
    }))
}

/// The home remote, with its default branch fetched.
struct Home<'a> {
    store: ObjectStore<'a>,
    refs: Refs,
    branch: Branch,
    seen: Seen,
}

async fn fetch_home<'a>(workspace: &'a Workspace<'a>, remote: Remote, budget: Budget) -> Result<Home<'a>> {
    let (store, refs) = workspace.transports().connect(&remote, budget.patience(workspace)).await?;
    let branch = Branch { name: default_branch::learn(workspace, &remote, &refs).await, remote };
    let seen = fetch_branch(workspace, &store, &branch, refs.tip(&branch.name), budget).await?;
    signpost::save(workspace, &refs.board_refs);
    Ok(Home { store, refs, branch, seen })
}

/// Lists the home remote's refs, reads the configuration there, and fetches the board from wherever that says.
async fn fetch_by_listing<'a>(workspace: &'a Workspace<'a>, budget: Budget) -> Result<Fetched<'a>> {
    let known = workspace.config().await;
    let mut home = None;
    if let Some(origin) = workspace.home_remote() {
        let is_elsewhere = known.remote.as_ref().is_ok_and(|remote| remote.key != origin.key);
        match fetch_home(workspace, origin, budget).await {
            Ok(fetched) => home = Some(fetched),
            // A board in another repository goes on working while origin is down.
            Err(_) if is_elsewhere => {}
            Err(error) => return Err(error),
        }
    }
    let mut config = match &home {
        Some(Home { branch, seen, .. }) => {
            location::resolve(workspace, seen.config.clone().map(|text| (branch.name.clone(), text))).await
        }
        None => BoardConfig::clone(&known),
    };

    let remote = config.remote.clone()?;
    let (store, refs) = match home.as_ref().filter(|home| home.branch.remote.key == remote.key) {
        Some(home) => (home.store.clone(), home.refs.clone()),
        None => workspace.transports().connect(&remote, budget.patience(workspace)).await?,
    };
    let name = match &config.settings.branch {
        Some(name) => name.clone(),
        None => default_branch::learn(workspace, &remote, &refs).await,
    };
    config.branch = Some(name.clone());
    let branch = Branch { remote, name };
    let on_default = home.as_ref().filter(|home| home.branch.key() == branch.key());
    let seen = match on_default {
        Some(home) => home.seen.clone(),
        None => fetch_branch(workspace, &store, &branch, refs.tip(&branch.name), budget).await?,
    };
    if let Some((home, earlier)) = home.as_ref().zip(signposted_earlier(workspace, &branch)) {
        fetch_branch(workspace, &home.store, &earlier, home.refs.tip(&earlier.name), budget).await?;
    }
    let apart = home.filter(|home| home.branch.key() != branch.key());
    let tip = Fetched {
        config: workspace.keep_config(config),
        branch,
        store,
        commit: seen.commit,
        home: apart.and_then(|home| Some((home.store, home.seen.commit?))),
        version: seen.version(),
        waiting: None,
    };
    if budget.with_waiting { with_waiting(workspace, tip, &refs, budget).await } else { Ok(tip) }
}

/// A listing has only the names of the waiting refs, and a writer needs what they hold.
async fn with_waiting<'a>(
    workspace: &Workspace<'_>,
    tip: Fetched<'a>,
    refs: &Refs,
    budget: Budget,
) -> Result<Fetched<'a>> {
    let listed = refs_in(&waiting_folders(workspace, &tip.branch), &refs.board_refs);
    if !listed.is_empty() && !tip.store.prepare_for_crowd().await {
        return Ok(tip);
    }
    // What waits for a branch that the board has left is only deleted, so it need not be fetched.
    if refs_in(&[waiting_folder(&tip.branch.name)], &listed).is_empty() {
        return Ok(Fetched { waiting: Some(listed), ..tip });
    }
    Ok(fetch_board_alone(workspace, &tip, budget).await?.unwrap_or(tip))
}

/// Fetches the board's branch and the waiting refs. `None` where the branch is gone, or its configuration has changed.
async fn fetch_board_alone<'a>(
    workspace: &Workspace<'_>,
    known: &Fetched<'a>,
    budget: Budget,
) -> Result<Option<Fetched<'a>>> {
    let Fetched { store, branch, .. } = known;
    let wanted =
        Wanted { branches: &[&branch.name], head: false, folders: &waiting_folders(workspace, branch) };
    let (commit, waiting) = match store.fetch_only(&wanted, budget.patience(workspace)).await? {
        Some(tips) => (tips.branches[0], Some(tips.board_refs)),
        None => match store.fetch(&branch.name, None, budget.patience(workspace)).await {
            Err(fault) if fault.cause == Cause::NoBranch => return Ok(None),
            fetched => (fetched?, None),
        },
    };
    if let Some(known_tip) = known.commit {
        Lost::of(workspace).keep(store, branch, known_tip, Some(commit)).await?;
    }
    let config_before = Seen::of(store, known.commit, 0).await.ok().and_then(|seen| seen.config);
    let seen = record(workspace, store, branch, Some(commit)).await?;
    Ok((seen.config == config_before).then(|| Fetched { commit: Some(commit), waiting, ..known.clone() }))
}

/// Brings a branch's objects here, and records its tip.
async fn fetch_branch(
    workspace: &Workspace<'_>,
    store: &ObjectStore<'_>,
    branch: &Branch,
    advertised: Option<Oid>,
    budget: Budget,
) -> Result<Seen> {
    let is_board = workspace.config().await.board().is_some_and(|board| board.key() == branch.key());
    let known_tips = if is_board { seen::known_tips(workspace, branch) } else { Vec::new() };
    let commit = match advertised {
        Some(_) => Some(store.fetch(&branch.name, advertised, budget.patience(workspace)).await?),
        None => None,
    };
    for known_tip in known_tips {
        Lost::of(workspace).keep(store, branch, known_tip, commit).await?;
    }
    record(workspace, store, branch, commit).await
}

async fn record(
    workspace: &Workspace<'_>,
    store: &ObjectStore<'_>,
    branch: &Branch,
    commit: Option<Oid>,
) -> Result<Seen> {
    let seen = Seen::of(store, commit, workspace.now_ms()).await?;
    if let Some(commit) = commit {
        store.remember(&branch.name, commit).await;
    }
    seen.save(workspace, branch, Some(store)).await;
    Ok(seen)
}

impl<'a> Fetched<'a> {
    /// The board as it was seen within the last minute, with no request. Only a push that succeeds proves it current.
    pub async fn lately(workspace: &'a Workspace<'a>) -> Option<Fetched<'a>> {
        let config = workspace.config().await;
        if !last_fetch::is_fresh(workspace, &config) {
            return None;
        }
        let branch = config.board()?;
        let seen = Seen::load(workspace, &branch)?;
        let store = workspace.transports().open(&branch.remote).await.ok()?;
        let home = match branches::home_branch(workspace)? {
            home if home.key() == branch.key() => None,
            home if home.remote.key == branch.remote.key => {
                Some((store.clone(), Seen::load(workspace, &home)?.commit?))
            }
            _ => return None,
        };
        // Another clone on this machine may have fetched it.
        let is_here = store.has_whole(&branch.name, seen.commit?) && store.has(seen.commit?).await;
        is_here.then(|| Fetched {
            config,
            branch,
            store,
            commit: seen.commit,
            home,
            version: seen.version(),
            waiting: None,
        })
    }

    /// After a lost race: fetches the branch alone, which keeps the next try short.
    pub async fn again(self, workspace: &'a Workspace<'a>, budget: Budget) -> Result<Fetched<'a>> {
        match fetch_board_alone(workspace, &self, budget).await? {
            Some(tip) => Ok(tip),
            None => fetch(workspace, budget).await,
        }
    }

    /// Whether the board's branch alone would show that the board has moved. It would not while the default branch has
    /// no configuration, unless the board is there and has notes: a signpost or a merge could then move it.
    pub(crate) fn has_firm_place(&self, workspace: &Workspace) -> bool {
        let is_on_default = self.home.is_none() && self.config.settings.branch.is_none();
        self.config.source_branch.is_some() || (is_on_default && Seen::had_notes(workspace, &self.branch))
    }

    /// After a push that was accepted. The notes have landed, so a failure here is only a stale cache.
    pub async fn advance(&mut self, workspace: &Workspace<'_>, commit: Oid) {
        self.commit = Some(commit);
        if record(workspace, &self.store, &self.branch, self.commit).await.is_err()
            || save_layers(workspace, self).await.is_err()
        {
            last_fetch::make_due(workspace);
        }
    }
}
