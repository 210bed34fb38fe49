//! The conflicts that each checkout on this machine last found, which is where the news learns of them.

use agent_board_core::limits::HOUR;
use agent_board_host::state::Cache;
use agent_board_host::{paths, short_hash};
use agent_board_sync::{Moment, Workspace};
use serde::{Deserialize, Serialize};

use super::found::{Level, Overlap, Party, conflict_id};

const KEPT_MS: i64 = HOUR * 1000;
/// A comparison that takes longer than this is not made again within a minute only to look for news.
const SLOW_MS: i64 = 250;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Clash {
    path: String,
    parties: [Party; 2],
}

#[derive(Serialize, Deserialize)]
struct Record {
    root: String,
    at: Moment,
    took_ms: i64,
    clashes: Vec<Clash>,
}

fn folder(workspace: &Workspace) -> String {
    workspace.state().cache(Cache::Conflicts)
}

fn own_file(workspace: &Workspace) -> String {
    paths::join(&folder(workspace), &short_hash(workspace.root()))
}

pub(super) fn save(workspace: &Workspace, overlaps: &[Overlap], started_ms: i64) {
    // An inherited conflict is with the default branch, which has a line of its own.
    let conflicts = overlaps.iter().filter(|found| found.level == Level::Conflict && !found.is_inherited);
    let clash = |found: &Overlap| {
        Some(Clash { path: found.path.clone(), parties: [found.other.clone()?, found.with.clone()] })
    };
    let record = Record {
        root: workspace.root().to_owned(),
        at: Moment::now(workspace),
        took_ms: workspace.now_ms() - started_ms,
        clashes: conflicts.filter_map(clash).collect(),
    };
    workspace.host.prune(&folder(workspace), KEPT_MS);
    workspace.host.cache_json(&own_file(workspace), &record);
}

fn last(workspace: &Workspace) -> Option<Record> {
    workspace.host.read_json(&own_file(workspace))
}

/// Whether this checkout has not been compared within the last minute.
pub fn is_due(workspace: &Workspace) -> bool {
    last(workspace).is_none_or(|last| !last.at.is_recent(workspace))
}

pub(super) fn is_worth_renewing(workspace: &Workspace) -> bool {
    is_due(workspace) || last(workspace).is_some_and(|last| last.took_ms <= SLOW_MS)
}

impl Clash {
    /// The conflicts of this checkout and of this agent, each as the agent sees it.
    pub fn concerning(workspace: &Workspace, agent: &str) -> Vec<Clash> {
        let host = workspace.host;
        let folder = folder(workspace);
        let root = workspace.root();
        let mut records: Vec<Record> = host
            .names_in(&folder)
            .iter()
            .filter_map(|name| host.read_json(&paths::join(&folder, name)))
            .collect();
        records.retain(|record| workspace.now_ms() - record.at.at_ms < KEPT_MS);
        let own_ms = records.iter().find(|record| record.root == root).map(|record| record.at.at_ms);
        let is_here = |party: &Party| party.worktree.as_deref() == Some(root);
        let mut found = Vec::new();
        for record in records {
            for mut clash in record.clashes {
                let is_own = |party: &Party| party.agent.as_deref() == Some(agent);
                // This checkout has looked since, and saw the same worktrees.
                let is_outdated = clash.parties.iter().any(is_here) && own_ms > Some(record.at.at_ms);
                let place = clash.parties.iter().position(is_here).or(clash.parties.iter().position(is_own));
                if let Some(place) = place
                    && !is_outdated
                {
                    clash.parties.swap(0, place);
                    found.push(clash);
                }
            }
        }
        found.sort_by_key(Clash::id);
        found.dedup_by_key(|clash| clash.id());
        found
    }

    /// It stays the same while the conflict lasts.
    pub fn id(&self) -> String {
        conflict_id(&self.path, &self.parties[1])
    }

    pub fn describe(&self) -> String {
        format!("{} with {}", self.path, self.parties[1].describe())
    }
}
