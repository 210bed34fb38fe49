use agent_board_core::limits::DAY;
use agent_board_core::{Query, fields};
use agent_board_host::{Exit, Result};

use crate::context::Context;
use crate::listing::Listing;
use crate::options::{Limit, Reading, all_checked};

/// List the open blockers, each with its age
///
/// A blocker is open until a later note names it in --resolves, or is a `done` on one of its work items.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board blockers --max-age-days 7")]
pub struct Args {
    /// Leave out those that are older
    #[arg(long, value_name = "N")]
    max_age_days: Option<u32>,
    /// Only those on this work item
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    package: Vec<String>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let (now, packages) = (context.now(), all_checked("--package", &args.package, fields::package)?);
    let mut query = Query::default();
    query.packages = packages;
    query.since = args.max_age_days.map(|days| now.plus(-i64::from(days) * DAY));
    let listing = context.read(args.reading.freshness(context)?, async |reader| {
        Listing::new(reader, reader.open_blockers(&query, args.limit.get())?)
    });
    listing.await?.print(context, |entry| entry.line_with_age(now));
    Ok(Exit::Done)
}
