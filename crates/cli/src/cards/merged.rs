//! Whether a commit is on the default branch: what `card done` must know.

use std::collections::{BTreeSet, VecDeque};

use agent_board_core::limits::INPUT_BYTES;

use crate::git::{self, Cause, Git, Oid, Store};
use crate::remote::{self, Fetched, USUAL_DEFAULTS};
use crate::{Context, Error, Result};

/// Without the `git` program, commits are read one by one.
const MOST_WALKED: usize = 20_000;

/// The commit that a person means by a hash, a branch or another revision.
pub(super) async fn resolve(context: &Context<'_>, revision: &str) -> Result<Oid> {
    if let Some(commit) = Oid::parse(&revision.to_ascii_lowercase()) {
        return Ok(commit);
    }
    let arguments =
        ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")];
    let found = Git::in_clone(context).offline().read_line(&arguments).await;
    let hint = match &found {
        Err(fault) if fault.cause == Cause::NoGit => "git is not installed, so give the commit's whole hash",
        _ => "run `git fetch`, or give the commit's whole hash",
    };
    let commit = found.ok().and_then(|hash| Oid::parse(&hash));
    commit
        .ok_or_else(|| Error::refused("unknown-commit", format!("this clone has no commit {revision}"), hint))
}

/// The clone's own ref for the default branch: `origin`'s, or with no such remote a local one.
pub async fn tracked_default_branch(context: &Context<'_>) -> Option<String> {
    let repo = context.repo.as_ref()?;
    let folder = if remote::named(repo, "origin").is_some() { "refs/remotes/origin" } else { "refs/heads" };
    let names =
        repo.origin_head(context.host).into_iter().chain(USUAL_DEFAULTS.iter().map(|name| name.to_string()));
    for name in names.chain(repo.branch(context.host).filter(|_| folder == "refs/heads")) {
        let reference = format!("{folder}/{name}");
        if resolve_ref(context, &reference).await.is_some() {
            return Some(reference);
        }
    }
    None
}

async fn resolve_ref(context: &Context<'_>, reference: &str) -> Option<Oid> {
    let repo = context.repo.as_ref()?;
    if repo.has_reftable() {
        return resolve(context, reference).await.ok();
    }
    repo.reference(context.host, reference).map(|(commit, _)| commit)
}

/// The branch that finished work is merged into.
pub(super) struct DefaultBranch<'a> {
    pub name: String,
    /// Where it is now, unless it has no commits.
    tip: Option<(Store<'a>, Oid)>,
}

impl<'a> DefaultBranch<'a> {
    pub async fn at_tip(context: &Context<'_>, tip: &Fetched<'a>) -> Self {
        if tip.home.is_none() {
            let name = tip.branch.name.clone();
            return DefaultBranch { name, tip: tip.commit.map(|commit| (tip.store.clone(), commit)) };
        }
        let tracked = tracked_default_branch(context).await;
        let tracked = tracked.as_deref().and_then(|reference| reference.strip_prefix("refs/remotes/origin/"));
        let name = tip.setup.config_branch.as_deref().or(tracked).unwrap_or(USUAL_DEFAULTS[0]);
        DefaultBranch { name: name.to_owned(), tip: tip.home.clone() }
    }

    pub async fn of_clone(context: &'a Context<'a>) -> Self {
        let reference = tracked_default_branch(context).await.unwrap_or_default();
        let name = reference.strip_prefix("refs/heads/").unwrap_or(USUAL_DEFAULTS[0]).to_owned();
        let commit = resolve_ref(context, &format!("refs/heads/{name}")).await;
        DefaultBranch { name, tip: commit.map(|commit| (Store::of_clone(context), commit)) }
    }

    pub async fn check_has(&self, context: &Context<'_>, commit: Oid) -> Result {
        let mut verdict = match &self.tip {
            Some((store, tip)) => reaches(store, *tip, commit).await,
            None => Some(false),
        };
        if verdict.is_none() && self.is_in_clones_copy(context, commit).await {
            verdict = Some(true);
        }
        let (short, name) = (&commit.to_string()[..10], &self.name);
        let hint = match verdict {
            Some(true) => return Ok(()),
            Some(false) => "merge it first; after a squash or a rebase, name the commit that the merge made",
            None => "merge it first; if it is merged, run `git fetch` (in a shallow clone, with --unshallow)",
        };
        let seen = if verdict.is_none() { " as far as its history is here" } else { "" };
        Err(Error::refused("not-merged", format!("commit {short} is not on {name}{seen}"), hint))
    }

    /// A private cache holds only recent history. The clone may have the rest.
    async fn is_in_clones_copy(&self, context: &Context<'_>, commit: Oid) -> bool {
        let origin = context.repo.as_ref().and_then(|repo| remote::named(repo, "origin"));
        let tracked = resolve_ref(context, &format!("refs/remotes/origin/{}", self.name)).await;
        let Some((origin, tracked)) = origin.zip(tracked) else { return false };
        for (store, _) in git::local_stores(context, &origin, &self.name) {
            if let Some(verdict) = reaches(&store, tracked, commit).await {
                return verdict;
            }
        }
        false
    }
}

/// Whether `commit` is `tip` or before it. `None` where the store has too little history to tell.
async fn reaches(store: &Store<'_>, tip: Oid, commit: Oid) -> Option<bool> {
    if let Ok(git) = store.git().await.map(Git::offline) {
        let arguments = ["merge-base", "--is-ancestor", &commit.to_string(), &tip.to_string()];
        match git.read_line(&arguments).await {
            Ok(_) => return Some(true),
            Err(fault) if fault.cause == Cause::NoGit => {}
            Err(_) => {
                let is_shallow =
                    git.read_line(&["rev-parse", "--is-shallow-repository"]).await.ok()? == "true";
                return (!is_shallow && store.has(tip).await).then_some(false);
            }
        }
    }
    let (mut waiting, mut seen, mut is_whole) = (VecDeque::from([tip]), BTreeSet::new(), true);
    while let Some(next) = waiting.pop_front() {
        if next == commit || seen.len() > MOST_WALKED {
            return (next == commit).then_some(true);
        }
        let Ok(read) = store.read(&[next], INPUT_BYTES).await else {
            is_whole = false;
            continue;
        };
        let text = String::from_utf8_lossy(&read[0]);
        let header = text.lines().take_while(|line| !line.is_empty());
        let parents = header.filter_map(|line| line.strip_prefix("parent "));
        waiting.extend(parents.filter(|parent| seen.insert(parent.to_string())).filter_map(Oid::parse));
    }
    is_whole.then_some(false)
}
