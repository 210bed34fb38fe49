//! The work items that `status` lists.

use agent_board_core::Timestamp;
use agent_board_core::items::{Item, State, Summary};
use agent_board_host::Result;

use crate::Reader;

/// The `limit` most urgent work items in any of `states`, or in any state if that is empty, and how many there are
/// in all. Work that was finished before `since` is left out.
pub async fn status(
    reader: &Reader<'_>,
    since: Timestamp,
    states: &[State],
    limit: usize,
) -> Result<(Vec<Summary>, usize)> {
    let rank = async {
        let found = in_states(reader.items().await?.status(since)?, states);
        Ok((Vec::from_iter(found.iter().take(limit).map(|item| item.package.clone())), found.len()))
    };
    let question = format!("{} {states:?} {limit}", reader.count_until(since.plus(-1))?);
    let (packages, total) = reader.saved("status", &question, rank).await?;
    let cards = reader.cards_with(&packages).await?;
    let work = reader.items_with(&cards);
    let items = work.get(&packages)?.iter().map(|item| work.summary(item)).collect::<Result<_>>()?;
    Ok((items, total))
}

/// The same among these work items, however old. Each that nothing names gets a warning instead.
pub async fn status_of(
    reader: &Reader<'_>,
    packages: &[String],
    states: &[State],
    limit: usize,
    warnings: &mut Vec<String>,
) -> Result<(Vec<Summary>, usize)> {
    let (work, mut found) = (reader.items().await?, Vec::new());
    for item in work.get(packages)? {
        match work.is_known(&item)? {
            true => found.push(item),
            false => warnings.push(format!("no note or card names {}", item.package)),
        }
    }
    let mut found = in_states(found, states);
    work.sort_by_urgency(&mut found);
    Ok((found.iter().take(limit).map(|item| work.summary(item)).collect::<Result<_>>()?, found.len()))
}

fn in_states<'a>(mut items: Vec<Item<'a>>, states: &[State]) -> Vec<Item<'a>> {
    items.retain(|item| states.is_empty() || states.contains(&item.state));
    items
}
