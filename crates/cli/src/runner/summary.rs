//! The end of the loop: what is left, whom it waits for, and the exit code.

use agent_board_core::cards::{Card, List, Verb};
use agent_board_core::items::{Item, State, Summary};
use agent_board_core::text::shell_word;
use agent_board_host::{Error, Exit, Result, counted};

use super::crew::Crew;
use super::event::{Event, Step};

/// The status that a shell gives for Ctrl-C. It counts only where the signal itself cannot end the program.
const INTERRUPTED: u8 = 130;

pub async fn finish(crew: &Crew<'_>) -> Result<Exit> {
    let context = crew.screen.context;
    let human = context.config().await.settings.identity.humans.first().cloned();
    let left: Vec<(Summary, Option<String>)> = crew
        .ask(|items| {
            let with_command = |item: &Item| {
                Ok((items.summary(item)?, item.card.and_then(|card| command_for(card, human.as_ref()))))
            };
            items.remaining()?.iter().map(with_command).collect()
        })
        .await?;

    let count = |state: State| left.iter().filter(|(item, _)| item.state == state).count();
    let stranded = crew.stranded.take();
    let listed = stranded.len() + left.len() - count(State::Ready) - count(State::Waiting);
    let mut lines = vec![String::new()];
    for (item, command) in
        left.iter().filter(|(item, _)| !matches!(item.state, State::Ready | State::Waiting))
    {
        lines.push(item.line(context.now(), ""));
        lines.extend(command.iter().map(|command| format!("{:11} {command}", "")));
    }
    lines.extend(stranded.iter().cloned());
    let mut text = format!("This run has finished {}", counted(crew.finished.get(), "task", "tasks"));
    let parts = [
        (listed, "listed above"),
        (count(State::Ready), "ready"),
        (count(State::Waiting), "waiting for other cards"),
    ];
    let parts = parts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
    text += &match parts.collect::<Vec<_>>().join(", ") {
        parts if parts.is_empty() => ", and none is left.".to_owned(),
        parts => format!(". Left: {parts}."),
    };
    lines.push(text.clone());

    let exit = Exit::done_if(left.is_empty() && stranded.is_empty());
    let items = Some(left.into_iter().map(|(item, _)| item).collect());
    let text = [vec![text], stranded].concat().join(" ");
    context.console.answer(&Event { items, ..crew.screen.event(Step::Summary, &text) }, &lines);
    if crew.is_interrupted() {
        return Ok(Exit::Passed(INTERRUPTED));
    }
    crew.failure.take().map_or(Ok(exit), |error| Err(Error { exit: Exit::Failed, ..error }))
}

/// The command with which a person lets a card go on.
fn command_for(card: &Card, human: Option<&String>) -> Option<String> {
    if card.is_proposed() {
        let release = format!("{} --agent {}", card.command(Verb::Release), card.contract.owner);
        return Some(format!("merge {}, or put it back with: {release}", card.branch.as_ref()?));
    }
    if card.is_approved() && card.list == List::Qa && card.merged_commit.is_none() {
        let (branch, owner) = (shell_word(card.branch.as_ref()?), &card.contract.owner);
        return Some(format!(
            "git switch {branch} && agent-board merge --package {} --agent {owner}",
            card.id()
        ));
    }
    let person = match card.list {
        List::Qa | List::Question | List::Blockers => &card.contract.owner,
        List::HumanReview => card.open_questions.last()?.human.as_ref().or(human)?,
        _ => return None,
    };
    Some(format!("{} --agent {person}", card.next_command()?))
}
