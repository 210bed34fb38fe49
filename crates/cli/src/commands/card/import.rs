use agent_board_core::cards::{Request, Verb};
use agent_board_core::import::{self, Backlog, FOLDERS, MOST_BYTES, Report, Source};
use agent_board_core::layout;
use agent_board_host::{Error, Exit, FileKind, Result, counted, paths};
use agent_board_ops::cards;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use agent_board_sync::{Destination, Outcome};
use serde::Serialize;

use crate::context::Context;
use crate::{confinement, options};

const EXAMPLES: &str = "\
Example:
  agent-board card import TODO.md
  agent-board card import backlog --dry-run
  gh issue list --limit 1000 --json number,title,body,state,labels,assignees,url | agent-board card import -

Run it again whenever the source has changed. It never writes to the source.";

/// Add the open tasks of a checklist, spec-kit, GitHub issues, beads or Backlog.md
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file, a Backlog.md folder, or - for standard input
    path: String,
    /// Who owns the new tasks [default: $AGENT_BOARD_AGENT, or the board's first human, or lead]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Their session [default: $AGENT_BOARD_SESSION]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Say what it would do, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// How long landing may take
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    timeout: u32,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output {
    #[serde(flatten)]
    report: Report,
    status: Outcome,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let backlog = read(context, &args.path).await?;
    let owner = args.agent.or_else(|| options::own_name(context));
    let first_human = context.config().await.settings.identity.humans.first().cloned();
    let owner =
        options::agent(context, Some(owner.or(first_human).as_deref().unwrap_or(super::USUAL_OWNER)))?;
    let mut request = Request::new(Verb::Add, "", &owner);
    request.session = options::session(context, args.session.as_deref())?;
    let destination = if args.dry_run {
        Destination::DryRun(options::fresh_unless(context, false).await?)
    } else {
        Destination::Board { timeout_seconds: args.timeout }
    };
    let (report, status) = cards::import(context, &backlog, &request, destination).await?;

    let changes = report.changes.iter().map(|change| format!("{:12} {}", change.card, change.text));
    let remarks = report.remarks.iter().map(|remark| format!("note: {}: {}", remark.about, remark.text));
    let lines: Vec<String> = changes.chain(remarks).chain([summary(&report, &owner, args.dry_run)]).collect();
    context.console.answer(&Output { report, status }, &lines);
    Ok(Exit::Done)
}

async fn read(context: &Context<'_>, given: &str) -> Result<Backlog> {
    let host = context.host;
    if given == "-" {
        let content = context.console.read_input_up_to(MOST_BYTES).await?;
        return Ok(import::read_file(&content, Source::standard_input(), context.now())?);
    }
    let not_read = |error| Error::io("read", given, &error);
    let path = host.files.real_path(&confinement::input(context, given)?).map_err(not_read)?;
    let root = host.files.real_path(context.root()).map_err(not_read)?;
    let source = paths::inside(&root, &path).map_or_else(|| Source::outside(&path), Source::in_checkout);
    if host.kind_of(&path) != Some(FileKind::Folder) {
        let content = host.files.read(&path, MOST_BYTES + 1).map_err(not_read)?;
        return Ok(import::read_file(&content, source, context.now())?);
    }

    let mut names = Vec::from_iter(["config.yml", "config.yaml"].map(String::from));
    names.retain(|name| host.exists(&paths::join(&path, name)));
    for folder in FOLDERS {
        let listed = host.names_in(&paths::join(&path, folder)).into_iter();
        let tasks =
            listed.filter(|name| name.to_ascii_lowercase().ends_with(".md") && !layout::is_ignored(name));
        names.extend(tasks.map(|name| paths::join(folder, &name)));
    }
    let mut files = Vec::new();
    let mut room = MOST_BYTES + 1;
    for name in names {
        let shown = paths::join(given, &name);
        let content = host.files.read(&confinement::input(context, &shown)?, room);
        let content = content.map_err(|error| Error::io("read", &shown, &error))?;
        room -= content.len();
        files.push((name, content));
    }
    Ok(import::read_folder(&files, source)?)
}

fn summary(report: &Report, owner: &str, is_dry_run: bool) -> String {
    let mut found =
        format!("{} and {} finished", counted(report.open, "open task", "open tasks"), report.finished);
    if report.others > 0 {
        found += &format!(
            ", beside {}",
            counted(report.others, "item that is no task", "items that are no tasks")
        );
    }
    let added = format!("added for {owner}");
    let words = [
        (Verb::Add, added.as_str()),
        (Verb::Amend, "amended"),
        (Verb::Park, "parked"),
        (Verb::Unpark, "unparked"),
        (Verb::Drop, "closed"),
        (Verb::Reopen, "reopened"),
    ];
    let count = |verb: Verb| report.changes.iter().filter(|change| change.action == verb).count();
    let done = words
        .iter()
        .filter(|(verb, _)| count(*verb) > 0)
        .map(|(verb, word)| format!("{} {word}", count(*verb)));
    let done = match done.collect::<Vec<_>>().join(", ") {
        done if done.is_empty() => "nothing has changed, and nothing was written".to_owned(),
        done if is_dry_run => format!("{done}, but this is a dry run, and nothing was written"),
        done => done,
    };
    format!("Read {found} ({}): {done}.", report.format)
}
