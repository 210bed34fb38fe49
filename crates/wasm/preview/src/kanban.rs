//! Cards: a board for each deliverable, and one card's job state.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use agent_board_core::cards::{Amounts, Card, Detail, List, Refusal, Row, View};
use serde::Serialize;
use strum::VariantArray;

#[derive(Serialize)]
pub struct Deliverable {
    root: Row,
    lists: Vec<Column>,
}

#[derive(Serialize)]
struct Column {
    list: List,
    cards: Vec<Row>,
}

/// The one that was acted on last comes first, and finished ones after the others.
pub fn deliverables(rows: &[Row]) -> Vec<Deliverable> {
    let mut families: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
    rows.iter().for_each(|row| families.entry(&row.deliverable).or_default().push(row));
    let mut families: Vec<Vec<&Row>> = families.into_values().collect();
    families
        .sort_by_key(|family| (family.iter().all(|row| row.list == List::Done), Reverse(&family[0].updated)));
    let deliverable = |family: Vec<&Row>| {
        let in_list = |list| family.iter().filter(|row| row.list == list).map(|row| (*row).clone()).collect();
        Deliverable {
            root: (*family.iter().find(|row| row.card == row.deliverable).unwrap_or(&family[0])).clone(),
            lists: List::VARIANTS.iter().map(|&list| Column { list, cards: in_list(list) }).collect(),
        }
    };
    families.into_iter().map(deliverable).collect()
}

#[derive(Serialize)]
pub struct JobState<'a> {
    detail: Detail<'a>,
    /// What the chosen role sees, where one is chosen.
    view: Option<View<'a>>,
    roles: Vec<String>,
    cost: Amounts,
    /// The command that moves it on.
    next: Option<String>,
}

pub fn job_state<'a>(card: &'a Card, role: Option<&str>, cost: Amounts) -> Result<JobState<'a>, Refusal> {
    let view = role.map(|role| card.view(role)).transpose()?;
    Ok(JobState {
        detail: card.detail(),
        view,
        roles: card.roles().map(str::to_owned).collect(),
        cost,
        next: card.next_command(),
    })
}
