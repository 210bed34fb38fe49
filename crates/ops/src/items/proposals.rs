//! Finishing the work whose pull requests have been merged. Nothing tells the board of that, so the commands that wait
//! for work look for themselves.

use agent_board_core::cards::SWEEP_AGENT;
use agent_board_core::items::{Finding, Merged, Proposal, Scope};
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_index::Reader;
use agent_board_sync::{Destination, Freshness, Outcome, Workspace};

use super::sweep::sweep;
use crate::work::{Comparer, DefaultBranch};

/// Finishes each such item in the sweep's name. Where signatures are required, that takes a supervisor's key, so the
/// name of `agent` is used if there is one. It fetches as `freshness` says, but only if any work is known to wait.
async fn finish_proposals(
    workspace: &Workspace<'_>,
    agent: Option<&str>,
    freshness: Freshness,
    destination: Destination,
) -> Result<Vec<Finding>> {
    let ask = async |reader: &Reader| reader.items().await?.proposals();
    if workspace.read(Freshness::Silent, ask).await?.is_empty() {
        return Ok(Vec::new());
    }
    workspace.freshen(freshness).await?;
    let comparer = Comparer::open(workspace, freshness != Freshness::Offline).await;
    let default = DefaultBranch::known(workspace).await;
    let Some(tip) = comparer.tip_of(&default).await else { return Ok(Vec::new()) };
    let mut proposals = Vec::new();
    for proposal in workspace.read(Freshness::Silent, ask).await? {
        match is_merged(&comparer, &proposal, tip).await {
            Ok(true) => proposals.push(proposal),
            Ok(false) => {}
            Err(why) => workspace.messages.warn(&format!(
                "whether the pull request of {} is merged cannot be told: {}; {}",
                proposal.package, why.message, why.hint
            )),
        }
    }
    if proposals.is_empty() {
        return Ok(Vec::new());
    }
    let needs_own_key = workspace.config().await.settings.identity.require;
    let agent = agent.filter(|_| needs_own_key).unwrap_or(SWEEP_AGENT).to_owned();
    let at = Merged { commit: tip.to_string(), branch: default.name };
    Ok(sweep(workspace, &Scope::Merged { agent, proposals, at }, destination).await?.0)
}

/// A sweep, which for stalls includes those items.
pub async fn sweep_with_proposals(
    workspace: &Workspace<'_>,
    scope: &Scope,
    destination: Destination,
) -> Result<(Vec<Finding>, Outcome)> {
    let mut findings = Vec::new();
    if *scope == Scope::Stalls {
        let freshness =
            if let Destination::DryRun(freshness) = destination { freshness } else { Freshness::Fetch };
        workspace.freshen(freshness).await?;
        findings = finish_proposals(workspace, None, freshness.at_most_recent(), destination).await?;
    }
    let (stalls, outcome) = sweep(workspace, scope, destination).await?;
    findings.extend(stalls);
    Ok((findings, outcome))
}

/// Finishes those items for a command whose job is another. It gives whether any item was finished.
pub async fn try_to_finish_proposals(
    workspace: &Workspace<'_>,
    agent: Option<&str>,
    freshness: Freshness,
    timeout_seconds: u32,
) -> bool {
    match finish_proposals(workspace, agent, freshness, Destination::Board { timeout_seconds }).await {
        Ok(found) => !found.is_empty(),
        Err(error) => {
            workspace
                .messages
                .warn(&format!("work whose pull request is merged was not finished: {}", error.message));
            false
        }
    }
}

async fn is_merged(comparer: &Comparer<'_>, proposal: &Proposal, tip: Oid) -> Result<bool> {
    let unavailable = || {
        let hint = "once it is merged, finish it by hand";
        Error::failed(
            ErrorKind::UnknownCommit,
            format!("its commit {:.10} cannot be fetched", proposal.commit),
            hint,
        )
    };
    let checked = Oid::parse(&proposal.commit).ok_or_else(unavailable)?;
    if !comparer.obtain(checked, None).await {
        return Err(unavailable());
    }
    // A review may have added commits, and those are the item's work too.
    let mut latest = checked;
    if let Some(branch) = &proposal.branch
        && let Some(pushed) = comparer.remote_tip(branch).await
        && comparer.base(pushed, checked).await? == checked
    {
        latest = pushed;
    }
    comparer.has_changes(tip, latest).await
}
