use agent_board_core::posting::Plan;
use agent_board_core::{Code, Draft, Entry, Invalid, Kind, Leaks, fields, id, rewrap_body, text};

use crate::agents::{exclusive, sweep};
use crate::host::Stream;
use crate::listing::{Reading, checked};
use crate::posting::{self, Delivery, Receipt};
use crate::remote::{self, Setup};
use crate::view::{self, Freshness};
use crate::{Context, Error, Exit, Result, checkout, paths};

const EXAMPLES: &str = "\
Examples:
  agent-board post --agent worker-api-7 --package API-7 --kind blocker --push 'The staging token has expired.'
  agent-board post --agent worker-api-7 --package API-7 --kind done --pr 204 --push <<'NOTE'
  Merged as 9d1e7c0; `npm test` passes 14 of 14.
  NOTE

With --push, exit 0 means that the remote holds the note. Exit 3 means that it is safe in the queue,
and that the next `post --push` or `sync` lands it.";

/// Write a note, and with --push land it on the remote
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Up to 15 lines of 200 characters; the first is the summary. Without it, or with -, standard input
    text: Option<String>,
    /// Who writes it [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// start, progress, finding, blocker, handoff or done
    #[arg(long)]
    kind: String,
    /// The work items that it is about, repeated or between commas
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    package: Vec<String>,
    /// The agent's session [default: $AGENT_BOARD_SESSION]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// The branch of the work [default: the current one]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The pull request of the work
    #[arg(long, value_name = "NUMBER")]
    pr: Option<String>,
    /// A URL or a repo-relative path; may be repeated
    #[arg(long, value_name = "URL")]
    link: Vec<String>,
    /// A blocker that it closes, by its id or the end of that; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    resolves: Vec<String>,
    /// Read the text from this file
    #[arg(long, value_name = "PATH", conflicts_with = "text")]
    file: Option<String>,
    /// Break long lines and drop blank lines around the text, instead of refusing it
    #[arg(long)]
    wrap: bool,
    /// With a start: land it at once, and only if no other agent holds its work items
    #[arg(long)]
    exclusive: bool,
    /// Check the note and print its id, but write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    delivery: Delivery,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let setup = Setup::find(context).await;
    setup.warn(context);
    let lands = args.delivery.lands(context, &setup)?;
    let draft = draft(context, &args, &setup).await?;
    posting::check(context, &draft, &setup.config.leaks)?;
    // Landing fetches anyway. Without it, a note that closes blockers must still know of them.
    if (!lands || args.dry_run) && (draft.kind == Kind::Done || !draft.resolves.is_empty()) {
        let stale = remote::freshen(context, Reading::USUAL.freshness(context)?).await?;
        stale.inspect(|why| context.console.say(why));
    }
    if args.dry_run {
        let (Plan::New(entry) | Plan::Retry(entry)) = match args.exclusive {
            true => Plan::New(exclusive::dry_run(context, &draft).await?),
            false => posting::plan(context, &draft, false).await?.0,
        };
        crate::identity::rehearse(context, &setup, std::slice::from_ref(&entry)).await?;
        context.console.say(entry.render().trim_end());
        Receipt { id: entry.id, status: posting::Outcome::DryRun, error: None }.print(context);
        return Ok(Exit::Done);
    }
    let posted = match args.exclusive {
        true => exclusive::post(context, &draft, args.delivery).await?,
        false => posting::post(context, &draft, args.delivery).await?,
    };
    let exit = posted.report(context);
    name_closed_blockers(context, &posted.entry).await;
    sweep::warn_of_loss(context, &posted.entry).await;
    Ok(exit)
}

