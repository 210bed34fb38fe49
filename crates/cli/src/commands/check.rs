use agent_board_core::items::{Actor, Purpose, State};
use agent_board_host::{Exit, Result};
use agent_board_store::items::{self, Checked};
use agent_board_store::{Freshness, Reader};

use crate::context::Context;
use crate::obstacles;
use crate::options::{self, Subject};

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
    /// What comes next. A merge also needs the card, if there is one, to be approved
    #[arg(long = "for", value_name = "STEP", default_value = "work", value_parser = ["work", "merge"])]
    step: String,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let (agent, packages) = args.subject.both(context)?;
    let actor = Actor::new(&agent, options::session(context, args.session.as_deref())?.as_deref());
    let purpose = if args.step == "merge" { Purpose::Merge } else { Purpose::Work };
    let ask = async |reader: &Reader| items::check(reader, &actor, &packages, purpose).await;
    let checked = context.read(Freshness::Required, ask).await?;
    let text = if checked.ok { yes(&checked) } else { obstacles::describe(&checked.reasons) };
    context.console.answer(&checked, &[text.trim_end().to_owned()]);
    context.warn_all(&checked.warnings);
    Ok(Exit::done_if(checked.ok))
}

fn yes(checked: &Checked) -> String {
    let packages: Vec<&str> = checked.items.iter().map(|item| item.package.as_str()).collect();
    let mut text = format!("yes: no other agent holds {}, and nothing blocks it", packages.join(", "));
    for item in &checked.items {
        match item.state {
            None => text += &format!("\n{} is unknown: no note or card names it", item.package),
            Some(State::Done) => text += &format!("\n{} is finished already", item.package),
            Some(_) => {}
        }
    }
    text
}
