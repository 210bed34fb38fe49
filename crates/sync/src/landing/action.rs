//! What lands besides the queue.

use agent_board_host::Result;
use agent_board_index::Reader;
use async_trait::async_trait;

use crate::changes::Changes;
use crate::remote::Fetched;
use crate::workspace::Workspace;

/// A change that is worked out anew on each tip that it could land on.
#[async_trait(?Send)]
pub(crate) trait Action<'a> {
    /// `reader` is the board at `tip`, with the notes that land alongside.
    async fn changes(
        &self,
        workspace: &'a Workspace<'a>,
        tip: &Fetched<'a>,
        reader: &Reader<'a>,
    ) -> Result<Changes>;

    /// Whether it repairs the board. A repair needs a fresh fetch, and no warning of what it is about to mend.
    fn is_repair(&self) -> bool {
        false
    }
}

/// Heals the entries and renders the digest, as any landing does, even where nothing else changes.
pub(super) struct Render;

#[async_trait(?Send)]
impl<'a> Action<'a> for Render {
    async fn changes(&self, _: &'a Workspace<'a>, _: &Fetched<'a>, reader: &Reader<'a>) -> Result<Changes> {
        Changes::rendering(reader)
    }

    fn is_repair(&self) -> bool {
        true
    }
}
