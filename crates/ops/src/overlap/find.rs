//! Comparing this checkout's work with everyone else's: when that is done, and for how long.

use agent_board_core::items::Intent;
use agent_board_core::limits::MINUTE;
use agent_board_git::{Case, Fault};
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_index::Reader;
use agent_board_sync::{Freshness, Moment, Workspace};

use super::compare::{Finding, Findings};
use super::declared::{add_declared, add_planned, resolve_names};
use super::diff::add_diffs;
use super::found::{Found, Level, Overlap, Party, Question, Scope};
use super::landed::{Landed, landed};
use super::record::{Attempt, Record};
use super::repeats;
use super::sides::Sides;
use super::survey::Survey;
use super::tips::{branch_tips, may_fetch};
use crate::work::{Comparer, DefaultBranch};

/// A command whose job is another gives a comparison this long.
const BRIEF_MS: i64 = 2000;
/// Where that was not enough, such a command makes none for this long.
const REST_MS: i64 = 10 * MINUTE * 1000;
/// A comparison that takes longer than this is not made again within a minute only to look for news.
const QUICK_MS: i64 = 250;

/// Compares for at most so long, not counting the network, and keeps what is news. The board is read as it is:
/// `freshness` is for others' branches.
pub async fn find(
    workspace: &Workspace<'_>,
    question: &Question,
    freshness: Freshness,
    limit_ms: i64,
) -> Result<Found> {
    if workspace.repo().is_none() {
        return Err(Error::failed(ErrorKind::NoGit, "this is not a git repository", "run this in a clone"));
    }
    let mut intents = intents(workspace).await?;
    resolve_names(workspace, &mut intents).await;
    let mut comparer = Comparer::open(workspace, may_fetch(workspace, freshness)).await;
    comparer.check_version().await?;
    let mut started_ms = workspace.now_ms();
    comparer.set_deadline(started_ms + limit_ms);
    let compared = async {
        let mut sides = Sides::of_worktrees(&comparer).await?;
        sides.add_intents(intents, question.agent.as_deref());
        if question.scope == Scope::Files {
            let dropped = async |reader: &Reader| Ok(reader.items().await?.dropped_branches());
            sides.leave_out(&workspace.read(Freshness::Silent, dropped).await?);
        }
        let paused_ms = workspace.now_ms();
        comparer.set_deadline(i64::MAX);
        sides.add_pushed(&comparer, freshness).await?;
        started_ms += workspace.now_ms() - paused_ms;
        comparer.set_deadline(started_ms + limit_ms);
        compare(&comparer, sides, question).await
    };
    let found = compared.await;
    let is_whole = found.as_ref().is_ok_and(|found| found.gaps.is_empty());
    let attempt = Attempt {
        at: Moment::now(workspace),
        took_ms: workspace.now_ms() - started_ms,
        default: if is_whole { DefaultBranch::known(workspace).await.tip } else { None },
    };
    // Every pair can take long where one conflict for each file does not.
    if !question.wants_diffs && (question.scope != Scope::Pairs || attempt.took_ms < BRIEF_MS) {
        attempt.save(workspace, question.scope);
    }
    found
}

async fn intents(workspace: &Workspace<'_>) -> Result<Vec<Intent>> {
    workspace.read(Freshness::Silent, async |reader: &Reader| reader.items().await?.intents()).await
}

