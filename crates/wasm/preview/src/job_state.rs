//! One card's job state.

use agent_board_core::cards::{Card, Cards, Detail, Refusal, View};
use serde::Serialize;

#[derive(Serialize)]
pub struct JobState<'a> {
    detail: Detail<'a>,
    /// What the chosen role sees, where one is chosen.
    view: Option<View<'a>>,
    roles: Vec<String>,
    /// The command that moves it on, where it waits for an answer or a decision.
    next: Option<String>,
}

pub fn job_state<'a>(cards: &Cards, card: &'a Card, role: Option<&str>) -> Result<JobState<'a>, Refusal> {
    Ok(JobState {
        detail: cards.detail_then(card),
        view: role.map(|role| card.view(role)).transpose()?,
        roles: card.roles().map(str::to_owned).collect(),
        next: if card.list.is_waiting() { card.next_command() } else { None },
    })
}
