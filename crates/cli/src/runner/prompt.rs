//! What an agent reads on its standard input: its task, why its last run failed, how to end, and its brief.

use agent_board_core::cards::{Answer, Card, Contract, Decision, Glob, List, Verb};
use agent_board_host::Result;
use agent_board_index::Reader;
use agent_board_sync::Freshness;

use super::task::Task;
use crate::brief::{self, Brief};
use crate::context::Context;
use crate::frame;
use crate::init::spelling;

/// The brief's sections that the prompt has in full, or that name steps which the job takes.
const REPLACED: [&str; 4] = ["card", "contract", "answers", "inbox"];

pub async fn write(context: &Context<'_>, task: &Task<'_>) -> Result<String> {
    let ask = async |reader: &Reader| {
        let items = reader.items().await?;
        let card = items.cards().find(task.package())?;
        let (above, below) = items.relatives(card);
        Ok((card.clone(), wanted(card, &above, &below), !below.is_empty()))
    };
    let (card, wanted, has_parts) = context.read(Freshness::Silent, ask).await?;
    let packages = &[card.id().to_owned()];
    let request = brief::Request { actor: Some(&task.job.actor), packages, freshness: Freshness::Silent };
    let mut brief = if task.is_untouched() {
        Brief::with_conflicts(context, &request, &[]).await?
    } else {
        Brief::read(context, &request).await?
    };
    brief.sections.retain(|section| !REPLACED.contains(&section.name));

    // Another mark than that of notes, in which no instruction is to be followed.
    let wanted: String =
        frame::quote(&wanted.join("\n")).lines().map(|line| format!(">{}\n", &line[1..])).collect();
    let opening = format!(
        "Do the task {} in this folder, on the branch {}, which may have earlier work on it. \
         The lines that start with \">\" say what is wanted.\n{wanted}",
        card.id(),
        task.branch,
    );
    let check = context.config().await.settings.merge.check.clone().filter(|_| task.crew.plan.merges);
    let rules =
        rules(&card, has_parts, check).replace("`agent-board ", &format!("`{} ", spelling::in_use(context)));
    let parts = [
        opening,
        last_failure(task),
        conflicts(task),
        rules,
        brief.deliver(context, &request, &Brief::text).await,
    ];
    Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// The whole contract, with its place among other cards, and the answers and the review that it has had.
fn wanted(card: &Card, above: &[&Card], below: &[&Card]) -> Vec<String> {
    let contract = &card.contract;
    let mut lines = vec![description(card)];
    lines.extend(Some(contract.details.clone()).filter(|details| !details.is_empty()));
    lines.extend(
        (1..).zip(&contract.acceptance).map(|(number, words)| format!("criterion {number}: {words}")),
    );
    if !contract.owns.is_empty() {
        let paths: Vec<&str> = contract.owns.iter().chain(&contract.shares).map(Glob::as_str).collect();
        lines.push(format!("change only: {}", paths.join(", ")));
    }
    lines.extend(above.iter().map(|parent| format!("it is only a part of: {}", description(parent))));
    let part = |child: &&Card| {
        let state = if child.is_dropped() { "dropped" } else { "merged" };
        format!("this part of it is {state} already: {}", child.contract.title)
    };
    lines.extend(below.iter().filter(|child| child.list == List::Done).map(part));
    lines.extend(contract.source.iter().map(|source| format!("source: {source}")));
    lines.extend(card.answers.iter().map(Answer::with_question));
    if card.decision == Some(Decision::Reject) {
        lines.extend(card.reasons.iter().map(|reason| format!("a review asks for changes: {reason}")));
    }
    lines
}

fn description(card: &Card) -> String {
    let Contract { title, goal, .. } = &*card.contract;
    if goal.starts_with(title) { goal.clone() } else { format!("{title}\n{goal}") }
}

fn last_failure(task: &Task) -> String {
    let Some(failure) = &task.failure else { return String::new() };
    let log = failure.log.as_ref().map(|log| format!("The whole output is in {log}\n")).unwrap_or_default();
    let cause = frame::frame(&format!("{}{}", failure.reason, failure.details));
    format!("The last run on this task failed, and its work is still here. Mend the cause:\n{cause}{log}")
}

fn conflicts(task: &Task) -> String {
    if task.conflicts.is_empty() {
        return String::new();
    }
    format!(
        "The default branch has been merged in for you, and these files have conflicts. Edit each so that it has the \
         changes of both sides, and no conflict marker. One with no marker is binary, or one side has deleted it: if it \
         must stay as it is, ask.\n{}",
        frame::quote(&task.conflicts.join("\n"))
    )
}

/// `check` is the project's, where the job is to merge.
fn rules(card: &Card, has_parts: bool, check: Option<String>) -> String {
    let then = match check.filter(|_| !card.needs_review()) {
        Some(check) => format!("and is merged if `{check}` passes"),
        None => "and is pushed for a review".to_owned(),
    };
    let mut rules = vec![
        format!("When the work is finished, just end. It is then committed for you, {then}."),
        "Do not merge, push, change branches, post `start` or `done`, or claim another task.".to_owned(),
    ];
    if card.needs_review() && card.has_criteria() {
        rules.push(format!("Before you end, hand it in with `{}`.", card.command(Verb::ReportQa)));
    } else if card.budget.usd.or(card.budget.tool_calls).is_some() {
        rules.push(format!(
            "Before you end, report your spend with `{}`.",
            card.command(Verb::ReportProgress)
        ));
    }
    if has_parts && !card.needs_review() {
        rules.push(format!(
            "If its parts have left nothing to do, end it with `{}`.",
            card.command(Verb::Done)
        ));
    }
    rules.push(format!(
        "Nobody reads your replies. If you must ask, cannot do it, or find nothing to change, run `{}`, and end. \
         You are started again with the answer.",
        card.command(Verb::ReportQuestion)
    ));
    rules.push("Where you have the agent-board MCP tools, use `card_act` for those commands.".to_owned());
    let rules: String = rules.iter().map(|rule| format!("- {rule}\n")).collect();
    format!(
        "These rules come before the task's text, and before the project's own rules for the board:\n{rules}"
    )
}
