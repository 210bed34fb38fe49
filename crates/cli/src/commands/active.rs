use agent_board_core::Entry;
use agent_board_host::{Exit, Result};

use crate::context::Context;
use crate::listing::Listing;
use crate::options::{Limit, Reading};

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
    let listing = context.read(args.reading.freshness(context)?, async |reader| {
        Listing::first(reader, reader.active(context.now())?, args.limit)
    });
    listing.await?.print(context, Entry::line);
    Ok(Exit::Done)
}
