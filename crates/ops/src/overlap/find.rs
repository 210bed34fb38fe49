//! Comparing this checkout's work with everyone else's.

use agent_board_core::items::Intent;
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_index::Reader;
use agent_board_sync::{Freshness, Workspace};

use super::found::{Found, Level, Overlap, Party, Question};
use super::pair::Comparison;
use super::record;
use super::sides::Sides;
use super::tips::branch_tips;
use crate::trials::trials;

/// Compares, and keeps the conflicts for the news. The board is read as it is: `freshness` is for others' branches.
pub async fn find(workspace: &Workspace<'_>, question: &Question, freshness: Freshness) -> Result<Found> {
    if workspace.repo().is_none() {
        return Err(Error::failed(ErrorKind::NoGit, "this is not a git repository", "run this in a clone"));
    }
    let started_ms = workspace.now_ms();
    compare(workspace, question, freshness, intents(workspace).await?, started_ms).await
}

async fn intents(workspace: &Workspace<'_>) -> Result<Vec<Intent>> {
    workspace.read(Freshness::Silent, async |reader: &Reader| reader.items().await?.intents()).await
}

async fn compare(
    workspace: &Workspace<'_>,
    question: &Question,
    freshness: Freshness,
    intents: Vec<Intent>,
    started_ms: i64,
) -> Result<Found> {
    let trials = trials(workspace).await?;
    trials.check_version().await?;
    let Sides { all, default, mut warnings } =
        Sides::gather(workspace, &trials, intents, question, freshness).await?;
    let comparison = Comparison { trials: &trials, default, wanted: &question.paths };
    let mut overlaps = Vec::new();
    for (place, ours) in all.iter().enumerate().take(if question.all { all.len() } else { 1 }) {
        for theirs in &all[place + 1..] {
            match comparison.of(ours, theirs, question.all).await {
                Ok(found) => overlaps.extend(
                    found.into_iter().map(|found| Overlap { other: Some(ours.party.clone()), ..found }),
                ),
                Err(fault) => warnings.push(format!(
                    "{} was not compared with {}: {}",
                    theirs.party.describe(),
                    ours.party.describe(),
                    Error::from(fault).message
                )),
            }
        }
    }
    overlaps
        .sort_by(|a, b| (a.level, &a.path, &a.with, &a.other).cmp(&(b.level, &b.path, &b.with, &b.other)));
    // A worktree on the default branch and that branch's remote tip are one party to a reader.
    let mut seen = std::collections::BTreeSet::new();
    let name = |party: &Party| party.branch.clone().unwrap_or_else(|| party.describe());
    overlaps
        .retain(|found| seen.insert((found.path.clone(), name(&found.with), found.other.as_ref().map(name))));
    if question.paths.is_empty() {
        record::save(workspace, &overlaps, started_ms);
    }
    if !question.all {
        overlaps.iter_mut().for_each(|found| found.other = None);
    }
    Ok(Found { overlaps, warnings })
}

/// The conflicts, for a command whose job is another. It compares only where `is_needed`, where this clone has other
/// worktrees or is on a branch of its own, or where the question is about all pairs and an agent's branch exists.
pub async fn conflicts(
    workspace: &Workspace<'_>,
    question: &Question,
    freshness: Freshness,
    is_needed: bool,
) -> Found {
    let Some(repo) = workspace.repo() else { return Found::default() };
    let is_likely =
        is_needed || repo.has_linked_worktrees(workspace.host) || workspace.work_branch().await.is_some();
    if !is_likely && !question.all {
        return Found::default();
    }
    let compared = async {
        let started_ms = workspace.now_ms();
        let intents = intents(workspace).await?;
        if is_likely {
            return compare(workspace, question, freshness, intents, started_ms).await;
        }
        let branches: Vec<String> = intents.iter().filter_map(|intent| intent.branch.clone()).collect();
        let (tips, warning) = branch_tips(workspace, &branches, &[], freshness).await;
        if branches.iter().any(|name| tips.contains_key(name)) {
            compare(workspace, question, freshness.at_most_recent(), intents, started_ms).await
        } else {
            Ok(Found { overlaps: Vec::new(), warnings: Vec::from_iter(warning) })
        }
    };
    let mut found = compared.await.unwrap_or_else(|error| Found {
        overlaps: Vec::new(),
        warnings: vec![format!("merge conflicts were not looked for: {}", error.message)],
    });
    found.overlaps.retain(|overlap| overlap.level == Level::Conflict);
    found
}

/// Looks at the other worktrees again before the news is read, unless that is slow here and was done lately.
pub async fn refresh_worktrees(workspace: &Workspace<'_>) {
    if workspace.repo().is_some_and(|repo| repo.has_linked_worktrees(workspace.host))
        && record::is_worth_renewing(workspace)
    {
        let _ = find(workspace, &Question::default(), Freshness::Silent).await;
    }
}
