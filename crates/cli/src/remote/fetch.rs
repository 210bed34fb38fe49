//! Fetching: first the configuration from `origin`, then the board from wherever that says.

use agent_board_core::config::Config;

use super::mirror::Mirror;
use super::seen::{self, Seen, USUAL_DEFAULTS};
use super::{Branch, Setup, freshness, named};
use crate::git::{self, Backend, Cause, Oid, Refs, Remote, Store};
use crate::host::Patience;
use crate::index::{Layer, Trust, is_outdated};
use crate::{Context, Result};

/// How long the network may take.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub idle_ms: i64,
    pub deadline_ms: i64,
}

impl Budget {
    /// For one request. Even at the deadline it gets a moment.
    pub fn patience(self, context: &Context) -> Patience {
        let left = (self.deadline_ms - context.now_ms()).clamp(1000, i32::MAX.into());
        Patience { idle_ms: self.idle_ms.min(left) as i32, total_ms: left as i32 }
    }
}

/// Whoever fetches or pushes holds this lock.
pub fn fetch_lock(context: &Context) -> String {
    context.state().cache("fetch.lock")
}

/// The board as the remote has it now.
pub struct Fetched<'a> {
    pub setup: Setup,
    pub branch: Branch,
    pub store: Store<'a>,
    /// `None` where the branch does not exist yet.
    pub commit: Option<Oid>,
    /// The default branch of `origin`, where the board is somewhere else.
    pub home: Option<(Store<'a>, Oid)>,
    /// What the board's own copy of the configuration says. An archive raises it.
    version: u32,
}

/// The caller holds the [`fetch_lock`].
pub async fn fetch<'a>(context: &'a Context<'a>, budget: Budget) -> Result<Fetched<'a>> {
    Backend::demanded(context)?;
    context.console.progress("Fetching the board");
    let mut fetched = fetch_once(context, budget).await;
    if let Ok(fetched) = &fetched {
        // Other clones cannot read our objects, so they depend on the layer.
        if let Err(error) = fetched.layer(context).await {
            fetched.store.discard();
            freshness::record_try(context, &fetched.setup, Some(&error));
            return Err(error);
        }
    }
    match &mut fetched {
        Ok(fetched) => freshness::record_try(context, &fetched.setup, None),
        Err(error) => freshness::record_try(context, &Setup::find(context).await, Some(error)),
    }
    fetched
}

async fn fetch_once<'a>(context: &'a Context<'a>, budget: Budget) -> Result<Fetched<'a>> {
    let origin = context.repo.as_ref().and_then(|repo| named(repo, "origin"));
    let mut home = None;
    if let Some(origin) = &origin {
        let reached = async {
            let (store, refs) = git::connect(context, origin, budget.patience(context)).await?;
            let branch =
                Branch { name: default_branch(context, origin, &refs).await, remote: origin.clone() };
            let seen = look(context, &store, &branch, refs.tip(&branch.name), budget).await?;
            Ok::<_, crate::Error>((store, refs, branch, seen))
        };
        match reached.await {
            Ok(reached) => home = Some(reached),
            // A board in another repository goes on working while origin is down.
            Err(_) if Setup::find(context).await.remote.is_ok_and(|remote| remote.key != origin.key) => {}
            Err(error) => return Err(error),
        }
    }
    let mut setup = match &home {
        Some((_, _, branch, seen)) => {
            Setup::new(context, seen.config.clone().map(|text| (branch.name.clone(), text)))
        }
        None => Setup::find(context).await,
    };

    let remote = setup.remote.clone()?;
    let (store, refs) = match &home {
        Some((store, refs, branch, _)) if branch.remote.key == remote.key => (store.clone(), refs.clone()),
        _ => git::connect(context, &remote, budget.patience(context)).await?,
    };
    let name = match &setup.config.branch {
        Some(name) => name.clone(),
        None => default_branch(context, &remote, &refs).await,
    };
    setup.branch = Some(name.clone());
    let branch = Branch { remote, name };
    let (seen, home) = match home {
        Some((_, _, home, seen)) if home.key() == branch.key() => (seen, None),
        home => {
            let seen = look(context, &store, &branch, refs.tip(&branch.name), budget).await?;
            (seen, home.and_then(|(store, _, _, seen)| Some((store, seen.commit?))))
        }
    };
    Ok(Fetched { setup, branch, store, commit: seen.commit, home, version: version(&seen) })
}

fn version(seen: &Seen) -> u32 {
    seen.config.as_ref().map_or(1, |text| Config::parse(text.as_bytes()).version)
}

