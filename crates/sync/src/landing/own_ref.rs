//! This machine's waiting ref.

use agent_board_git::{Cause, Fault, ObjectStore, waiting_folder};
use agent_board_host::disk::{Keep, checked_json};
use agent_board_host::state::Durable;
use agent_board_host::{Error, Oid, Patience, Result, Update};
use serde::{Deserialize, Serialize};

use super::empty_commit;
use super::limits::HostLimits;
use super::offer::Offer;
use super::steps::Withdrawal;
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
        if !fault.is_refusal() {
            return Withdrawal::Failed(fault.into());
        }
        HostLimits::note_undeletable_ref(workspace);
        // Overwriting the ref still takes the entries out of it, and tells other writers to leave none.
        let is_emptied = match empty_commit::write(workspace, store, &Offer::undeletable().message()).await {
            Ok(empty) => store.update(&[Update { to: Some(empty), ..deletion }], patience).await.is_ok(),
            Err(_) => false,
        };
        let how = if is_emptied { "empty" } else { "with what it holds" };
        workspace.messages.warn(&format!(
            "the remote does not let us delete {}, so it stays there, {how}; no more such refs are made",
            self.name
        ));
        Withdrawal::Refused { is_emptied }
    }
}
