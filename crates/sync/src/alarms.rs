//! What a reader must say, so that its answer does not pass for more than it is.

use agent_board_core::layout;
use agent_board_host::{Result, counted};
use agent_board_index::Reader;

use crate::remote::Lost;
use crate::workspace::Workspace;

impl Workspace<'_> {
    /// The ids of the entries that a rewrite took off the remote's board, until a person chooses.
    pub fn lost(&self, reader: &Reader) -> Result<Vec<String>> {
        if reader.is_local_only() {
            return Ok(Vec::new());
        }
        let landed = std::cell::LazyCell::new(|| reader.landed());
        Lost::of(self).missing(|id| landed.as_ref().map_err(Clone::clone)?.find(id))
    }

    /// Each way in which notes are missing from this board. Every reader says these.
    pub fn alarms(&self, reader: &Reader) -> Result<Vec<String>> {
        let mut alarms = Vec::new();
        if let count @ 1.. = self.lost(reader)?.len() {
            alarms.push(format!(
                "{} gone from the board, whose branch was rewritten or deleted. A person must choose, as that may have \
                 purged a secret: `agent-board sync --restore` lands what is gone again, and `agent-board sync --forget` drops it",
                counted(count, "entry is", "entries are")
            ));
        }
        let has_own = self.clone_folder().is_some_and(|folder| folder.find(layout::ENTRIES).is_some());
        if has_own && !reader.is_local_only() {
            alarms.push("this clone has notes from before it used the remote's board; `agent-board sync --share` lands them".to_owned());
        }
        Ok(alarms)
    }

    /// The alarms, and which board this is where that could be mistaken. They go with every answer on who may work.
    pub async fn caveats(&self, reader: &Reader<'_>) -> Result<Vec<String>> {
        Ok([self.alarms(reader)?, Vec::from_iter(self.config().await.notice.clone())].concat())
    }
}
