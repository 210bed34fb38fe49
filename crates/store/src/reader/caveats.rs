//! What a reader must say, so that its answer does not pass for more than it is.

use agent_board_core::layout;
use agent_board_host::{Result, counted};

use super::Reader;
use crate::remote::Lost;

impl Reader<'_> {
    /// The ids of the entries that a rewrite took off the remote's board, until a person chooses.
    pub fn lost(&self) -> Result<Vec<String>> {
        if self.config.is_local_only() {
            return Ok(Vec::new());
        }
        let landed = std::cell::LazyCell::new(|| self.landed());
        Lost::of(self.workspace).missing(|id| landed.as_ref().map_err(Clone::clone)?.find(id))
    }

    /// Each way in which notes are missing from this board. Every reader says these.
    pub fn alarms(&self) -> Result<Vec<String>> {
        let (workspace, mut alarms) = (self.workspace, Vec::new());
        if let count @ 1.. = self.lost()?.len() {
            alarms.push(format!(
                "{} gone from the board, whose branch was rewritten or deleted. A person must choose, as that may have \
                 purged a secret: `agent-board sync --restore` lands what is gone again, and `agent-board sync --forget` drops it",
                counted(count, "entry is", "entries are")
            ));
        }
        let has_own = workspace.clone_folder().is_some_and(|folder| folder.find(layout::ENTRIES).is_some());
        if has_own && !self.config.is_local_only() {
            alarms.push("this clone has notes from before it used the remote's board; `agent-board sync --share` lands them".to_owned());
        }
        if workspace.is_half_moved(&self.config) {
            alarms.push("the default branch has notes that the board's new branch lacks; `agent-board sync --render` copies them".to_owned());
        }
        Ok(alarms)
    }

    /// The alarms, and which board this is where that could be mistaken. They go with every answer on who may work.
    pub fn caveats(&self) -> Result<Vec<String>> {
        Ok([self.alarms()?, Vec::from_iter(self.config.notice.clone())].concat())
    }
}
