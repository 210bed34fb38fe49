use agent_board_core::Entry;

use crate::listing::{Limit, Listing, Reading};
use crate::{Context, Exit, Result, view};

/// List each active agent's latest note
///
/// An agent is active until its `done` or `handoff`, or for 24 hours after its latest note.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board active")]
pub struct Args {
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let listing = view::read(context, args.reading.freshness(context)?, |view, _| {
        Listing::first(view, view.active(context.now())?, args.limit)
    });
    listing.await?.print(context, Entry::line);
    Ok(Exit::Done)
}
