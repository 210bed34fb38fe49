//! Doing a thing at most once a minute.

use agent_board_core::Timestamp;
use agent_board_core::limits::MINUTE;
use agent_board_host::state::Cache;
use serde::{Deserialize, Serialize};

use crate::workspace::Workspace;

/// When something was done.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Moment {
    pub at_ms: i64,
    /// The board's clock at that time, which may be pinned.
    clock: i64,
}

impl Moment {
    pub fn now(workspace: &Workspace) -> Moment {
        Moment { at_ms: workspace.now_ms(), clock: workspace.now().unix() }
    }

    pub fn is_recent(self, workspace: &Workspace) -> bool {
        (0..=MINUTE * 1000).contains(&(workspace.now_ms() - self.at_ms))
            && Timestamp::from_unix(self.clock).age_at(workspace.now()).0 <= MINUTE
    }
}

impl Workspace<'_> {
    /// Records that `chore` begins now, if a minute has passed since it last did or `subject` has changed, and gives
    /// whether it does. Where that cannot be recorded the answer is no, or it would always be yes.
    pub fn begin_chore(&self, chore: &str, subject: &str) -> bool {
        let file = self.state().cache(Cache::LastChore(chore));
        let is_done = || {
            self.host
                .read_json::<(Moment, String)>(&file)
                .is_some_and(|(at, last)| at.is_recent(self) && last == subject)
        };
        if is_done() {
            return false;
        }
        self.host.cache_json(&file, &(Moment::now(self), subject));
        is_done()
    }
}
