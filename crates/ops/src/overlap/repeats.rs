//! The files that keep conflicting, by what the comparisons on this machine have found.

use std::collections::BTreeMap;

use agent_board_core::limits::DAY;
use agent_board_git::Merging;
use agent_board_host::state::Cache;
use agent_board_sync::{Freshness, Workspace};

use super::found::{Next, Overlap, Question, Scope};
use crate::trials::trials;
use crate::work::DefaultBranch;

const REMEMBERED_MS: i64 = 14 * DAY * 1000;
/// A file keeps conflicting once so many pieces of work have had a conflict in it.
const LEAST_PIECES: usize = 3;

/// For each path: the pieces of work that have had a conflict in its lines, and when that was first seen.
type Tally = BTreeMap<String, BTreeMap<String, i64>>;

fn read(workspace: &Workspace) -> Tally {
    let mut tally: Tally =
        workspace.host.read_json(&workspace.state().cache(Cache::RepeatedConflicts)).unwrap_or_default();
    tally.retain(|_, pieces| {
        pieces.retain(|_, at_ms| workspace.now_ms() - *at_ms < REMEMBERED_MS);
        !pieces.is_empty()
    });
    tally
}

pub(super) fn count<'o>(workspace: &Workspace, overlaps: impl Iterator<Item = &'o Overlap>) {
    let before = read(workspace);
    let mut tally = before.clone();
    for conflict in overlaps.filter(|found| !found.lines.is_empty()) {
        let theirs = Some(&conflict.with).filter(|_| conflict.next != Some(Next::Rebase));
        for party in conflict.other.iter().chain(theirs) {
            let pieces = tally.entry(conflict.path.clone()).or_default();
            pieces.entry(party.name().to_owned()).or_insert(workspace.now_ms());
        }
    }
    if tally != before {
        workspace.host.cache_json(&workspace.state().cache(Cache::RepeatedConflicts), &tally);
    }
}

/// Each file that keeps conflicting, and in how many pieces of work. The most troublesome comes first.
pub async fn repeated_conflicts(workspace: &Workspace<'_>) -> Vec<(String, usize)> {
    super::conflicts(workspace, &Question::about(Scope::Pairs), Freshness::Silent, false).await;
    let counts = read(workspace).into_iter().map(|(path, pieces)| (path, pieces.len()));
    let mut files: Vec<(String, usize)> = counts.filter(|(_, count)| *count >= LEAST_PIECES).collect();
    if files.is_empty() {
        return files;
    }
    let paths: Vec<&str> = files.iter().map(|(path, _)| path.as_str()).collect();
    let default = DefaultBranch::known(workspace).await.tip;
    let merging = async { trials(workspace).await.ok()?.unusual_merging(&paths, default?).await.ok() }
        .await
        .unwrap_or_default();
    files.retain(|(path, _)| merging.get(path) != Some(&Merging::WithoutConflict));
    files.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    files
}
