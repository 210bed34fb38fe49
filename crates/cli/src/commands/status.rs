use agent_board_core::items::{State, Summary, sort_by_urgency};
use agent_board_core::{Timestamp, fields};
use agent_board_host::{Exit, Result};
use agent_board_index::Reader;
use agent_board_ops::overlap;
use agent_board_ops::overlap::{Overlap, Question, Scope};
use serde::Serialize;

use crate::context::Context;
use crate::listing::more;
use crate::options::{Limit, Reading, all_checked, checked};

const MOST_CONFLICTS: usize = 5;

/// List the work items, the most urgent first
///
/// Each line has the state, the work item, who has it, for how long, the branch and the last word.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board status --since 1d")]
pub struct Args {
    /// How far back finished work is listed: 30m, 12h, 3d or 2w, a timestamp, or a UTC date. Open work always is
    #[arg(long, value_name = "WHEN", default_value = "1d")]
    since: String,
    /// Only this work item, however old
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    package: Vec<String>,
    /// needs-human, blocked, in-review, held, handed-off, ready, waiting, parked or done; repeat it for more
    #[arg(long, value_delimiter = ',')]
    state: Vec<String>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Status {
    items: Vec<Summary>,
    total: usize,
    /// One for each file in which any two pieces of work conflict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<Overlap>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let now = context.now();
    let since = checked("--since", &args.since, |when| Timestamp::since(when, now))?;
    let packages = all_checked("--package", &args.package, fields::package)?;
    let states: Vec<State> = all_checked("--state", &args.state, |name| name.trim().parse())?;
    let ask = async |reader: &Reader| {
        let mut warnings = Vec::new();
        let work = reader.items().await?;
        let limit = args.limit.get();
        let (found, total) = if packages.is_empty() {
            work.status(since, &states, limit)?
        } else {
            let (mut found, unknown): (Vec<_>, Vec<_>) =
                work.get(&packages)?.into_iter().partition(|item| item.is_known);
            warnings.extend(unknown.iter().map(|item| format!("no note or card names {}", item.package)));
            found.retain(|item| states.is_empty() || states.contains(&item.state));
            sort_by_urgency(&mut found);
            let total = found.len();
            (found, total)
        };
        let items = found.iter().take(limit).map(|item| work.summary(item)).collect::<Result<Vec<_>>>()?;
        let mut lines = Vec::new();
        for summary in &items {
            let quoted = summary.quoted().map_or(Ok(None), |said| reader.shown_by_id(&said.id))?;
            lines.push(summary.line(now, &quoted.map(|shown| shown.mark()).unwrap_or_default()));
        }
        lines.extend(more(total - items.len()));
        Ok((Status { items, total, conflicts: Vec::new() }, lines, warnings))
    };
    let freshness = args.reading.freshness(context)?;
    let (mut status, mut lines, mut warnings) = context.read(freshness, ask).await?;
    if packages.is_empty() && states.is_empty() {
        let found = overlap::conflicts(context, &Question::about(Scope::Files), freshness, false).await;
        lines.extend(found.overlaps.iter().take(MOST_CONFLICTS).map(super::overlap::line));
        let rest = found.overlaps.len().saturating_sub(MOST_CONFLICTS);
        lines.extend(
            (rest > 0).then(|| format!("… conflicts in {rest} more files (see `agent-board overlap --all`)")),
        );
        warnings.extend(found.warnings());
        status.conflicts = found.overlaps;
    }
    context.console.answer(&status, &lines);
    context.warn_all(&warnings);
    Ok(Exit::Done)
}
