use agent_board_core::items::{Finding, Scope};
use agent_board_core::{fields, text};
use agent_board_host::{Error, Exit, Result, explain};
use agent_board_ops::items;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use agent_board_sync::{Destination, Freshness, Outcome};
use serde::Serialize;

use crate::context::Context;
use crate::listing::more;
use crate::options::{Limit, Reading, checked};

const EXAMPLES: &str = "\
Examples:
  agent-board sweep
  agent-board sweep --push --wake ./wake-owner.sh
  agent-board sweep --push --agent worker-api-7
  gh issue list --state closed --json number --jq '.[].number' | agent-board sweep --push --closed";

/// Hand off silent agents' work, finish merged pull requests, and report stalled cards
///
/// It prints what it would post. However many sweeps run, and from wherever, each stall is posted once.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Post it: on the remote, or into the checkout where there is none
    #[arg(long)]
    push: bool,
    /// Only hand off this agent's work, however lately it posted
    #[arg(long, value_name = "NAME", conflicts_with = "closed")]
    agent: Option<String>,
    /// Only close the blockers of these finished or dropped work items; with no ids, or -, standard input
    #[arg(long, value_name = "ID", num_args = 0..)]
    closed: Option<Vec<String>>,
    /// Run this shell line once for each card that has newly stalled, with the finding on standard input
    #[arg(long, value_name = "COMMAND", requires = "push", conflicts_with_all = ["agent", "closed"])]
    wake: Option<String>,
    /// How long each of those may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    wake_timeout: u32,
    /// How long landing may take
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    timeout: u32,
    /// Without --push: answer from what is on this machine
    #[arg(long, conflicts_with = "push")]
    offline: bool,
    #[command(flatten)]
    limit: Limit,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Swept<'a> {
    status: Outcome,
    findings: &'a [Finding],
}

/// What a wake command reads.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Wake<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    /// The card's other findings in this sweep.
    also: &'a [&'a Finding],
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let scope = match (&args.agent, &args.closed) {
        (Some(agent), _) => Scope::Agent(checked("--agent", agent, fields::typed_agent)?),
        (_, Some(given)) => Scope::Closed(work_items(context, given).await?),
        _ => Scope::Stalls,
    };
    let destination = match (Reading { fetch: false, offline: args.offline }).freshness(context)? {
        _ if args.push => Destination::Board { timeout_seconds: args.timeout },
        Freshness::Offline => Destination::DryRun(Freshness::Offline),
        _ => Destination::DryRun(Freshness::Fetch),
    };
    let (findings, status) = items::sweep_with_proposals(context, &scope, destination).await?;
    let lines = findings.iter().take(args.limit.get()).map(|finding| finding.entry.line());
    let lines: Vec<String> = lines.chain(more(findings.len().saturating_sub(args.limit.get()))).collect();
    context.console.answer(&Swept { status, findings: &findings }, &lines);
    if !args.push && !findings.is_empty() {
        context.console.say("nothing was posted: --push posts it");
    }
    match &args.wake {
        Some(command) => Ok(wake_owners(context, command, args.wake_timeout, &findings).await),
        None => Ok(Exit::Done),
    }
}

/// Ids as a tracker prints them: on lines, between commas, or in a JSON list.
async fn work_items(context: &Context<'_>, given: &[String]) -> Result<Vec<String>> {
    let (source, text) = if given.is_empty() || given == ["-"] {
        let input = text::decode_input(&context.console.read_input().await?);
        (
            "standard input, line",
            input.map_err(|problem| {
                Error::usage(format!("standard input: {}", problem.message), problem.fix)
            })?,
        )
    } else {
        ("--closed, value", given.join("\n"))
    };
    let mut ids = Vec::new();
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        for item in line
            .split([',', ';'])
            .map(|item| item.trim_matches(|c: char| c.is_whitespace() || "[]\"'".contains(c)))
        {
            // Taking each word of `12 Fix the API` for an id would close the blockers of `API`.
            let hint = |rule| format!("{rule}; give ids alone, on lines or between commas");
            let id = (!item.is_empty()).then(|| fields::package(item)).transpose();
            let id = id.map_err(|rule| {
                Error::usage(format!("{source} {number}: this is not a work item's id"), hint(rule))
            })?;
            ids.extend(id);
        }
    }
    ids.sort_by_cached_key(|id| id.to_ascii_lowercase());
    ids.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    Ok(ids)
}

/// One that fails does not keep the other owners asleep.
async fn wake_owners(context: &Context<'_>, command: &str, seconds: u32, findings: &[Finding]) -> Exit {
    let card = |finding: &Finding| finding.stalled.as_ref().map(|stalled| stalled.card.clone());
    // A card that was given back has broken no limit, and needs no owner.
    let of_cards: Vec<&Finding> =
        findings.iter().filter(|finding| finding.stalled.is_some() && finding.limit.is_some()).collect();
    let mut exit = Exit::Done;
    for same_card in of_cards.chunk_by(|a, b| card(a) == card(b)) {
        let input = serde_json::to_string(&Wake { finding: same_card[0], also: &same_card[1..] })
            .unwrap_or_default()
            + "\n";
        let failure = match context
            .host
            .run(context.host.shell(command, &context.folder, seconds), input.as_bytes())
            .await
        {
            Err(error) => Some(format!("could not be started ({})", explain(&error).0)),
            Ok(finished) => {
                let said = String::from_utf8_lossy(&finished.stdout) + finished.stderr.as_str();
                if !said.trim().is_empty() {
                    context.console.say(text::defuse(said.trim_end()).as_ref());
                }
                match finished.status {
                    Some(0) => None,
                    _ if finished.was_stopped => Some(format!("was stopped at its limit of {seconds} s")),
                    status => {
                        Some(status.map_or("was killed".to_owned(), |status| format!("exited {status}")))
                    }
                }
            }
        };
        if let Some(failure) = failure {
            let card = card(same_card[0]).unwrap_or_default();
            context.console.say(&format!("error: the wake command for {card} {failure}\nhint: the finding is posted, and waits in its owner's `card inbox`"));
            exit = Exit::Failed;
        }
    }
    exit
}
