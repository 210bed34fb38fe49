//! Cards: a board for each deliverable, what waits for a person, and one card's job state.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use agent_board_core::Board;
use agent_board_core::cards::{Card, Cards, Detail, List, Question, Refusal, Row, View};
use agent_board_core::items::WorkItems;
use serde::Serialize;

#[derive(Serialize)]
pub struct Kanban<'a> {
    waiting: Vec<Waiting<'a>>,
    /// The one that was acted on last comes first, and finished ones after the others.
    deliverables: Vec<Deliverable>,
}

#[derive(Serialize)]
struct Waiting<'a> {
    card: &'a str,
    title: &'a str,
    /// The person, where it is not just any.
    human: Option<&'a str>,
    /// The command, after `card`, that is wanted.
    next: &'static str,
    why: String,
    question: Option<&'a Question>,
}

#[derive(Serialize)]
struct Deliverable {
    root: Row,
    lists: Vec<Column>,
}

#[derive(Serialize)]
struct Column {
    list: List,
    cards: Vec<Row>,
}

pub fn kanban<'a>(
    cards: &'a Cards,
    rows: &[Row],
    items: &WorkItems<'a, Board>,
    humans: &'a [String],
) -> Result<Kanban<'a>, Refusal> {
    let mut families: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
    rows.iter().for_each(|row| families.entry(&row.deliverable).or_default().push(row));
    let mut families: Vec<Vec<&Row>> = families.into_values().collect();
    families
        .sort_by_key(|family| (family.iter().all(|row| row.list == List::Done), Reverse(&family[0].updated)));
    let deliverable = |family: Vec<&Row>| {
        let in_list = |list| family.iter().filter(|row| row.list == list).map(|row| (*row).clone()).collect();
        Deliverable {
            root: (*family.iter().find(|row| row.card == row.deliverable).unwrap_or(&family[0])).clone(),
            lists: List::ALL.iter().map(|&list| Column { list, cards: in_list(list) }).collect(),
        }
    };
    Ok(Kanban {
        waiting: waiting(cards, items, humans)?,
        deliverables: families.into_iter().map(deliverable).collect(),
    })
}

/// Every decision, then whatever waits for a person as a card's owner.
fn waiting<'a>(
    cards: &'a Cards,
    items: &WorkItems<'a, Board>,
    humans: &'a [String],
) -> Result<Vec<Waiting<'a>>, Refusal> {
    let wait = |card: &'a Card, human, next, why| {
        let question = card.open_questions.last();
        Waiting { card: card.id(), title: &card.contract.title, human, next, why, question }
    };
    let decisions = cards.iter().filter(|card| card.list == List::HumanReview).map(|card| {
        let why = card.open_questions.last().map(|question| question.text.clone());
        wait(card, card.human_asked(), "decide", why.unwrap_or_default())
    });
    let mut inboxes = Vec::new();
    for human in humans {
        inboxes.extend(items.inbox(human)?.into_iter().map(|item| (human, item)));
    }
    let owned =
        inboxes.into_iter().filter(|(_, item)| item.list != List::HumanReview).filter_map(|(human, item)| {
            let card = cards.get(item.card).filter(|card| card.contract.owner == *human)?;
            Some(wait(card, Some(human), item.next, item.why))
        });
    Ok(decisions.chain(owned).collect())
}

#[derive(Serialize)]
pub struct JobState<'a> {
    detail: Detail<'a>,
    /// What the chosen role sees, where one is chosen.
    view: Option<View<'a>>,
    roles: Vec<String>,
}

pub fn job_state<'a>(card: &'a Card, role: Option<&str>) -> Result<JobState<'a>, Refusal> {
    let view = role.map(|role| card.view(role)).transpose()?;
    Ok(JobState { detail: card.detail(), view, roles: card.roles().map(str::to_owned).collect() })
}
