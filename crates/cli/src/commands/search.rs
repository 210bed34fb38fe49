use agent_board_core::{Entry, Query, Timestamp, fields};
use agent_board_host::{Exit, Result};

use crate::context::Context;
use crate::listing::{Listing, with_text};
use crate::options::{Limit, Reading, all_checked};

/// Find notes by words and fields
///
/// Every word and every filter must match. A filter that is given twice matches either value. The
/// exit code is 1 when nothing matches.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board search token --package API-7 --kind blocker --since 3d")]
pub struct Args {
    /// Looked for in the text, work items, branch and links, in any letter case
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// Written by this agent
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// About this work item
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    package: Vec<String>,
    /// start, progress, finding, blocker, handoff or done
    #[arg(long, value_delimiter = ',')]
    kind: Vec<String>,
    /// Written on this branch
    #[arg(long, value_name = "NAME")]
    branch: Vec<String>,
    /// About this pull request
    #[arg(long, value_name = "NUMBER")]
    pr: Vec<String>,
    /// From 30m, 12h, 3d or 2w ago, a timestamp, or a UTC date
    #[arg(long, value_name = "WHEN")]
    since: Vec<String>,
    /// Up to such a time; a date includes its whole day
    #[arg(long, value_name = "WHEN")]
    until: Vec<String>,
    /// Only what still stands: decisions, open blockers, and handoffs that nobody has taken up
    #[arg(long)]
    open: bool,
    /// Print each note's text below its line
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    fn query(&self, now: Timestamp) -> Result<Query> {
        let mut query = Query::default();
        query.words = self.words.clone();
        query.agents = self.agent.clone();
        query.branches = self.branch.clone();
        query.packages = all_checked("--package", &self.package, fields::package)?;
        query.kinds = all_checked("--kind", &self.kind, str::parse)?;
        query.prs = all_checked("--pr", &self.pr, fields::pr)?;
        query.since =
            all_checked("--since", &self.since, |when| Timestamp::since(when, now))?.into_iter().min();
        query.until =
            all_checked("--until", &self.until, |when| Timestamp::until(when, now))?.into_iter().max();
        Ok(query)
    }
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let query = args.query(context.now())?;
    let listing = context.read(args.reading.freshness(context)?, async |reader| {
        if !args.open {
            return Listing::new(reader, reader.search(&query, args.limit.get())?);
        }
        let standing = reader.items().await?.standing(&query.packages)?;
        let (mut found, _) = reader.search(&query, usize::MAX)?;
        found.retain(|facts| standing.contains(facts.id()));
        Listing::first(reader, found, args.limit)
    });
    let listing = listing.await?;
    listing.print(context, if args.full { with_text } else { Entry::line });
    Ok(Exit::done_if(listing.total > 0))
}
