//! Fetching: first the configuration from the home remote, then the board from wherever that says.

use agent_board_git::{Backend, Cause, ObjectStore, Remote, Wanted};
use agent_board_host::state::Cache;
use agent_board_host::{Error, Oid, Patience, Refs, Result};

use super::lost::Lost;
use super::seen::Seen;
use super::tip::Fetched;
use super::{branches, last_fetch, location, seen};
use crate::config::{BoardConfig, Branch, USUAL_DEFAULTS};
use crate::workspace::Workspace;

/// How long the network may take.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub idle_ms: i64,
    pub deadline_ms: i64,
    /// Whether to ask for the waiting refs too, as a writer does.
    pub with_waiting: bool,
}

impl Budget {
    /// For one request. Even at the deadline it gets a moment.
    pub fn patience(self, workspace: &Workspace) -> Patience {
        let left = (self.deadline_ms - workspace.now_ms()).clamp(1000, i32::MAX.into());
        Patience { idle_ms: self.idle_ms.min(left) as i32, total_ms: left as i32 }
    }
}

/// The caller holds the fetch lock.
pub async fn fetch<'a>(workspace: &'a Workspace<'a>, budget: Budget) -> Result<Fetched<'a>> {
    Backend::demanded(workspace.host)?;
    workspace.messages.progress("Fetching the board");
    let mut fetched = fetch_once(workspace, budget).await;
    if let Ok(fetched) = &fetched {
        // Other clones cannot read our objects, so they depend on the layer.
        match fetched.layer(workspace).await {
            Ok(layer) => layer.iter().for_each(|layer| Lost::of(workspace).drop_those_in(layer)),
            Err(error) => {
                fetched.store.discard();
                last_fetch::record(workspace, &fetched.config, Some(&error));
                return Err(error);
            }
        }
    }
    match &mut fetched {
        Ok(fetched) => last_fetch::record(workspace, &fetched.config, None),
        Err(error) => {
            // The configuration may have come before the fetch of the board failed.
            workspace.forget_config();
            last_fetch::record(workspace, &*workspace.config().await, Some(error));
        }
    }
    fetched
}

/// One fetch of the branches that we know the board by, however many other refs the remote has. `None` where the
/// remote's refs must be listed, as when one of those is missing or the board has moved.
async fn fetch_known<'a>(workspace: &'a Workspace<'a>, budget: Budget) -> Result<Option<Fetched<'a>>> {
    let Some((home, board)) = branches::home_branch(workspace).zip(workspace.config().await.board()) else {
        return Ok(None);
    };
    let is_missing = |branch| Seen::load(workspace, branch).is_some_and(|seen| seen.commit.is_none());
    if home.remote.key != board.remote.key || is_missing(&home) || is_missing(&board) {
        return Ok(None);
    }
    let (store, earlier) =
        (workspace.transports().open(&home.remote).await?, seen::known_tips(workspace, &board));
    let is_apart = home.name != board.name;
    let wanted = Wanted {
        branches: &[home.name.as_str(), &board.name][..1 + usize::from(is_apart)],
        head: !workspace.host.exists(&headless_file(workspace, &home.remote)),
        waiting_for: budget.with_waiting.then_some(&board.name),
    };
    let Some(tips) = store.fetch_only(&wanted, budget.patience(workspace)).await? else { return Ok(None) };
    let (of_home, commit) = (tips.branches[0], tips.branches.last().copied());
    for earlier in earlier {
        Lost::of(workspace).keep(&store, &board, earlier, commit).await?;
    }
    let on_home = record(workspace, &store, &home, Some(of_home)).await?;
    let seen = if is_apart { record(workspace, &store, &board, commit).await? } else { on_home.clone() };
    let config = location::resolve(workspace, on_home.config.map(|text| (home.name.clone(), text))).await;
    if tips.head.is_some_and(|head| head != of_home)
        || config.board().is_none_or(|now| now.key() != board.key())
    {
        return Ok(None);
    }
    Ok(Some(Fetched {
        config: workspace.keep_config(config),
        branch: board,
        home: is_apart.then(|| (store.clone(), of_home)),
        store,
        commit,
        version: seen.version(),
        waiting: budget.with_waiting.then_some(tips.waiting),
    }))
}

/// It is there while the remote's `HEAD` names no branch, so that a fetch must not ask for that.
fn headless_file(workspace: &Workspace, remote: &Remote) -> String {
    workspace.state().cache(Cache::Headless(&remote.key))
}

