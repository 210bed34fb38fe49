use agent_board_core::items::{Actor, Listener};
use agent_board_core::text;
use agent_board_host::{Error, ErrorKind, Exit, Result, Stream, paths};
use agent_board_ops::overlap;
use agent_board_ops::overlap::{Found, Level, Overlap, Question, Scope};
use serde::Serialize;

use crate::context::Context;
use crate::listing::more;
use crate::options::{self, Limit, Reading};
use crate::{frame, news};

/// Ask whose work will collide with this checkout's, and what to do about it
///
/// It compares this checkout, uncommitted files included, with the other worktrees, the pushed branches of agents
/// that hold work, and the default branch. It changes nothing. The exit code is 1 where a merge would conflict, and 2
/// where some work could not be compared.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agent-board overlap --diff\n  agent-board overlap src/api/routes.ts")]
pub struct Args {
    /// Only these files or folders, which count as changed here: ask before you edit them
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Also show the other side's changes to each file, uncommitted ones too
    #[arg(long)]
    diff: bool,
    /// Compare every pair, and not only this checkout
    #[arg(long)]
    all: bool,
    /// Who asks, so that its own plans are left out [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Give up comparing after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u32,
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
    /// With exit code 2: the comparison was cut short, so there may be more.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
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
        scope: if args.all { Scope::Pairs } else { Scope::Checkout },
        wants_diffs: args.diff,
    };
    let freshness = args.reading.freshness(context)?;
    context.read(freshness, async |_| Ok(())).await?;
    let found = overlap::find(context, &question, freshness, i64::from(args.timeout) * 1000).await?;
    let (shown, mut lines) = listing(
        &found.overlaps,
        args.limit.get(),
        if args.all { usize::MAX } else { overlap::SIDES_FOR_A_FILE },
    );
    lines.extend(diffs(&shown));
    let heard = if context.console.is_json { found.overlaps.iter().collect() } else { shown };
    mark_heard(context, &question, &found, heard).await;

    let warnings = found.warnings();
    let Found { overlaps, gaps, .. } = found;
    let has_conflict = overlaps.iter().any(|overlap| overlap.level == Level::Conflict);
    context.warn_all(&warnings);
    let error = gaps.first().map(|gap| {
        let message = "the comparison was cut short, so it may miss conflicts";
        Error::failed(ErrorKind::CutShort, message, context.host.masked(gap).hint)
    });
    context
        .console
        .answer(&Overlaps { total: overlaps.len(), overlaps, warnings, error: error.clone() }, &lines);
    if let Some(Error { message, hint, .. }) = error {
        context.console.say(&format!("error: {message}\nhint: {hint}"));
        return Ok(Exit::Failed);
    }
    if lines.is_empty() && !context.console.is_json {
        context.console.say("nothing to report: no other work overlaps");
    }
    Ok(Exit::done_if(!has_conflict))
}

/// The overlaps that are printed, and their lines. One file that everyone changes must not crowd out the others.
fn listing(overlaps: &[Overlap], limit: usize, for_a_file: usize) -> (Vec<&Overlap>, Vec<String>) {
    let mut shown = Vec::new();
    let mut lines = Vec::new();
    let mut left_out = 0;
    for file in overlaps.chunk_by(|a, b| (a.level, &a.path) == (b.level, &b.path)) {
        let room = limit - shown.len();
        let (first, rest) = file.split_at(file.len().min(for_a_file).min(room));
        shown.extend(first);
        lines.extend(first.iter().map(line));
        if rest.is_empty() || room <= for_a_file {
            left_out += rest.len();
        } else {
            lines.push(format!("{:11} … and {} more in this file (--json has all)", "", rest.len()));
        }
    }
    lines.extend(more(left_out));
    (shown, lines)
}

/// The hunks of these overlaps, in one frame.
fn diffs(overlaps: &[&Overlap]) -> Option<String> {
    let titled = |found: &&Overlap| {
        Some(format!("{} in {}:\n{}", found.path, found.with.describe(), found.diff.as_ref()?))
    };
    let all: String = overlaps.iter().filter_map(titled).collect();
    (!all.is_empty()).then(|| frame::frame(&all).trim_end().to_owned())
}

/// What was printed is no longer news. With no name given, the reader is the agent that works here, unless it is a person.
async fn mark_heard(context: &Context<'_>, question: &Question, found: &Found, shown: Vec<&Overlap>) {
    let is_person = context.host.terminal.is_interactive(Stream::Output);
    let Some(agent) = question.agent.as_ref().or(found.agent.as_ref().filter(|_| !is_person)) else { return };
    let is_own = |found: &&Overlap| {
        found.other.as_ref().is_none_or(|other| other.worktree.as_deref() == Some(context.root()))
    };
    let conflicts = shown.into_iter().filter(|found| found.level == Level::Conflict).filter(is_own);
    let ids: Vec<String> = conflicts.map(Overlap::id).collect();
    if !ids.is_empty() {
        let listener = Listener::new(Actor::new(agent, None), &[]);
        news::mark_shown(context, &listener, |id| ids.iter().any(|own| own == id)).await;
    }
}

/// A file's name and a heading can hold anything.
pub(super) fn line(overlap: &Overlap) -> String {
    let text = text::defuse(&overlap.describe()).replace('\n', "\u{FFFD}");
    format!("{:11} {}", overlap.level, frame::without_tags(&text))
}
