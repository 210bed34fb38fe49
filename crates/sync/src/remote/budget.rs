//! How long the requests of one fetch or push may take.

use agent_board_host::Patience;

use crate::workspace::Workspace;

#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub idle_ms: i64,
    pub deadline_ms: i64,
    /// Whether to ask for the waiting refs too, as a writer does.
    pub with_waiting: bool,
    /// Whether a deferred signal stops a request.
    pub is_interruptible: bool,
}

impl Budget {
    pub fn new(idle_ms: i64, deadline_ms: i64) -> Budget {
        Budget { idle_ms, deadline_ms, with_waiting: false, is_interruptible: false }
    }

    /// For one request. Even at the deadline it gets a moment.
    pub fn patience(self, workspace: &Workspace) -> Patience {
        let left_ms = (self.deadline_ms - workspace.now_ms()).clamp(1000, i32::MAX.into());
        let idle_ms = self.idle_ms.min(left_ms);
        Patience {
            idle_ms: idle_ms as i32,
            total_ms: left_ms as i32,
            is_interruptible: self.is_interruptible,
        }
    }
}
