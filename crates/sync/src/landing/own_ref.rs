//! This machine's waiting ref.

use agent_board_git::{Case, Cause, Fault, ObjectStore, waiting_folder};
use agent_board_host::disk::{Keep, checked_json};
use agent_board_host::state::Durable;
use agent_board_host::{Error, Oid, Patience, Result, Update};
use serde::{Deserialize, Serialize};

use super::empty_commit;
use super::offer::Offer;
use super::state::Withdrawal;
use crate::remote::Fetched;
use crate::workspace::Workspace;

/// It is on the disk before it is on the remote, so that a kill leaves none unknown.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OwnRef {
    pub name: String,
    pub commit: Oid,
}

impl OwnRef {
    fn file(workspace: &Workspace) -> String {
        workspace.state().durable(Durable::Waiting)
    }

    pub fn load(workspace: &Workspace) -> Option<OwnRef> {
        workspace.host.read_json(&OwnRef::file(workspace))
    }

    pub fn forget(workspace: &Workspace) {
        let _ = workspace.host.files.remove_file(&OwnRef::file(workspace));
    }

    /// Writes the offer's commit here, and records the ref.
    pub async fn prepare(workspace: &Workspace<'_>, tip: &Fetched<'_>, offer: &Offer) -> Result<OwnRef> {
        let commit = empty_commit::write(workspace, &tip.store, &offer.message()).await?;
        // The time comes first, so that the longest wait is served first.
        let folder = waiting_folder(&tip.branch.name);
        let name = format!("{folder}{:011x}{:08x}", workspace.now_ms(), workspace.host.clock.random());
        let own = OwnRef { name, commit };
        let file = OwnRef::file(workspace);
        let written = workspace.host.replace(&file, checked_json(&own).as_bytes(), Keep::Durable);
        written.map_err(|error| Error::io("write", &file, &error))?;
        Ok(own)
    }

    pub async fn push(&self, store: &ObjectStore<'_>, patience: Patience) -> Result<(), Fault> {
        store.update(&[Update { name: self.name.clone(), from: None, to: Some(self.commit) }], patience).await
    }

    /// Deletes it under a lease, so that it is either withdrawn or landed, and never both.
    pub async fn withdraw(
        &self,
        workspace: &Workspace<'_>,
        store: &ObjectStore<'_>,
        patience: Patience,
    ) -> Withdrawal {
        let deletion = Update { name: self.name.clone(), from: Some(self.commit), to: None };
        let Err(fault) = store.update(std::slice::from_ref(&deletion), patience).await else {
            return Withdrawal::Deleted;
        };
        if fault.cause == Cause::LostRace && fault.detail.contains("stale info") {
            return Withdrawal::WasGone;
        }
        // A login that fails altogether says nothing of the host's rules.
        if fault.cause != Cause::Refused && fault.case != Case::FORBIDDEN {
            return Withdrawal::Failed(fault.into());
        }
        // Overwriting the ref still takes the notes' text out of it, and tells other writers to leave none.
        if let Ok(empty) = empty_commit::write(workspace, store, &Offer::undeletable().message()).await {
            let overwritten = store.update(&[Update { to: Some(empty), ..deletion }], patience).await;
            let state = if overwritten.is_ok() { "empty" } else { "as it is, with what it holds" };
            let name = &self.name;
            workspace.messages.warn(&format!("the remote does not let us delete {name}, so it stays there {state}; no more such refs are made"));
        }
        Withdrawal::Refused
    }
}
