//! Keeping the board's writers from pushing for a moment, so that a push of code can win on a branch that they share.

use agent_board_git::ObjectStore;
use agent_board_host::{Lock, Result};

use super::land::{DEFAULT_TIMEOUT_SECONDS, withdraw};
use super::limits::HostLimits;
use super::lookout::IDLE_MS;
use super::offer::{Offer, Turn};
use super::own_ref::OwnRef;
use super::steps::Withdrawal;
use crate::remote::{Budget, Fetched, Freshness};
use crate::workspace::Workspace;

/// Writers on this machine wait for its lock, and the others for its turn. That runs out by itself, as any turn does.
pub struct HoldBack<'a> {
    workspace: &'a Workspace<'a>,
    turn: Option<(OwnRef, ObjectStore<'a>)>,
    _lock: Lock<'a>,
}

impl<'a> HoldBack<'a> {
    /// `try_ms` is how long one try at the push takes.
    pub async fn begin(workspace: &'a Workspace<'a>, try_ms: i64) -> Result<HoldBack<'a>> {
        let deadline_ms = workspace.deadline(DEFAULT_TIMEOUT_SECONDS);
        let lock = withdraw(workspace, deadline_ms, Freshness::Silent).await?;
        let mut turn = None;
        if let Some(tip) = Fetched::lately(workspace).await
            && HostLimits::most_refs(workspace) > 0
            && tip.store.prepare_for_crowd().await
        {
            let own = OwnRef::prepare(workspace, &tip, &Offer::of_turn(Turn { try_ms, deadline_ms })).await?;
            // With no turn the push may still win.
            let _ = own.push(&tip.store, Budget::new(IDLE_MS, deadline_ms).patience(workspace)).await;
            turn = Some((own, tip.store));
        }
        Ok(HoldBack { workspace, turn, _lock: lock })
    }

    /// A ref that cannot be withdrawn now is left to this machine's next landing.
    pub async fn end(self) {
        let workspace = self.workspace;
        let Some((own, store)) = &self.turn else { return };
        let patience = Budget::new(IDLE_MS, workspace.now_ms() + IDLE_MS).patience(workspace);
        if !matches!(own.withdraw(workspace, store, patience).await, Withdrawal::Failed(_)) {
            OwnRef::forget(workspace);
        }
    }
}
