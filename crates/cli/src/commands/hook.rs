use agent_board_git::Repo;
use agent_board_host::{Exit, Result};

use crate::caller::Record;
use crate::context::Context;
use crate::harness::Harness;
use crate::hook::{self, Errand, Options, Payload};
use crate::options::Subject;

/// Answer a hook of Claude Code, Codex, Gemini CLI or OpenCode, given on standard input
///
/// It gives the brief when a session starts, news after each tool call, and a handoff at
/// the end. It always exits 0, and AGENT_BOARD_DISABLE=1 silences it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board init --auto")]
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
    #[arg(long, hide = true)]
    errand: Option<Errand>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    if let Some(errand) = args.errand {
        return hook::run_errand(context, errand).await.map(|()| Exit::Done);
    }
    // Read even when silenced, or the harness could meet a closed pipe.
    let payload = Payload::read(context).await;
    if context.host.switch("AGENT_BOARD_DISABLE")? == Some(true) {
        return Ok(Exit::Done);
    }
    let payload = payload?;
    // In a worktree, the folder that the hook starts in can be the wrong checkout.
    let mut context =
        Context::open(context.host, context.console, payload.cwd.as_deref().or(Some(&context.folder)))
            .await?;
    // An agent that has wandered out of its clone stays with its board.
    if let Some(Record { root, .. }) =
        Record::load(&context, &payload.session_id).filter(|record| record.root != context.root())
        && let Some(home) = Repo::discover(context.host, &root, false)
        && context.repo().is_none_or(|here| here.common_dir != home.common_dir)
        && payload.source.as_deref() != Some("startup")
    {
        context = Context::open(context.host, context.console, Some(&root)).await?;
    }
    let options =
        Options { harness: args.harness, subject: args.subject, gates: args.gate, no_push: args.no_push };
    hook::answer(&context, &payload, &options)
        .await?
        .inspect(|reply| context.console.print_json(&reply.to(&payload)));
    Ok(Exit::Done)
}