async fn compare(comparer: &Comparer<'_>, sides: Sides, question: &Question) -> Result<Found> {
    let workspace = comparer.workspace;
    let survey = Survey::take(comparer, &sides.all, question.scope).await?;
    let mut findings = Findings::new(&survey);
    if question.scope == Scope::Files {
        findings.add_first_conflicts().await;
    } else {
        findings.add_conflicts().await;
        findings.add_shared_files();
        add_planned(&mut findings, &survey, question);
        add_declared(&mut findings, &survey, question.scope);
        findings.remove_copies().await?;
    }
    let mut gaps = [&sides.gaps[..], &survey.gaps, &findings.gaps].concat();
    let mut all = findings.all;
    repeats::count(workspace, all.iter().map(|found| &found.overlap));
    if question.scope == Scope::Checkout {
        all.iter_mut().for_each(|found| found.overlap.other = None);
    }
    all.sort_by(|a, b| order(&a.overlap).cmp(&order(&b.overlap)));
    if question.scope != Scope::Files {
        let landed = landed(&survey).await.map_err(|why| gaps.push(sides.default_side().gap(why)));
        if !gaps.iter().any(is_out_of_time) {
            record(&survey, &all, landed.unwrap_or_default(), gaps.is_empty()).save(workspace);
        }
    }
    all.retain(|found| found.aliases.iter().chain([&found.overlap.path]).any(|name| question.is_about(name)));
    if question.wants_diffs {
        gaps.extend(add_diffs(&survey, question, &mut all).await.err());
    }
    // Once the time is up, every step fails alike.
    if gaps.iter().any(is_out_of_time) {
        gaps.retain(|gap| !is_out_of_time(gap));
        gaps.insert(0, Fault::of(Case::OUT_OF_TIME, "").into());
    }
    gaps.dedup_by(|a, b| a.message == b.message);
    let overlaps = all.into_iter().map(|found| found.overlap).collect();
    Ok(Found { overlaps, agent: sides.all[0].party.agent.clone(), gaps, staleness: sides.staleness.clone() })
}

fn order(overlap: &Overlap) -> impl Ord {
    // With every pair listed, a next step is not the reader's.
    let next = overlap.next.filter(|_| overlap.other.is_none());
    (overlap.level, &overlap.path, next, &overlap.with, &overlap.other)
}

fn is_out_of_time(gap: &Error) -> bool {
    gap.kind == ErrorKind::CutShort
}

/// This checkout's part of what was found. Unless that is whole, the last conflicts with work that was not seen still stand.
fn record(survey: &Survey, all: &[Finding], landed: Vec<Landed>, is_whole: bool) -> Record {
    let workspace = survey.comparer.workspace;
    let own = all.iter().filter(|found| found.sides[0] == 0 && found.overlap.level == Level::Conflict);
    let mut conflicts: Vec<Overlap> =
        own.map(|found| Overlap { other: None, ..found.overlap.clone() }).collect();
    if !is_whole && let Some(last) = Record::last(workspace) {
        let sides = survey.sides[..survey.default_side()].iter().enumerate();
        let unseen: Vec<_> =
            sides.filter(|(side, _)| survey.own(*side).is_none()).map(|(_, side)| &side.party).collect();
        conflicts.extend(last.conflicts.into_iter().filter(|conflict| unseen.contains(&&conflict.with)));
    }
    Record { party: survey.sides[0].party.clone(), at: Moment::now(workspace), conflicts, landed }
}

/// Compares for a command whose job is another, and which must not wait. Where a comparison is slow, this checkout's last
/// conflicts stand in for it.
async fn find_briefly(workspace: &Workspace<'_>, question: &Question, freshness: Freshness) -> Found {
    let is_slow = |last: Attempt| last.took_ms >= BRIEF_MS && workspace.now_ms() - last.at.at_ms < REST_MS;
    let why = if Attempt::last(workspace, question.scope).is_some_and(is_slow) {
        Fault::of(Case::OUT_OF_TIME, "").into()
    } else {
        match find(workspace, question, freshness, BRIEF_MS).await {
            Ok(found) if !found.gaps.iter().any(is_out_of_time) => return found,
            Ok(mut found) => found.gaps.swap_remove(0),
            Err(why) => why,
        }
    };
    let message = if is_out_of_time(&why) {
        let option = if question.scope == Scope::Checkout { "" } else { " --all" };
        format!("that is slow here, so run `agent-board overlap{option}`")
    } else {
        why.message.clone()
    };
    let last = Record::last(workspace).filter(|_| question.scope == Scope::Checkout);
    Found {
        overlaps: last.map(|last| last.conflicts).unwrap_or_default(),
        gaps: vec![Error { message: format!("merge conflicts were not looked for: {message}"), ..why }],
        ..Found::default()
    }
}

