//! What this machine has learnt of the host, so that the next landing need not learn it again.

use agent_board_core::limits::{DAY, HOUR};
use agent_board_host::state::Cache;
use serde::{Deserialize, Serialize};

use super::state::REFS_PER_PUSH;
use crate::workspace::Workspace;

/// A refusal may have had another cause, so a limit on refs is tried again after this long.
const REFS_LIMIT_LASTS_MS: i64 = HOUR * 1000;
/// Trying again costs more where it leaves a ref for good.
const UNDELETABLE_LASTS_MS: i64 = 30 * DAY * 1000;
/// After HTTP 429, notes stay in the queue for at least this long, so that the host's next pushes go to actions. Each further
/// 429 adds as much again, up to the limit below.
const NOTES_WAIT_MS: i64 = 15_000;
const LONGEST_NOTES_WAIT_MS: i64 = 45_000;
/// For this long, the next 429 is no surprise.
const THROTTLE_LASTS_MS: i64 = 120_000;
/// A writer that never fetches would never see who waits for it. After this many pushes on the saved tip, it must.
const MOST_BLIND_PUSHES: u32 = 3;

/// Only a holder of the landing lock changes it.
#[derive(Default, Serialize, Deserialize)]
pub struct HostLimits {
    /// How many waiting refs one push may delete, and when that was found.
    refs: Option<(usize, i64)>,
    /// When the host last refused to delete a waiting ref.
    undeletable_ms: Option<i64>,
    /// When a landing last ended with HTTP 429.
    throttled_ms: Option<i64>,
    /// How long notes wait from then on.
    notes_wait_ms: i64,
}

impl HostLimits {
    fn load(workspace: &Workspace) -> HostLimits {
        workspace.host.read_json(&workspace.state().cache(Cache::HostLimits)).unwrap_or_default()
    }

    fn save(&self, workspace: &Workspace) {
        workspace.host.cache_json(&workspace.state().cache(Cache::HostLimits), self);
    }

    /// With 0, this machine uses no waiting refs.
    pub fn most_refs(workspace: &Workspace) -> usize {
        let limits = HostLimits::load(workspace);
        match limits.refs {
            _ if limits
                .undeletable_ms
                .is_some_and(|at_ms| is_within(workspace, at_ms, UNDELETABLE_LASTS_MS)) =>
            {
                0
            }
            Some((most, found_ms)) if is_within(workspace, found_ms, REFS_LIMIT_LASTS_MS) => most,
            _ => REFS_PER_PUSH[0],
        }
    }

    pub(super) fn lower_refs(workspace: &Workspace, most: usize) {
        if most < HostLimits::most_refs(workspace) {
            HostLimits { refs: Some((most, workspace.now_ms())), ..HostLimits::load(workspace) }
                .save(workspace);
        }
    }

    pub(super) fn note_undeletable_ref(workspace: &Workspace) {
        HostLimits { undeletable_ms: Some(workspace.now_ms()), ..HostLimits::load(workspace) }
            .save(workspace);
    }

    pub(super) fn note_throttle(workspace: &Workspace) {
        let limits = HostLimits::load(workspace);
        let waited_ms = if HostLimits::was_throttled(workspace) { limits.notes_wait_ms } else { 0 };
        // Machines that were throttled together must not all come back together.
        let spread_ms = i64::from(workspace.host.clock.random()) % NOTES_WAIT_MS;
        let notes_wait_ms =
            (waited_ms + NOTES_WAIT_MS).min(LONGEST_NOTES_WAIT_MS - NOTES_WAIT_MS) + spread_ms;
        HostLimits { throttled_ms: Some(workspace.now_ms()), notes_wait_ms, ..limits }.save(workspace);
    }

    pub(super) fn was_throttled(workspace: &Workspace) -> bool {
        HostLimits::load(workspace)
            .throttled_ms
            .is_some_and(|at_ms| is_within(workspace, at_ms, THROTTLE_LASTS_MS))
    }

    /// When notes may be pushed again, unless they may now.
    pub(super) fn notes_wait_until(workspace: &Workspace) -> Option<i64> {
        let HostLimits { throttled_ms, notes_wait_ms, .. } = HostLimits::load(workspace);
        let at_ms = throttled_ms?;
        is_within(workspace, at_ms, notes_wait_ms).then_some(at_ms + notes_wait_ms)
    }
}

/// A time that is ahead of the clock is not, since the clock must have been set back.
fn is_within(workspace: &Workspace, since_ms: i64, length_ms: i64) -> bool {
    (0..length_ms).contains(&(workspace.now_ms() - since_ms))
}

/// How many landings in a row have pushed with no look at the waiting refs.
pub(super) struct BlindPushes(u32);

impl BlindPushes {
    pub fn load(workspace: &Workspace) -> BlindPushes {
        BlindPushes(
            workspace.host.read_json(&workspace.state().cache(Cache::BlindPushes)).unwrap_or_default(),
        )
    }

    pub fn allows_another(&self) -> bool {
        self.0 < MOST_BLIND_PUSHES
    }

    pub fn count_one(&mut self, workspace: &Workspace) {
        self.set(workspace, self.0 + 1);
    }

    /// In a crowd, the next landing must look too.
    pub fn note_look(&mut self, workspace: &Workspace, is_crowded: bool) {
        self.set(workspace, if is_crowded { MOST_BLIND_PUSHES } else { 0 });
    }

    fn set(&mut self, workspace: &Workspace, count: u32) {
        if count != self.0 {
            self.0 = count;
            workspace.host.cache_json(&workspace.state().cache(Cache::BlindPushes), &count);
        }
    }
}
