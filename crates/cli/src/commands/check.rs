use agent_board_host::{Exit, Result};
use agent_board_store::gate::{self, Obstacle};
use serde::Serialize;

use crate::context::Context;
use crate::obstacles;
use crate::options::Subject;

/// Ask whether a work item is free to claim, merge or launch
///
/// It always fetches. The exit code is 1 when another agent holds the work item or it has an open
/// blocker, and 2 when the board cannot be fetched.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  agent-board check --agent worker-api-7 --package API-7 && gh pr merge 204"
)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Verdict {
    ok: bool,
    reasons: Vec<Obstacle>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let (agent, packages) = args.subject.both(context)?;
    let reasons = gate::ask(context, &agent, &packages).await?;
    let ok = reasons.is_empty();
    let text = if ok {
        format!("yes: no other agent holds {}, and nothing blocks it", packages.join(", "))
    } else {
        obstacles::describe(&reasons)
    };
    context.console.answer(&Verdict { ok, reasons }, &[text.trim_end().to_owned()]);
    Ok(Exit::done_if(ok))
}
