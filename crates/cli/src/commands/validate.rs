use crate::checks::{self, Format, PullRequest, Scan};
use crate::remote::{self, Setup};
use crate::snapshot::Snapshot;
use crate::view::Freshness;
use crate::{Context, Exit, Result};

const EXAMPLES: &str =
    "Examples:\n  agent-board validate\n  agent-board validate --pr-base origin/main --format github";

/// Check the checkout's entries and configuration
///
/// The exit code is 1 when there is a content or format problem. Warnings fail nothing.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only these, instead of the whole board
    #[arg(value_name = "FILE", conflicts_with_all = ["pr_base", "remote"])]
    files: Vec<String>,
    /// Check a pull request: all that changed since the merge base with REV
    #[arg(long, value_name = "REV")]
    pr_base: Option<String>,
    /// Also fail if AGENT-BOARD.md is stale
    #[arg(long)]
    check_generated: bool,
    /// Fetch the remote's board, and check that instead
    #[arg(long, conflicts_with = "pr_base")]
    remote: bool,
    /// github gives annotations for GitHub Actions
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    if args.remote {
        remote::freshen(context, Freshness::Required).await?;
    }
    let setup = Setup::find(context).await;
    let whole =
        if args.remote { Snapshot::of_remote(context, &setup).await? } else { Snapshot::Checkout(context) };
    let pull_request = match &args.pr_base {
        Some(revision) => Some(PullRequest::find(context, revision).await?),
        None => None,
    };
    let leaks = pull_request.as_ref().map_or(&setup.config.leaks, |change| &change.leaks);
    let checked =
        if args.files.is_empty() { whole.clone() } else { Snapshot::of_files(context, &args.files)? };

    context.console.progress("Checking the entries");
    let mut scan = Scan::of(context, &checked, &setup, leaks).await?;
    checks::identity::check(context, &checked, &setup, pull_request.is_some(), &mut scan).await?;
    checks::cards::check(&checked, leaks, &mut scan).await?;
    if let Some(change) = &pull_request {
        change.check(context, &mut scan).await?;
        checks::cards::check_change(context, change, !setup.is_local_only(), &mut scan).await?;
        checks::identity::check_change(context, change, &setup, &mut scan).await?;
    }
    if args.check_generated {
        let board = if args.files.is_empty() { None } else { Some(whole.board(leaks).await?.0) };
        let problem = checks::stale_digest(&whole, board.as_ref().unwrap_or(&scan.board)).await?;
        scan.found.extend(problem);
    }
    let format = if context.console.is_json { Format::Json } else { args.format };
    Ok(checks::report(context, scan.found, format, leaks))
}
