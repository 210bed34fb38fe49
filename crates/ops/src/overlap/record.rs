//! What each checkout on this machine last found, which is where the news learns of it, and how long that took.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use agent_board_core::items::Reason;
use agent_board_core::limits::HOUR;
use agent_board_host::state::Cache;
use agent_board_host::{Oid, paths, short_hash};
use agent_board_sync::{Moment, Workspace};
use serde::{Deserialize, Serialize};

use super::found::{CONFLICT_ID_START, Next, Overlap, Party, Scope};
use super::landed::Landed;

const KEPT_MS: i64 = HOUR * 1000;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    /// The checkout that has looked.
    pub party: Party,
    pub at: Moment,
    /// Its conflicts, as it sees them.
    pub conflicts: Vec<Overlap>,
    pub landed: Vec<Landed>,
}

/// A checkout's last try at a comparison, whether or not that came to its end.
#[derive(Serialize, Deserialize)]
pub(super) struct Attempt {
    pub at: Moment,
    /// Without the time on the network.
    pub took_ms: i64,
    /// The default branch's tip, where all work was compared with it.
    pub default: Option<Oid>,
}

/// A piece of news from a comparison.
#[derive(Clone)]
pub(crate) struct Alert {
    pub reason: Reason,
    pub id: String,
    /// What the memory of news has once it was shown. It changes with the step that a conflict calls for.
    pub key: String,
    /// It is others' text.
    pub text: String,
}

fn folder(workspace: &Workspace) -> String {
    workspace.state().cache(Cache::Conflicts)
}

impl Record {
    fn file(workspace: &Workspace) -> String {
        paths::join(&folder(workspace), &short_hash(workspace.root()))
    }

    pub fn last(workspace: &Workspace) -> Option<Record> {
        workspace
            .host
            .read_json(&Record::file(workspace))
            .filter(|record: &Record| record.is_current(workspace))
    }

    pub fn save(&self, workspace: &Workspace) {
        workspace.host.prune(&folder(workspace), KEPT_MS);
        workspace.host.cache_json(&Record::file(workspace), self);
    }

    fn is_current(&self, workspace: &Workspace) -> bool {
        workspace.now_ms() - self.at.at_ms < KEPT_MS
    }
}

impl Attempt {
    fn file(workspace: &Workspace, scope: Scope) -> String {
        let kind = if scope == Scope::Checkout { "own" } else { "all" };
        format!("{}.{kind}", Record::file(workspace))
    }

    pub fn last(workspace: &Workspace, scope: Scope) -> Option<Attempt> {
        workspace.host.read_json(&Attempt::file(workspace, scope))
    }

    pub fn save(&self, workspace: &Workspace, scope: Scope) {
        workspace.host.cache_json(&Attempt::file(workspace, scope), self);
    }
}

/// Whether this checkout has not been compared within the last minute.
pub fn is_due(workspace: &Workspace) -> bool {
    Attempt::last(workspace, Scope::Checkout).is_none_or(|last| !last.at.is_recent(workspace))
}

/// The conflicts of this checkout and of this agent, each as the agent sees it, and what has landed under them.
pub(crate) fn alerts(workspace: &Workspace, agent: &str) -> Vec<Alert> {
    let folder = folder(workspace);
    let names = workspace.host.names_in(&folder).into_iter().filter(|name| !name.contains('.'));
    let records = names.filter_map(|name| workspace.host.read_json(&paths::join(&folder, &name)));
    let mut records: Vec<Record> = records.filter(|record: &Record| record.is_current(workspace)).collect();
    let is_here = |party: &Party| party.worktree.as_deref() == Some(workspace.root());
    let is_own = |party: &Party| is_here(party) || party.agent.as_deref() == Some(agent);
    let own_ms = records.iter().find(|record| is_here(&record.party)).map(|record| record.at.at_ms);
    // Where two checkouts have found the same conflict, the later one knows better who goes first.
    records.sort_by_key(|record| Reverse(record.at.at_ms));
    let mut alerts = Vec::new();
    let mut known = BTreeMap::new();
    for Record { party, at, conflicts, landed } in records {
        if is_own(&party) {
            alerts.extend(landed.into_iter().map(Alert::of_landed));
        }
        for conflict in conflicts {
            // This checkout has looked since, and saw the same worktrees.
            let is_outdated = is_here(&conflict.with) && own_ms > Some(at.at_ms);
            let conflict = match (is_own(&party), is_own(&conflict.with) && !is_outdated) {
                (true, _) => conflict,
                (false, true) => turned(conflict, &party),
                (false, false) => continue,
            };
            known.entry(conflict.id()).or_insert(conflict);
        }
    }
    let mut conflicts: Vec<Overlap> = known.into_values().collect();
    conflicts.sort_by(|a, b| (&a.path, a.next).cmp(&(&b.path, b.next)));
    alerts.extend(conflicts.chunk_by(|a, b| a.path == b.path).map(Alert::of_file));
    alerts.sort_by(|a, b| a.id.cmp(&b.id));
    alerts.dedup_by(|a, b| a.id == b.id);
    alerts
}

/// A conflict that `finder` has found, as the other side sees it.
fn turned(conflict: Overlap, finder: &Party) -> Overlap {
    let next = if conflict.next == Some(Next::GoOn) { Next::Follow } else { Next::GoOn };
    Overlap { with: finder.clone(), next: Some(next), ..conflict }
}

impl Alert {
    /// A file is news with one step: that of the first of its conflicts, which is the most pressing.
    fn of_file(conflicts: &[Overlap]) -> Alert {
        let also = conflicts[1..].iter().map(|conflict| conflict.with.clone()).collect();
        let first = Overlap { lines: Vec::new(), also, ..conflicts[0].clone() };
        // Whoever else joins in, an agent that goes first has nothing new to do.
        let key = match first.next {
            Some(Next::GoOn) => format!("{CONFLICT_ID_START}{}", first.path),
            _ => first.id(),
        };
        Alert {
            reason: Reason::Conflict,
            id: first.id(),
            key,
            text: format!("merge conflict in {}", first.describe()),
        }
    }

    fn of_landed(Landed { commit, text }: Landed) -> Alert {
        let id = format!("landed:{commit}");
        Alert { reason: Reason::Landed, key: id.clone(), id, text }
    }
}
