use agent_board_core::items::{Actor, Delivered, Listener, State};
use agent_board_host::{Error, Exit, Result};
use agent_board_ops::merge::{self, MergeReport, MergeRequest};
use serde::Serialize;

use crate::context::Context;
use crate::news::{self, News};
use crate::options::{self, Subject};

/// Rebase this worktree's work, run the project's check on it, push it, and finish its work item
///
/// The check is `[merge] check` in board/config.toml on the default branch. The exit code is 1 where anything is
/// uncommitted, `check --for merge` says no, the rebase conflicts or the check fails. Where the default branch is
/// protected, the work's own branch is pushed, for a pull request.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  agent-board merge --agent worker-1 --package API-7 'Refunds may be partial.'"
)]
pub struct Args {
    /// What the board is told, beside the commit and the check
    text: Option<String>,
    /// The agent's name [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The work item [default: $AGENT_BOARD_PACKAGE, else the one that the agent has in hand]
    #[arg(long, value_name = "ID")]
    package: Option<String>,
    /// The agent's session [default: $AGENT_BOARD_SESSION]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Land the work as one commit [default: `[merge] squash`]
    #[arg(long, overrides_with = "no_squash")]
    squash: bool,
    /// Keep its commits
    #[arg(long)]
    no_squash: bool,
    /// How long the check may take [default: `[merge] timeout_seconds`]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output {
    #[serde(flatten)]
    report: MergeReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    news: Option<News>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let agent = options::agent(context, args.agent.as_deref())?;
    let actor = Actor::new(&agent, options::session(context, args.session.as_deref())?.as_deref());
    let mut packages =
        Subject { agent: None, package: Vec::from_iter(args.package.clone()) }.packages(context)?;
    if args.package.is_some() && packages.len() != 1 {
        return Err(Error::usage("a merge finishes one work item", "give one id to --package"));
    }
    let request = MergeRequest {
        actor: actor.clone(),
        package: if packages.len() == 1 { packages.pop() } else { None },
        text: args.text.unwrap_or_default(),
        squash: (args.squash || args.no_squash).then_some(args.squash),
        timeout_seconds: args.timeout,
    };
    let report = merge::merge(context, &request).await?;
    let news = news::after_command(context, &Listener::new(actor, &[]), &[]).await;
    let lines = lines(&report);
    let output = Output { report, news };
    context.console.answer(&output, &lines);
    output.news.inspect(|news| news.say(context));
    Ok(Exit::Done)
}

fn lines(report: &MergeReport) -> Vec<String> {
    let MergeReport { package, commit, branch, into, .. } = report;
    let mut lines = match report.status {
        Delivered::Merged => {
            let state = if report.state == State::Done { "is done" } else { "is merged" };
            vec![format!("{package} {state}: {into} has {commit:.10}, and the check passed on it.")]
        }
        Delivered::Proposed => vec![
            format!("{package} is not merged yet: {branch} has {commit:.10}, and the check passed on it."),
            format!("Open a pull request from {branch} into {into}."),
        ],
    };
    lines.extend(report.next.iter().map(|command| format!("Its owner finishes it with `{command}`.")));
    lines
}
