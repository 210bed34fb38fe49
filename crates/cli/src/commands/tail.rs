use agent_board_core::{Entry, Query};

use crate::listing::{Limit, Listing, Reading};
use crate::{Context, Exit, Result, view};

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
    let listing = view::read(context, args.reading.freshness(context)?, |view, _| {
        Listing::new(view, view.search(&Query::default(), args.limit.get())?)
    });
    listing.await?.print(context, Entry::line);
    Ok(Exit::Done)
}
