use agent_board_core::{Entry, Query};
use agent_board_host::{Exit, Result};

use crate::context::Context;
use crate::listing::Listing;
use crate::options::{Limit, Reading};

/// List the newest notes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board tail -n 5")]
pub struct Args {
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let listing = context.read(args.reading.freshness(context)?, async |reader| {
        Listing::new(reader, reader.search(&Query::default(), args.limit.get())?)
    });
    listing.await?.print(context, Entry::line);
    Ok(Exit::Done)
}
