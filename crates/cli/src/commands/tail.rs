use std::collections::BTreeSet;

use agent_board_core::{Entry, Query};
use agent_board_host::{Exit, Result};
use agent_board_index::Reader;
use agent_board_sync::{Freshness, Watch};

use crate::context::Context;
use crate::listing::Listing;
use crate::options::{Limit, Reading};

/// List the newest notes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board tail -n 5")]
pub struct Args {
    /// List them oldest first, and go on with each new note until interrupted
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let freshness = args.reading.freshness(context)?;
    if args.follow {
        return follow(context, freshness, args.limit.get()).await;
    }
    let listing = context.read(freshness, async |reader| {
        Listing::new(reader, reader.search(&Query::default(), args.limit.get())?)
    });
    listing.await?.print(context, Entry::line);
    Ok(Exit::Done)
}

/// A note that lands late has an old stamp, so what is new is told by its id.
async fn follow(context: &Context<'_>, freshness: Freshness, mut limit: usize) -> Result<Exit> {
    let (mut watch, mut seen) = (Watch::new(context, freshness), BTreeSet::new());
    while !context.console.is_closed() {
        let look = async |reader: &Reader| {
            // A queued note can still get another id as it lands, and would then be listed twice.
            let (mut new, _) = reader.without_queue()?.search(&Query::default(), usize::MAX)?;
            new.retain(|facts| !seen.contains(facts.id()));
            let ids: Vec<String> = new.iter().map(|facts| facts.id().to_owned()).collect();
            let shown = new.iter().take(limit).rev().map(|facts| reader.shown_by_id(facts.id()));
            let entries: Vec<_> = shown.filter_map(Result::transpose).collect::<Result<_>>()?;
            let total = entries.len();
            Ok((ids, Listing::of(reader, entries, total)?))
        };
        let Some((ids, listing)) = watch.next(None, look).await? else { break };
        seen.extend(ids);
        limit = usize::MAX;
        if listing.total > 0 {
            listing.print(context, Entry::line);
        }
    }
    Ok(Exit::Done)
}
