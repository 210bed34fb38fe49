use agent_board_host::{Exit, Result};

use crate::context::Context;
use crate::harness::Harness;
use crate::hook::{self, Options, Payload};
use crate::options::Subject;

/// Answer a hook of Claude Code or Codex, given on standard input
///
/// It gives the brief when a session starts, a nudge after 30 minutes without a note, and a handoff at
/// the end. It always exits 0, and AGENT_BOARD_DISABLE=1 silences it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board init --hooks claude,codex")]
pub struct Args {
    /// The harness, whose name is the prefix for generated agent names
    harness: Option<Harness>,
    #[command(flatten)]
    subject: Subject,
    /// Stop a merge or a subagent's launch where `check` says no
    #[arg(long)]
    gate: bool,
    /// Write the hook's notes into the checkout
    #[arg(long)]
    no_push: bool,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    // Read even when silenced, or the harness could meet a closed pipe.
    let payload = Payload::read(context).await;
    if context.host.switch("AGENT_BOARD_DISABLE")? == Some(true) {
        return Ok(Exit::Done);
    }
    let payload = payload?;
    // In a worktree, the folder that the hook starts in can be the wrong checkout.
    let context =
        Context::open(context.host, context.console, payload.cwd.as_deref().or(Some(&context.folder)))
            .await?;
    let options =
        Options { harness: args.harness, subject: args.subject, gates: args.gate, no_push: args.no_push };
    hook::answer(&context, &payload, &options).await?.inspect(|reply| context.console.print_json(reply));
    Ok(Exit::Done)
}
