//! The commit of a ref that is no branch: a waiting ref, a signpost, or a turn to merge.

use agent_board_git::ObjectStore;
use agent_board_host::{Object, ObjectKind, Oid, Result};

use crate::workspace::Workspace;

/// The date is fixed, so that one message always makes the same commit.
const WRITER: &str = "agent-board <agent-board@localhost> 1000000000 +0000";

/// Writes a commit that has only a message. It has no parent, so it keeps no history alive.
pub async fn write(workspace: &Workspace<'_>, store: &ObjectStore<'_>, message: &str) -> Result<Oid> {
    let is_sha256 = workspace.repo().is_some_and(|repo| repo.uses_sha256());
    let tree = Object::new(ObjectKind::Tree, Vec::new(), is_sha256);
    let text = format!("tree {}\nauthor {WRITER}\ncommitter {WRITER}\n\n{message}", tree.oid);
    let commit = Object::new(ObjectKind::Commit, text.into_bytes(), is_sha256);
    let oid = commit.oid;
    store.write(vec![tree, commit]).await?;
    Ok(oid)
}
