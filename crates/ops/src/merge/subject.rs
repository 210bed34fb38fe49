//! The work item of a merge: which it is, what the board has against it, and what the board is told.

use agent_board_core::cards::Card;
use agent_board_core::items::{Cause, Delivered, Item, Merging, Purpose};
use agent_board_host::{Error, ErrorKind, Exit, Oid, Result};
use agent_board_index::Reader;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use agent_board_sync::{Changes, Destination, Freshness, Transaction, Workspace, identity};

use super::journal::Journal;
use super::request::{MergeReport, MergeRequest};
use super::target::Target;
use crate::items::{self, Inspection, Obstacle};
use crate::work::{Comparer, Place, list_paths};

pub(super) struct Subject<'a> {
    pub workspace: &'a Workspace<'a>,
    pub request: &'a MergeRequest,
    pub package: String,
    /// Its card's title, or else its id.
    pub title: String,
    /// The branches that it names, the latest first.
    pub branches: Vec<String>,
}

impl<'a> Subject<'a> {
    pub async fn choose(workspace: &'a Workspace<'a>, request: &'a MergeRequest) -> Result<Subject<'a>> {
        let ask = async |reader: &Reader| {
            let items = reader.items().await?;
            let package = match &request.package {
                Some(named) => named.clone(),
                None => in_hand(workspace, items.unfinished()?, &request.actor.agent)?,
            };
            let item = items.one(&package)?;
            Ok(Subject {
                workspace,
                request,
                title: item.card.map_or(&item.package, |card| &card.contract.title).clone(),
                branches: item.branches().into_iter().map(str::to_owned).collect(),
                package: item.package,
            })
        };
        workspace.read(Freshness::Silent, ask).await
    }

    /// Refuses where the board says no to `check --for merge`.
    pub async fn check_board(&self) -> Result {
        let packages = std::slice::from_ref(&self.package);
        let ask = async |reader: &Reader| {
            items::check(self.workspace, reader, &self.request.actor, packages, Purpose::Merge).await
        };
        let checked = self.workspace.read(Freshness::Silent, ask).await?;
        self.workspace.warn_all(&checked.warnings);
        self.refuse(&checked.reasons)
    }

    /// Refuses where git says no to it, for work that has no conflict.
    pub async fn check_mergeable(&self, comparer: &Comparer<'_>, here: &Place, target: &Target) -> Result {
        let ask = async |reader: &Reader| {
            let items = &reader.items().await?;
            let item = &items.one(&self.package)?;
            Inspection { comparer, items, item, place: here, onto: target.tip }.obstacles().await
        };
        self.refuse(&self.workspace.read(Freshness::Silent, ask).await?)
    }

    fn refuse(&self, obstacles: &[Obstacle]) -> Result {
        let Some(first) = obstacles.first() else { return Ok(()) };
        let reason = |obstacle: &Obstacle| match obstacle.paths.as_slice() {
            [] => obstacle.message.clone(),
            paths => format!("{}: {}", obstacle.message, list_paths(paths)),
        };
        let message = obstacles.iter().map(reason).collect::<Vec<_>>().join("; ");
        let package = &self.package;
        let hint = match (first.cause, first.cause.advice()) {
            (Cause::Blocked, Some(advice)) => {
                format!("nothing was merged; read it with `agent-board brief --package {package}`. {advice}")
            }
            (_, Some(advice)) => format!("nothing was merged. {advice}"),
            (_, None) => {
                format!("nothing was merged; `agent-board card show {package}` says who can do what")
            }
        };
        Err(Error::refused(ErrorKind::Rule(first.cause.into()), message, hint))
    }

    /// The work from `base` to `commit`, as the board is told of it.
    pub async fn merging(&self, target: &Target, base: Oid, commit: Oid) -> Merging {
        Merging {
            actor: self.request.actor.clone(),
            package: self.package.clone(),
            text: self.request.text.clone(),
            branch: self.workspace.work_branch().await,
            base: base.to_string(),
            commit: commit.to_string(),
            into: target.name.clone(),
            check: target.check.clone(),
        }
    }

    /// Refuses now what the board would refuse once the work is merged, such as a task that nobody has claimed.
    pub async fn rehearse(&self, merging: &Merging) -> Result {
        let ask =
            async |reader: &Reader| Ok(reader.items().await?.deliver(merging, Delivered::Merged)?.entries);
        identity::rehearse(self.workspace, &self.workspace.read(Freshness::Silent, ask).await?).await
    }

    /// Tells the board where the work has gone.
    pub async fn deliver(&self, merging: Merging, status: Delivered, checks: u32) -> Result<MergeReport> {
        let workspace = self.workspace;
        let branch = match status {
            Delivered::Merged => merging.into.clone(),
            Delivered::Proposed => merging.branch.clone().unwrap_or_default(),
        };
        let judge = async |transaction: &Transaction| {
            let written = transaction.reader().await?.items().await?.deliver(&merging, status)?;
            Ok((Changes::of_entries(written.entries), written.warnings))
        };
        let told =
            workspace.transact(Destination::Board { timeout_seconds: DEFAULT_TIMEOUT_SECONDS }, judge).await;
        let (warnings, _) = told.map_err(|why| untold(&merging, &branch, why))?;
        workspace.warn_all(&warnings);

        let ask = async |reader: &Reader| {
            let item = reader.items().await?.one(&self.package)?;
            let left_for_owner = item.card.filter(|card| card.needs_review());
            Ok((item.state, left_for_owner.and_then(Card::next_command)))
        };
        let (state, next) = workspace.read(Freshness::Silent, ask).await?;
        let Merging { package, commit, into, check, .. } = merging;
        Ok(MergeReport { status, package, state, commit, branch, into, check, checks, next })
    }
}

/// The agent's one open item, or the one of this worktree. With none open, a run that was cut off may have finished it.
fn in_hand(workspace: &Workspace, mut items: Vec<Item>, agent: &str) -> Result<String> {
    items.retain(|item| item.is_with(agent));
    let latest = Journal::load(workspace).map(|journal| journal.package);
    let branch = workspace.git.branch().unwrap_or_default();
    let is_on_branch = |item: &Item| item.branches().contains(&branch.as_str());
    if items.iter().any(is_on_branch) {
        items.retain(is_on_branch);
    }
    // An agent that has handed one item in goes on to the next, and that is the one that it means.
    if items.iter().any(|item| item.holder.is_some()) {
        items.retain(|item| item.holder.is_some() || item.card.is_some_and(Card::is_approved));
    }
    match (items.as_slice(), latest) {
        ([only], _) => Ok(only.package.clone()),
        ([], Some(latest)) => Ok(latest),
        ([], None) => Err(Error::usage(format!("{agent} has no work item in hand"), "give --package ID")),
        (several, _) => {
            let ids: Vec<&str> = several.iter().map(|item| item.package.as_str()).collect();
            Err(Error::usage(
                format!("{agent} has several work items: {}", list_paths(&ids)),
                "name one with --package ID",
            ))
        }
    }
}

fn untold(merging: &Merging, branch: &str, why: Error) -> Error {
    Error {
        exit: if why.exit == Exit::No { Exit::No } else { Exit::Unsettled },
        message: format!(
            "commit {:.10} is on {branch}, but the board does not say so yet: {}",
            merging.commit, why.message
        ),
        hint: format!("{}; then run this command again", why.hint.trim_end_matches('.')),
        kind: why.kind,
    }
}
