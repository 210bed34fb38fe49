//! What each checkout on this machine last found, which is where the news learns of it, and how long that took.

use agent_board_core::items::Reason;
use agent_board_core::limits::HOUR;
use agent_board_host::state::Cache;
use agent_board_host::{Oid, paths, short_hash};
use agent_board_sync::{Moment, Workspace};
use serde::{Deserialize, Serialize};

use super::found::{Next, Overlap, Party, Scope};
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
    /// The default branch's tip.
    pub default: Option<Oid>,
}

/// A piece of news from a comparison.
pub(crate) struct Alert {
    pub reason: Reason,
    pub id: String,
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
    let records: Vec<Record> = records.filter(|record: &Record| record.is_current(workspace)).collect();
    let is_here = |party: &Party| party.worktree.as_deref() == Some(workspace.root());
    let is_own = |party: &Party| is_here(party) || party.agent.as_deref() == Some(agent);
    let own_ms = records.iter().find(|record| is_here(&record.party)).map(|record| record.at.at_ms);
    let mut alerts = Vec::new();
    for Record { party, at, conflicts, landed } in records {
        if is_own(&party) {
            alerts.extend(conflicts.iter().map(Alert::of));
            alerts.extend(landed.into_iter().map(|Landed { commit, text }| Alert {
                reason: Reason::Landed,
                id: format!("landed:{commit}"),
                text,
            }));
            continue;
        }
        for conflict in conflicts.into_iter().filter(|conflict| is_own(&conflict.with)) {
            // This checkout has looked since, and saw the same worktrees.
            if !is_here(&conflict.with) || own_ms <= Some(at.at_ms) {
                alerts.push(Alert::of(&turned(conflict, &party)));
            }
        }
    }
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
    fn of(conflict: &Overlap) -> Alert {
        let text = Overlap { lines: Vec::new(), ..conflict.clone() }.describe();
        Alert { reason: Reason::Conflict, id: conflict.id(), text: format!("merge conflict in {text}") }
    }
}
