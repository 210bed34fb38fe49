use agent_board_core::items::{Actor, Listener};
use agent_board_host::{Exit, Result};
use agent_board_ops::overlap;
use agent_board_ops::overlap::Question;

use crate::context::Context;
use crate::news;
use crate::options::{self, Reading, Subject};

/// Print what concerns an agent and is new to it, in at most 600 bytes
///
/// That is others' notes on its work items, mentions of its name or its items, the end of work that it waits for, the
/// loss of a hold, merge conflicts, changes that have landed in its files, and decisions. Each is shown once.
/// `post`, `check`, card actions and hooks add the same.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board news --agent worker-api-7")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Print all of it, however long
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let agent = options::agent(context, args.subject.agent.as_deref())?;
    let freshness = args.reading.freshness(context)?;
    context.read(freshness, async |_| Ok(())).await?;
    let actor = Actor::new(&agent, options::session(context, None)?.as_deref());
    let question = Question::of(Some(&actor.agent));
    let compared = overlap::conflicts(context, &question, freshness, overlap::is_due(context)).await;

    let listener = Listener::new(actor, &args.subject.packages(context)?);
    let news = news::take(context, &listener, &[], if args.all { usize::MAX } else { news::BYTES }).await?;
    let lines = Vec::from_iter(news.as_ref().map(|news| news.text().trim_end().to_owned()));
    context.console.answer(&news.unwrap_or_default(), &lines);
    context.warn_all(&compared.warnings());
    Ok(Exit::Done)
}
