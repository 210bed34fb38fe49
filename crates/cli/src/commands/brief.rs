use agent_board_core::items::Actor;
use agent_board_host::{Exit, Result};

use crate::brief::{Brief, Request};
use crate::context::Context;
use crate::options::{self, Reading, Subject};

/// Print what to know before starting work, in at most 2,000 bytes
///
/// Who holds the work item, its blockers and thread, the decisions that stand, and who is active.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board brief --package API-7")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let (agent, packages) = (args.subject.agent(context)?, args.subject.packages(context)?);
    let session = options::session(context, None)?;
    let actor = agent.map(|agent| Actor::new(&agent, session.as_deref()));
    let request =
        Request { actor: actor.as_ref(), packages: &packages, freshness: args.reading.freshness(context)? };
    let render = |brief: &Brief| {
        if context.console.is_json {
            serde_json::to_string(brief).unwrap_or_default() + "\n"
        } else {
            brief.text()
        }
    };
    context.console.print(&Brief::read(context, &request).await?.deliver(context, &request, &render).await);
    Ok(Exit::Done)
}
