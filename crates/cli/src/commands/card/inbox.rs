use agent_board_core::cards::InboxItem;
use agent_board_core::items::Actor;
use agent_board_host::{Exit, Result};
use agent_board_index::Reader;
use serde::Serialize;

use crate::context::Context;
use crate::listing::more;
use crate::options::{self, Limit, Reading};

/// List the cards that wait for you, most urgent first, each with the action wanted
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board card inbox --agent lead")]
pub struct Args {
    /// An agent or a human [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output<'a> {
    cards: &'a [InboxItem<'a>],
    total: usize,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let agent = options::agent(context, args.agent.as_deref())?;
    let actor = Actor::new(&agent, options::session(context, None)?.as_deref());
    let ask = async |reader: &Reader| {
        let work = reader.items().await?;
        let items = work.inbox(&agent)?;
        let (shown, total) = (&items[..items.len().min(args.limit.get())], items.len());
        let lines: Vec<String> = shown.iter().map(InboxItem::line).chain(more(total - shown.len())).collect();
        Ok((context.console.prepare(&Output { cards: shown, total }, &lines), work.losses(&actor, &[], &[])?))
    };
    let (answer, losses) = context.read(args.reading.freshness(context)?, ask).await?;
    context.console.print(&answer);
    context.warn_all(&losses);
    Ok(Exit::Done)
}