/// The conflicts, for a command whose job is another. It compares only where `is_needed`, where this clone has other
/// worktrees or is on a branch of its own, or where the question is about all work and an agent's branch exists.
pub async fn conflicts(
    workspace: &Workspace<'_>,
    question: &Question,
    mut freshness: Freshness,
    is_needed: bool,
) -> Found {
    let Some(repo) = workspace.repo() else { return Found::default() };
    if !is_needed && !repo.has_linked_worktrees(workspace.host) && workspace.work_branch().await.is_none() {
        if question.scope == Scope::Checkout {
            return Found::default();
        }
        let (has_any, staleness) = has_agents_branch(workspace, freshness).await;
        if !has_any {
            return Found { staleness, ..Found::default() };
        }
        freshness = freshness.at_most_recent();
    }
    let mut found = find_briefly(workspace, question, freshness).await;
    found.overlaps.retain(|overlap| overlap.level == Level::Conflict);
    found
}

/// Whether the branch of any work in hand exists, and why that may be out of date. A comparison without one finds nothing.
async fn has_agents_branch(workspace: &Workspace<'_>, freshness: Freshness) -> (bool, Option<String>) {
    let intents = intents(workspace).await.unwrap_or_default();
    let branches: Vec<String> = intents.into_iter().filter_map(|intent| intent.branch).collect();
    let (tips, staleness) = branch_tips(workspace, &branches, &[], freshness).await;
    (!tips.is_empty(), staleness)
}

/// The files that other worktrees and other agents' branches change, as far as a brief look shows.
pub(crate) async fn changed_by_others(workspace: &Workspace<'_>, agent: &str) -> Vec<String> {
    let Some(repo) = workspace.repo() else { return Vec::new() };
    if !repo.has_linked_worktrees(workspace.host) && !has_agents_branch(workspace, Freshness::Recent).await.0
    {
        return Vec::new();
    }
    let everywhere = Question { paths: vec![String::new()], ..Question::of(Some(agent)) };
    let overlaps = find_briefly(workspace, &everywhere, Freshness::Recent).await.overlaps;
    // What has landed on the default branch is nobody's work in hand.
    let default = Party { branch: Some(DefaultBranch::known(workspace).await.name), ..Party::default() };
    let of_others =
        overlaps.into_iter().filter(|found| found.with != default && found.level != Level::Declared);
    of_others.map(|found| found.path).collect()
}

/// Compares again before an agent's news is read, where there may be any: the clone has other worktrees, or the default
/// branch has moved under this one's own. It uses no network.
async fn refresh(workspace: &Workspace<'_>, agent: &str) {
    let Some(repo) = workspace.repo() else { return };
    let last = Attempt::last(workspace, Scope::Checkout);
    if last.as_ref().is_some_and(|last| last.took_ms > QUICK_MS && last.at.is_recent(workspace)) {
        return;
    }
    let has_moved = async || DefaultBranch::known(workspace).await.tip != last.and_then(|last| last.default);
    if repo.has_linked_worktrees(workspace.host)
        || (workspace.work_branch().await.is_some() && has_moved().await)
    {
        find_briefly(workspace, &Question::of(Some(agent)), Freshness::Silent).await;
    }
}

/// Brings an agent's news up to date after it has written. Where it has just taken these work items, this gives who else
/// changes or has declared their paths.
pub async fn after_writing(workspace: &Workspace<'_>, agent: &str, packages: &[String]) -> Vec<Overlap> {
    let mut own = if packages.is_empty() { Vec::new() } else { intents(workspace).await.unwrap_or_default() };
    let is_named = |id: &String| packages.iter().any(|package| package.eq_ignore_ascii_case(id));
    own.retain(|intent| intent.agent == agent && intent.packages.iter().any(is_named));
    resolve_names(workspace, &mut own).await;
    if workspace.repo().is_none()
        || own.iter().all(|intent| intent.owns.is_empty() && intent.paths.is_empty())
    {
        refresh(workspace, agent).await;
        return Vec::new();
    }
    let mut overlaps = find_briefly(workspace, &Question::of(Some(agent)), Freshness::Silent).await.overlaps;
    overlaps.retain(|found| {
        found.level == Level::Declared && own.iter().any(|intent| intent.covers(&found.path))
    });
    overlaps
}
