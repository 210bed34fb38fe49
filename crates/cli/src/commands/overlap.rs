use agent_board_core::items::Actor;
use agent_board_core::text;
use agent_board_host::{Error, Exit, Result, paths};
use agent_board_ops::overlap;
use agent_board_ops::overlap::{Level, Overlap, Question};
use serde::Serialize;

use crate::context::Context;
use crate::listing::more;
use crate::options::{self, Limit, Reading};

/// Ask whose work will collide with this checkout's
///
/// It compares this checkout, uncommitted files included, with the other worktrees, the pushed branches of agents
/// that hold work, and the default branch. It changes nothing. The exit code is 1 where a merge would conflict.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agent-board overlap\n  agent-board overlap src/api/routes.ts")]
pub struct Args {
    /// Only these files or folders, which count as changed here: ask before you edit them
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Compare every pair, and not only this checkout
    #[arg(long)]
    all: bool,
    /// Who asks, so that its own plans are left out [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Overlaps {
    /// All of them, whatever `-n` says, and the most serious first.
    overlaps: Vec<Overlap>,
    total: usize,
    /// What could not be compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let from_root = |given: &String| {
        let path = paths::resolve(&context.folder, given);
        let inside = paths::inside(context.root(), &path).or((path == context.root()).then_some(""));
        inside
            .map(String::from)
            .ok_or_else(|| Error::usage(format!("{given} is outside this checkout"), "name a path inside it"))
    };
    let agent = options::Subject { agent: args.agent, package: Vec::new() }.agent(context)?;
    let question = Question {
        agent: agent.map(|agent| Actor::new(&agent, None).agent),
        paths: args.paths.iter().map(from_root).collect::<Result<_>>()?,
        all: args.all,
    };
    let freshness = args.reading.freshness(context)?;
    context.read(freshness, async |_| Ok(())).await?;
    let overlap::Found { overlaps, warnings } = overlap::find(context, &question, freshness).await?;
    let mut lines: Vec<String> = overlaps.iter().take(args.limit.get()).map(line).collect();
    lines.extend(more(overlaps.len() - lines.len()));
    let has_conflict = overlaps.iter().any(|overlap| overlap.level == Level::Conflict);
    context.warn_all(&warnings);
    context.console.answer(&Overlaps { total: overlaps.len(), overlaps, warnings }, &lines);
    Ok(Exit::done_if(!has_conflict))
}

/// A file's name can hold anything.
pub(super) fn line(overlap: &Overlap) -> String {
    format!("{:11} {}", overlap.level, text::defuse(&overlap.describe()).replace('\n', "\u{FFFD}"))
}
