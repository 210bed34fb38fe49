//! The rows of `card list`.

use agent_board_core::cards::Row;
use agent_board_core::items::correct_rows;
use agent_board_host::Result;

use crate::Reader;

/// A row for every card, with the one that was acted on last first.
pub async fn rows(reader: &Reader<'_>) -> Result<Vec<Row>> {
    let work = async {
        let mut rows = reader.cards().await?.rows();
        correct_rows(reader, &mut rows, reader.workspace.now())?;
        Ok(rows)
    };
    reader.saved("cards", "", work).await
}
