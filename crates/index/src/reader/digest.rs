//! The digest of a reader's board.

use agent_board_core::limits::{BLOCKER_WINDOW, DIGEST_RECENT};
use agent_board_core::{Digest, Query};
use agent_board_host::Result;

use super::parts::Reader;

impl Reader<'_> {
    /// The text of `AGENT-BOARD.md`.
    pub fn digest(&self) -> Result<String> {
        let (recent, total) = self.search(&Query::default(), DIGEST_RECENT)?;
        let Some(as_of) = recent.first().map(|newest| newest.ts) else {
            return Ok(Digest::new(0, Vec::new(), Vec::new(), Vec::new()).markdown());
        };
        let mut lately = Query::default();
        lately.since = Some(as_of.plus(-BLOCKER_WINDOW));
        let (open, open_count) = self.unclosed_blockers(&lately)?;
        let blockers =
            self.entries(open.iter().filter(|blocker| Digest::lists_blocker(blocker.ts, as_of)))?;
        let recent = self.entries(&recent)?;
        let active = self.entries(&self.active(as_of)?)?;
        let mut digest =
            Digest::new(total, recent.iter().collect(), active.iter().collect(), blockers.iter().collect());
        digest.hidden_blockers = open_count - blockers.len();
        Ok(digest.markdown())
    }
}
