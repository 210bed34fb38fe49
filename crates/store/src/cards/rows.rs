//! The rows of `card list`, saved so that listing an unchanged board needs no fold.

use agent_board_core::cards::{ARTIFACTS, Row};
use agent_board_core::items::correct_rows;
use agent_board_host::Result;

use crate::Reader;

/// A row for every card, with the one that was acted on last first.
pub async fn rows(reader: &Reader<'_>) -> Result<Vec<Row>> {
    let mut rows = of_cards(reader).await?;
    correct_rows(reader, &mut rows, &reader.config.settings, reader.workspace.now())?;
    Ok(rows)
}

/// As the card actions alone have them. Holds lapse with the clock, so what they change is not saved.
async fn of_cards(reader: &Reader<'_>) -> Result<Vec<Row>> {
    let workspace = reader.workspace;
    // The index does not cover a checkout's blobs, on which the rows depend too.
    let blobs = reader
        .config
        .is_local_only()
        .then(|| workspace.host.files.stat(&workspace.checkout().full_path(ARTIFACTS)).ok());
    let key =
        format!("{} {}", reader.shared()?.version(), blobs.flatten().map_or(0, |folder| folder.changed_ms));
    let file = workspace.state().cache("card-rows");
    if let Some((_, rows)) =
        workspace.host.read_json::<(String, Vec<Row>)>(&file).filter(|(saved, _)| *saved == key)
    {
        return Ok(rows);
    }
    let (cards, is_whole) = reader.fold_cards().await?;
    let rows = cards.rows();
    if *is_whole && !rows.is_empty() {
        workspace.host.cache_json(&file, &(key, &rows));
    }
    Ok(rows)
}
