//! What an action prints, and what its actor is to do next.

use agent_board_core::cards::{Acted, Answer, CONTRACTS};
use agent_board_core::items::Predecessor;
use agent_board_core::text;
use agent_board_host::paths;
use agent_board_ops::cards::{CardRequest, Claimed, Contracts, Draft, Status, Taken};
use agent_board_ops::overlap::Overlap;
use agent_board_sync::remote;
use serde::Serialize;

use super::syntax::Args;
use crate::context::Context;
use crate::news::News;
use crate::{frame, hints};

/// What every action but `add` and `amend` prints.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output<'a> {
    #[serde(flatten)]
    acted: &'a Acted,
    status: Status,
    /// For a claim: the card's title.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    /// For a claim: its goal.
    #[serde(skip_serializing_if = "Option::is_none")]
    goal: Option<&'a str>,
    /// For a claim: its criteria.
    #[serde(skip_serializing_if = "Option::is_none")]
    acceptance: Option<&'a [String]>,
    /// For a claim: the branch for the work, which is a proposal where none was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    branch: Option<&'a str>,
    /// For a claim: who had the card before, and why that agent stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    predecessor: Option<Earlier<'a>>,
    /// For a claim: the other work in the paths that the card names.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    overlaps: &'a [Overlap],
    #[serde(skip_serializing_if = "Option::is_none")]
    news: Option<&'a News>,
}

/// What `add` and `amend` print.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Planned<'a> {
    #[serde(flatten)]
    taken: &'a Taken,
    #[serde(skip_serializing_if = "Option::is_none")]
    news: Option<&'a News>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Earlier<'a> {
    agent: &'a str,
    /// The branch that its work is on.
    branch: Option<&'a str>,
    /// Its handoff, or else its last word on the card.
    text: Option<String>,
}

impl<'a> Earlier<'a> {
    fn of(predecessor: &'a Predecessor) -> Earlier<'a> {
        let text = predecessor.note.as_ref().map(crate::news::words_of);
        Earlier { agent: &predecessor.agent, branch: predecessor.branch.as_deref(), text }
    }

    fn line(&self) -> String {
        let on_branch = self.branch.map(|branch| format!(" on {branch}")).unwrap_or_default();
        format!(
            "{} had it{on_branch}, and last said: {}",
            self.agent,
            self.text.as_deref().unwrap_or("nothing")
        )
    }
}

pub(super) async fn print(
    context: &Context<'_>,
    (args, asked): (&Args, &CardRequest),
    taken: &Taken,
    overlaps: &[Overlap],
    news: Option<&News>,
) {
    let line = |acted: &Acted| format!("{} v{} {}  [{}]", acted.card, acted.version, acted.list, acted.id);
    let mut lines: Vec<String> = taken.actions.iter().map(line).collect();
    let claimed = taken.claimed.as_ref();
    if let Some(claimed) = claimed.filter(|_| args.is_set("next")) {
        lines.push(frame::frame(&assignment(claimed).join("\n")).trim_end().to_owned());
        lines.push(hints::for_agent(context, args.one("agent"), &last_step(context, claimed).await));
    }
    let contract = claimed.map(|claimed| &claimed.contract);
    let branch = claimed.and_then(|claimed| claimed.branch.as_deref());
    match (&asked.contracts, taken.actions.first()) {
        (Contracts::None, Some(acted)) => {
            let output = Output {
                acted,
                status: taken.status,
                title: contract.map(|contract| contract.title.as_str()),
                goal: contract.map(|contract| contract.goal.as_str()),
                acceptance: contract.map(|contract| contract.acceptance.as_slice()),
                branch,
                predecessor: claimed.and_then(|claimed| claimed.predecessor.as_ref()).map(Earlier::of),
                overlaps,
                news,
            };
            context.console.answer(&output, &lines);
        }
        _ => context.console.answer(&Planned { taken, news }, &lines),
    }

    let is_in_the_way = |draft: &Draft| {
        paths::inside(&context.path(CONTRACTS), &paths::resolve(&context.folder, &draft.name)).is_some()
    };
    if taken.actions.iter().all(|acted| acted.entry.is_none()) {
        context.console.say("this had been done before; nothing was written");
    } else if let Contracts::Files(drafts) = &asked.contracts
        && taken.status == Status::Landed
        && drafts.iter().any(is_in_the_way)
    {
        context.console.say(&format!(
            "`git pull` will bring these into {CONTRACTS}/: first delete or restore your own copies there"
        ));
    }
    if let Some(branch) = branch.filter(|branch| asked.request.branch.as_deref() != Some(branch)) {
        propose_branch(context, branch).await;
    }
}

/// What an agent that did not choose its card needs to begin.
fn assignment(claimed: &Claimed) -> Vec<String> {
    let contract = &claimed.contract;
    let mut lines = Vec::new();
    if contract.title != contract.goal {
        lines.push(format!("title: {}", contract.title));
    }
    lines.extend(contract.brief());
    lines.extend(claimed.answers.iter().map(Answer::with_question));
    lines.extend(claimed.predecessor.iter().map(|predecessor| Earlier::of(predecessor).line()));
    lines
}

async fn last_step(context: &Context<'_>, claimed: &Claimed) -> String {
    let id = &claimed.contract.card;
    if let Some(command) = &claimed.hand_in {
        format!("Push the work, and hand it in with `{command}`.")
    } else if context.config().await.settings.merge.check.is_some() {
        format!("Commit the work, and finish it with `agent-board merge --package {id}`.")
    } else {
        format!("Finish it with `agent-board card done {id}`.")
    }
}

async fn propose_branch(context: &Context<'_>, branch: &str) {
    let mut exists = false;
    for folder in ["refs/heads", &format!("refs/remotes/{}", context.home_name())] {
        exists |= context.git.reference(&format!("{folder}/{branch}")).is_some();
    }
    if context.git.branch().as_deref() != Some(branch) {
        let name = text::shell_word(branch);
        let command = if exists { format!("git switch {name}") } else { new_branch(context, &name).await };
        context.console.say(&format!("work on its branch: {command}"));
    }
}

/// The command that makes a branch. One that started on an earlier item's branch would carry that item's work.
async fn new_branch(context: &Context<'_>, name: &str) -> String {
    let default = remote::tracked_default_branch(context).await.unwrap_or_default();
    let is_on_work = context.work_branch().await.is_some();
    match (default.strip_prefix("refs/remotes/"), default.strip_prefix("refs/heads/")) {
        (Some(tracking), _) if is_on_work => {
            format!("git fetch && git switch -c {name} --no-track {tracking}")
        }
        (_, Some(local)) if is_on_work => format!("git switch -c {name} {local}"),
        _ => format!("git switch -c {name}"),
    }
}
