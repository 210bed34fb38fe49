//! The rows of `card list`, saved so that listing an unchanged board needs no fold.

use agent_board_core::cards::{ARTIFACTS, Row};

use super::fold::{Counted, counting};
use crate::remote::Setup;
use crate::view::{self, Freshness, View};
use crate::{Context, Result};

enum Found {
    Saved(Vec<Row>),
    Unfolded(String, Box<Counted>),
}

/// A row for every card, with the one that was acted on last first.
pub async fn rows(context: &Context<'_>, freshness: Freshness) -> Result<Vec<Row>> {
    let file = context.state().cache("card-rows");
    let find = |view: &View, setup: &Setup| {
        let key = key(context, view, setup)?;
        Ok(match context.host.read_json::<(String, Vec<Row>)>(&file) {
            Some((saved, rows)) if saved == key => Found::Saved(rows),
            _ => Found::Unfolded(key, Box::new(Counted::of(view, setup)?)),
        })
    };
    match view::read(context, freshness, find).await? {
        Found::Saved(rows) => Ok(rows),
        Found::Unfolded(key, counted) => {
            let (cards, is_whole) = counted.fold_as_far_as_known(context, freshness).await?;
            let rows = cards.rows();
            if is_whole && !rows.is_empty() {
                context.host.cache_json(&file, &(key, &rows));
            }
            Ok(rows)
        }
    }
}

/// Changes with all that the rows depend on. The index does not cover a checkout's blobs.
fn key(context: &Context, view: &View, setup: &Setup) -> Result<String> {
    let blobs = setup.is_local_only().then(|| context.host.files.stat(&context.path(ARTIFACTS)).ok());
    let blobs_changed_ms = blobs.flatten().map_or(0, |folder| folder.changed_ms);
    Ok(format!("{} {blobs_changed_ms}", counting(view, setup)?.version()))
}