async fn draft(context: &Context<'_>, args: &Args, setup: &Setup) -> Result<Draft> {
    let leaks = &setup.config.leaks;
    let optional = |option, value: Option<&String>, rule: fn(&str) -> _| {
        value.filter(|value| !value.is_empty()).map(|value| field(option, value, rule, leaks)).transpose()
    };
    let repeated = |option, values: &[String], rule: fn(&str) -> _| {
        values.iter().map(|value| field(option, value, rule, leaks)).collect::<Result<Vec<_>>>()
    };
    let mut draft =
        Draft::new(agent(context, args.agent.as_deref())?, checked("--kind", &args.kind, str::parse)?, "");
    let session = args.session.clone().or_else(|| context.host.variable("AGENT_BOARD_SESSION"));
    draft.session = optional("--session", session.as_ref(), fields::session)?;
    draft.packages = repeated("--package", &args.package, fields::package)?;
    draft.links = repeated("--link", &args.link, fields::link)?;
    draft.pr = args.pr.as_ref().map(|number| checked("--pr", number, fields::pr)).transpose()?;
    draft.branch = match &args.branch {
        Some(name) => optional("--branch", Some(name), fields::branch)?,
        None => current_branch(context, setup).await,
    };
    for given in &args.resolves {
        draft.resolves.push(whole_id(context, given.trim()).await?);
    }
    let body = read_text(context, args).await?;
    draft.body = if args.wrap { rewrap_body(&body) } else { body };
    Ok(draft)
}

/// The value of `--agent`, else the environment's.
pub fn agent(context: &Context, given: Option<&str>) -> Result<String> {
    match given.map(str::to_owned).or_else(|| context.host.variable("AGENT_BOARD_AGENT")) {
        Some(name) => field("--agent", &name, fields::agent, &Leaks::default()),
        None => Err(Error::usage("no agent is named", "give --agent NAME, or set AGENT_BOARD_AGENT")),
    }
}

/// A value that is wrong because it leaks something is refused as a leak in the text is.
fn field(
    option: &str,
    value: &str,
    rule: fn(&str) -> std::result::Result<String, Invalid>,
    leaks: &Leaks,
) -> Result<String> {
    checked(option, value, rule).map_err(|error| match leaks.problems(value).first() {
        Some(leak) => {
            Error::refused(Code::Forbidden.as_str(), format!("{option}: {}", leak.message), error.hint)
        }
        None => error,
    })
}

/// `None` on the board's own branch, on a detached head, or where an entry could not hold the name.
pub async fn current_branch(context: &Context<'_>, setup: &Setup) -> Option<String> {
    let leaks = &setup.config.leaks;
    let name = checkout::branch(context).await.filter(|name| !setup.is_own_branch(name))?;
    fields::branch(&name).ok().filter(|name| leaks.problems(name).is_empty() && leaks.denied(name).is_empty())
}

async fn whole_id(context: &Context<'_>, given: &str) -> Result<String> {
    if id::parse(given).is_some() {
        return Ok(given.to_owned());
    }
    let freshness = Reading::USUAL.freshness(context)?;
    view::read(context, freshness, |view, _| Ok(view.identify(given)?.id().to_owned())).await
}

async fn read_text(context: &Context<'_>, args: &Args) -> Result<String> {
    let (source, bytes) = match (args.text.as_deref(), args.file.as_deref()) {
        (Some(text), _) if text != "-" => ("the text", text.as_bytes().to_vec()),
        (_, Some(path)) if path != "-" => {
            let read = context.host.read_input_file(&paths::resolve(&context.folder, path));
            (path, read.map_err(|error| Error::io("read", path, &error))?)
        }
        _ => {
            if context.host.terminal.is_interactive(Stream::Input) {
                context.console.say("Type the note, then end it with Ctrl-D on a line of its own.");
            }
            ("standard input", context.console.read_input().await?)
        }
    };
    text::decode_input(&bytes).map_err(|problem| {
        Error::refused(problem.code.as_str(), format!("{source}: {}", problem.message), problem.fix)
    })
}

/// The note is safe by now, so a failure to read the board changes nothing.
async fn name_closed_blockers(context: &Context<'_>, entry: &Entry) {
    if entry.kind == Kind::Done || !entry.resolves.is_empty() {
        let closed = view::read(context, Freshness::Silent, |view, _| view.closed_by(entry)).await;
        closed.iter().flatten().for_each(|id| context.console.say(&format!("closed blocker {id}")));
    }
}