/// Brings a branch's objects here, and records the sight.
async fn look(
    context: &Context<'_>,
    store: &Store<'_>,
    branch: &Branch,
    advertised: Option<Oid>,
    budget: Budget,
) -> Result<Seen> {
    let commit = match advertised {
        Some(_) => Some(store.fetch(&branch.name, advertised, budget.patience(context)).await?),
        None => None,
    };
    record(context, store, branch, commit).await
}

async fn record(
    context: &Context<'_>,
    store: &Store<'_>,
    branch: &Branch,
    commit: Option<Oid>,
) -> Result<Seen> {
    let seen = Seen::of(store, commit, context.now_ms()).await?;
    if let Some(commit) = commit {
        store.remember(&branch.name, commit).await;
    }
    Mirror::keep_up(context, branch, &seen, Some(store)).await;
    seen.save(context, branch);
    Ok(seen)
}

/// An empty remote names no default branch, and nor does one whose `HEAD` points at nothing.
async fn default_branch(context: &Context<'_>, remote: &Remote, refs: &Refs) -> String {
    let exists = |name: &String| refs.tip(name).is_some();
    let heard = seen::default_branch(context, remote);
    let settings =
        git::settings(context).await.ok().flatten().or(context.repo.as_ref().map(|repo| &repo.settings));
    let usual = || USUAL_DEFAULTS.iter().map(|name| name.to_string());
    // `git clone` of an empty remote records the branch that its HEAD named.
    let cloned = || {
        let upstreams = settings?.section("branch").filter(|(_, name, _)| *name == "merge");
        upstreams.filter_map(|(_, _, upstream)| upstream.strip_prefix("refs/heads/")).map(String::from).next()
    };
    let checked_out =
        || context.repo.as_ref()?.branch(context.host).filter(|name| usual().any(|usual| usual == *name));
    let name = (refs.head.clone())
        .or_else(|| heard.iter().cloned().chain(usual()).find(exists))
        .or_else(|| heard.clone())
        .or_else(|| cloned().filter(|_| remote.name.is_some()))
        .or_else(checked_out)
        .or_else(|| settings?.get("init.defaultbranch").map(String::from))
        .unwrap_or_else(|| USUAL_DEFAULTS[0].to_owned());
    let file = seen::default_branch_file(context, remote);
    if context.host.read_json::<String>(&file).as_ref() != Some(&name) {
        context.host.cache_json(&file, &name);
    }
    name
}

impl<'a> Fetched<'a> {
    /// After a lost race: fetches the branch alone, which keeps the next try short.
    pub async fn again(self, context: &'a Context<'a>, budget: Budget) -> Result<Fetched<'a>> {
        let commit = match self.store.fetch(&self.branch.name, None, budget.patience(context)).await {
            Err(fault) if fault.cause == Cause::NoBranch => return fetch(context, budget).await,
            fetched => fetched?,
        };
        let before = Seen::of(&self.store, self.commit, 0).await.ok().and_then(|seen| seen.config);
        let seen = record(context, &self.store, &self.branch, Some(commit)).await?;
        if seen.config != before {
            return fetch(context, budget).await;
        }
        Ok(Fetched { commit: Some(commit), ..self })
    }

    /// After a push that was accepted. The notes have landed, so a failure here is only a stale cache.
    pub async fn advance(&mut self, context: &Context<'_>, commit: Oid) {
        self.commit = Some(commit);
        if record(context, &self.store, &self.branch, self.commit).await.is_err()
            || self.layer(context).await.is_err()
        {
            freshness::make_due(context);
        }
    }

    pub async fn layer(&self, context: &Context<'_>) -> Result<Option<Layer>> {
        match self.layer_with(context, Trust::Full).await {
            Err(error) if is_outdated(&error) => self.layer_with(context, Trust::None).await,
            layer => layer,
        }
    }

    pub async fn layer_with(&self, context: &Context<'_>, trust: Trust) -> Result<Option<Layer>> {
        let Some(commit) = self.commit else { return Ok(None) };
        Layer::of_commit(context, &self.branch, (&self.store, commit), &self.setup.config.leaks, trust)
            .await
            .map(Some)
    }

    pub fn check_for_landing(&self) -> Result {
        self.setup.check_for_landing(self.version)
    }

    /// A file of the board's commit, by its path.
    pub async fn file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(commit) = self.commit else { return Ok(None) };
        Ok(self.store.file(commit, path, agent_board_core::archive::size_limit(path)).await?)
    }
}
