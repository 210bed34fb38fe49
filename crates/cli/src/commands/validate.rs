use agent_board_host::{Exit, Result};
use agent_board_sync::Freshness;

use crate::context::Context;
use crate::options;
use crate::validate::{self, Format, PullRequest, Scan};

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
        context.freshen(Freshness::Required).await?;
    }
    let config = context.config().await;
    let tree = match &config.remote {
        _ if !args.remote => context.tree(),
        Ok(_) => context.last_fetched().await,
        Err(error) => return Err(error.clone()),
    };
    let pull_request = match &args.pr_base {
        Some(revision) => Some(PullRequest::find(context, revision).await?),
        None => None,
    };
    let leaks = pull_request.as_ref().map_or(&config.settings.leaks, |change| &change.leaks);
    let named = options::named_files(context, &args.files).await?;
    let scope = validate::Scope { tree: &tree, named: (!args.files.is_empty()).then_some(&named) };

    context.messages.progress("Checking the entries");
    let mut scan = Scan::of(context, scope, leaks).await?;
    validate::identity::check(context, scope, pull_request.is_some(), &mut scan).await?;
    validate::cards::check(context, scope, leaks, &mut scan).await?;
    if let Some(change) = &pull_request {
        change.check(context, &mut scan).await?;
        validate::cards::check_change(context, change, !config.is_local_only(), &mut scan).await?;
        validate::identity::check_change(context, change, &mut scan).await?;
    }
    if args.check_generated {
        let board = if args.files.is_empty() { None } else { Some(tree.board(leaks).await?.0) };
        let problem = validate::stale_digest(&tree, board.as_ref().unwrap_or(&scan.board)).await?;
        scan.found.extend(problem);
    }
    let format = if context.console.is_json { Format::Json } else { args.format };
    Ok(validate::report(context, scan.found, format, leaks))
}
