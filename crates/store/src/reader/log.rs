//! A reader as the log that the core's work items are folded from.

use agent_board_core::cards::Cards;
use agent_board_core::items::{Header, Log, Mark, WorkItems};
use agent_board_core::{Entry, Query, Timestamp};
use agent_board_host::{Error, Result};

use super::{Reader, Shown};
use crate::index::{Facts, label};

fn headers(found: Vec<Facts>) -> Vec<Header> {
    found.iter().map(Header::of).collect()
}

impl Log for Reader<'_> {
    type Error = Error;

    fn newest(&self, query: &Query, limit: usize) -> Result<Vec<Header>> {
        Ok(headers(self.search(query, limit)?.0))
    }

    fn marked(&self, mark: Mark) -> Result<Vec<Header>> {
        let label = match mark {
            Mark::Decision => label::DECISION,
            Mark::Resolving => label::RESOLVING,
        };
        self.labelled(&[label]).map(headers)
    }

    fn blockers(&self, now: Timestamp) -> Result<Vec<Header>> {
        self.open_blockers_at(now).map(headers)
    }

    fn entry(&self, id: &str) -> Result<Option<Entry>> {
        Ok(self.get(id)?.map(|stored| stored.entry))
    }

    fn is_taken(&self, id: &str) -> Result<bool> {
        Reader::is_taken(self, id)
    }
}

impl Reader<'_> {
    /// The work items, by this machine's clock. It folds the cards, if the board has any.
    pub async fn items(&self) -> Result<WorkItems<'_, Self>> {
        Ok(self.items_with(self.cards().await?))
    }

    /// The same, with cards that are folded already.
    pub fn items_with<'r>(&'r self, cards: &'r Cards) -> WorkItems<'r, Self> {
        WorkItems::new(self, cards, &self.config.settings, self.workspace.now())
    }

    /// The entry with this id, and its verdict.
    pub fn shown_by_id(&self, id: &str) -> Result<Option<Shown>> {
        Ok(self.shown(&self.find(id)?)?.pop())
    }
}