async fn fetch_once<'a>(workspace: &'a Workspace<'a>, budget: Budget) -> Result<Fetched<'a>> {
    if let Some(fetched) = fetch_known(workspace, budget).await? {
        return Ok(fetched);
    }
    let origin = workspace.home_remote();
    let mut home = None;
    if let Some(origin) = &origin {
        let reached = async {
            let (store, refs) = workspace.transports().connect(origin, budget.patience(workspace)).await?;
            let branch =
                Branch { name: learn_default_branch(workspace, origin, &refs).await, remote: origin.clone() };
            let seen = fetch_branch(workspace, &store, &branch, refs.tip(&branch.name), budget).await?;
            Ok::<_, Error>((store, refs, branch, seen))
        };
        match reached.await {
            Ok(reached) => home = Some(reached),
            // A board in another repository goes on working while origin is down.
            Err(_)
                if workspace.config().await.remote.as_ref().is_ok_and(|remote| remote.key != origin.key) => {}
            Err(error) => return Err(error),
        }
    }
    let mut config = match &home {
        Some((_, _, branch, seen)) => {
            location::resolve(workspace, seen.config.clone().map(|text| (branch.name.clone(), text))).await
        }
        None => BoardConfig::clone(&*workspace.config().await),
    };

    let remote = config.remote.clone()?;
    let (store, refs) = match &home {
        Some((store, refs, branch, _)) if branch.remote.key == remote.key => (store.clone(), refs.clone()),
        _ => workspace.transports().connect(&remote, budget.patience(workspace)).await?,
    };
    let name = match &config.settings.branch {
        Some(name) => name.clone(),
        None => learn_default_branch(workspace, &remote, &refs).await,
    };
    config.branch = Some(name.clone());
    let branch = Branch { remote, name };
    let (seen, home) = match home {
        Some((_, _, home, seen)) if home.key() == branch.key() => (seen, None),
        home => {
            let seen = fetch_branch(workspace, &store, &branch, refs.tip(&branch.name), budget).await?;
            (seen, home.and_then(|(store, _, _, seen)| Some((store, seen.commit?))))
        }
    };
    Ok(Fetched {
        config: workspace.keep_config(config),
        branch,
        store,
        commit: seen.commit,
        home,
        version: seen.version(),
        waiting: None,
    })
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
    let earlier = if is_board { seen::known_tips(workspace, branch) } else { Vec::new() };
    let commit = match advertised {
        Some(_) => Some(store.fetch(&branch.name, advertised, budget.patience(workspace)).await?),
        None => None,
    };
    for earlier in earlier {
        Lost::of(workspace).keep(store, branch, earlier, commit).await?;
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

/// An empty remote names no default branch, and nor does one whose `HEAD` points at nothing.
async fn learn_default_branch(workspace: &Workspace<'_>, remote: &Remote, refs: &Refs) -> String {
    match refs.head.as_ref().and_then(|head| refs.tip(head)) {
        Some(_) => drop(workspace.host.files.remove_file(&headless_file(workspace, remote))),
        None => workspace.host.cache_json(&headless_file(workspace, remote), &true),
    }
    let exists = |name: &String| refs.tip(name).is_some();
    let heard = branches::default_branch(workspace, remote);
    let settings =
        workspace.git.settings().await.ok().flatten().or(workspace.repo().map(|repo| &repo.settings));
    let usual = || USUAL_DEFAULTS.iter().map(|name| name.to_string());
    // `git clone` of an empty remote records the branch that its HEAD named.
    let cloned = || {
        let upstreams = settings?.section("branch").filter(|(_, name, _)| *name == "merge");
        upstreams.filter_map(|(_, _, upstream)| upstream.strip_prefix("refs/heads/")).map(String::from).next()
    };
    let checked_out =
        || workspace.repo()?.branch(workspace.host).filter(|name| usual().any(|usual| usual == *name));
    let name = (refs.head.clone())
        .or_else(|| heard.iter().cloned().chain(usual()).find(exists))
        .or_else(|| heard.clone())
        .or_else(|| cloned().filter(|_| remote.name.is_some()))
        .or_else(checked_out)
        .or_else(|| settings?.get("init.defaultbranch").map(String::from))
        .unwrap_or_else(|| USUAL_DEFAULTS[0].to_owned());
    let file = branches::default_branch_file(workspace, remote);
    if workspace.host.read_json::<String>(&file).as_ref() != Some(&name) {
        workspace.host.cache_json(&file, &name);
    }
    name
}

impl<'a> Fetched<'a> {
    /// The board as it was seen within the last minute, with no request. Only a push that succeeds proves it current.
    pub async fn lately(workspace: &'a Workspace<'a>) -> Option<Fetched<'a>> {
        let config = workspace.config().await;
        let branch = config.board().filter(|_| last_fetch::is_fresh(workspace, &config))?;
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
        let name = self.branch.name.as_str();
        let wanted = Wanted { branches: &[name], head: false, waiting_for: Some(name) };
        let (commit, waiting) = match self.store.fetch_only(&wanted, budget.patience(workspace)).await? {
            Some(tips) => (tips.branches[0], Some(tips.waiting)),
            None => match self.store.fetch(name, None, budget.patience(workspace)).await {
                Err(fault) if fault.cause == Cause::NoBranch => return fetch(workspace, budget).await,
                fetched => (fetched?, None),
            },
        };
        if let Some(earlier) = self.commit {
            Lost::of(workspace).keep(&self.store, &self.branch, earlier, Some(commit)).await?;
        }
        let before = Seen::of(&self.store, self.commit, 0).await.ok().and_then(|seen| seen.config);
        let seen = record(workspace, &self.store, &self.branch, Some(commit)).await?;
        if seen.config != before {
            return fetch(workspace, budget).await;
        }
        Ok(Fetched { commit: Some(commit), waiting, ..self })
    }

    /// After a push that was accepted. The notes have landed, so a failure here is only a stale cache.
    pub async fn advance(&mut self, workspace: &Workspace<'_>, commit: Oid) {
        self.commit = Some(commit);
        if record(workspace, &self.store, &self.branch, self.commit).await.is_err()
            || self.layer(workspace).await.is_err()
        {
            last_fetch::make_due(workspace);
        }
    }
}
