//! What a worktree remembers of its latest merge. After a kill, it tells the same command that the commit on the default
//! branch is this item's, and has passed the check.

use agent_board_host::disk::{Keep, checked_json};
use agent_board_host::{Error, Oid, Result, paths};
use agent_board_sync::Workspace;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Journal {
    pub package: String,
    /// Where the work left the default branch, before any rebase.
    pub began: Oid,
    pub rebased: Option<Candidate>,
}

/// The work on top of one tip of the default branch.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub base: Oid,
    pub commit: Oid,
    /// The check that has passed on these files, if one has.
    pub passed: Option<String>,
}

/// A file in the worktree's own git folder, which goes when the worktree does.
pub(crate) fn own_file(workspace: &Workspace, name: &str) -> String {
    paths::join(workspace.repo().map_or("", |repo| &repo.git_dir), name)
}

const FILE: &str = "agent-board-merge";

impl Journal {
    pub fn load(workspace: &Workspace) -> Option<Journal> {
        workspace.host.read_json(&own_file(workspace, FILE))
    }

    /// For a worktree that goes on to new work, which may be on the same item.
    pub fn forget(workspace: &Workspace) {
        let _ = workspace.host.files.remove_file(&own_file(workspace, FILE));
    }

    pub fn save(&self, workspace: &Workspace) -> Result {
        let file = own_file(workspace, FILE);
        let saved = workspace.host.replace(&file, checked_json(self).as_bytes(), Keep::Durable);
        saved.map_err(|error| Error::io("write", &file, &error))
    }
}
