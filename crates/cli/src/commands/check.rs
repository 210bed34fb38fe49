use agent_board_core::items::{Actor, Listener, Purpose, State};
use agent_board_host::{Exit, Result, counted};
use agent_board_index::Reader;
use agent_board_ops::items::Checked;
use agent_board_ops::overlap::{Overlap, Question};
use agent_board_ops::{items, overlap};
use agent_board_sync::Freshness;
use serde::Serialize;

use crate::context::Context;
use crate::news::{self, News};
use crate::options::{self, Subject};
use crate::{frame, obstacles};

const MOST_CONFLICTS: usize = 3;

/// Ask whether a work item is free to claim, merge or launch
///
/// It always fetches. The exit code is 1 when another agent holds the work item or it has an open
/// blocker, and 2 when the board cannot be fetched.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  agent-board check --agent worker-api-7 --package API-7 --for merge && gh pr merge 204"
)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The agent's session [default: $AGENT_BOARD_SESSION]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// What comes next. A merge also needs work that has no conflict, keeps to its card's paths, and is approved as it is
    #[arg(long = "for", value_name = "STEP", default_value = "work", value_parser = ["work", "merge"])]
    step: String,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Answer {
    #[serde(flatten)]
    checked: Checked,
    /// For a merge: the work that this checkout conflicts with. Only a conflict with the default branch is a no.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<Overlap>,
    #[serde(skip_serializing_if = "Option::is_none")]
    news: Option<News>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let (agent, packages) = args.subject.both(context).await?;
    let actor = Actor::new(&agent, options::session(context, args.session.as_deref())?.as_deref());
    let purpose = if args.step == "merge" { Purpose::Merge } else { Purpose::Work };
    let ask = async |reader: &Reader| {
        let mut checked = items::check(context, reader, &actor, &packages, purpose).await?;
        if purpose == Purpose::Merge {
            match items::check_work(context, reader, &actor, &packages, true).await {
                Ok((obstacles, warnings)) => checked.add(obstacles, warnings),
                Err(error) if checked.ok => return Err(error),
                // The no stands whatever git would have said.
                Err(_) => {}
            }
        }
        Ok(checked)
    };
    let mut checked = context.read(Freshness::Required, ask).await?;
    let text = if checked.ok { yes(&checked) } else { obstacles::describe(&checked.reasons) };
    context.warn_all(&checked.warnings);

    let question = Question::of(Some(&actor.agent));
    let compared = overlap::conflicts(context, &question, Freshness::Fetch, purpose == Purpose::Merge).await;
    let compared = if purpose == Purpose::Merge { compared } else { Default::default() };
    let warnings = compared.warnings();
    let conflicts = compared.overlaps;
    context.warn_all(&warnings);
    checked.warnings.extend(warnings);
    let notes = checked.reasons.iter().filter_map(|reason| Some(reason.entry.as_ref()?.entry.id.clone()));
    let shown: Vec<String> = notes.chain(conflicts.iter().take(MOST_CONFLICTS).map(Overlap::id)).collect();
    let news = news::after_command(context, &Listener::new(actor, &[]), &shown).await;

    let answer = Answer { checked, conflicts, news };
    context.console.answer(&answer, &[text.trim_end().to_owned()]);
    if let total @ 1.. = answer.conflicts.len() {
        let first: Vec<String> =
            answer.conflicts.iter().take(MOST_CONFLICTS).map(super::overlap::line).collect();
        let all = counted(total, "merge conflict", "merge conflicts");
        context.console.say(&format!(
            "warning: this checkout has {all}; see `agent-board overlap`\n{}",
            frame::frame(&first.join("\n")).trim_end()
        ));
    }
    answer.news.inspect(|news| news.say(context));
    Ok(Exit::done_if(answer.checked.ok))
}

fn yes(checked: &Checked) -> String {
    let packages: Vec<&str> = checked.items.iter().map(|item| item.package.as_str()).collect();
    let mut text = format!("yes: no other agent holds {}, and nothing blocks it", packages.join(", "));
    for item in &checked.items {
        match item.state {
            None => text += &format!("\n{} is unknown: no note or card names it", item.package),
            Some(State::Done) => text += &format!("\n{} is finished already", item.package),
            Some(State::InReview) => {
                text += &format!("\n{} is handed in, and waits for a review or its merge", item.package);
            }
            Some(_) => {}
        }
    }
    text
}
