use agent_board_core::items::{Actor, Listener};
use agent_board_core::{DECISION, Draft, Kind, as_decision, fields, rewrap_body, text};
use agent_board_host::{Error, ErrorKind, Exit, Result, Stream};
use agent_board_ops::items;
use agent_board_sync::{BoardConfig, Outcome, identity};

use crate::context::Context;
use crate::options::{self, DeliveryArgs, OverrideArgs, checked, field};
use crate::receipt::{self, Receipt};
use crate::{confinement, news};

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
    /// start, progress, finding, blocker, handoff or done; decision is short for a finding that starts `decision:`
    #[arg(long)]
    kind: String,
    /// The work items that it is about, repeated or between commas; '' for none [default: under `run` or a hook, the item in hand]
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
    /// With a start: land it at once, and only if no other agent holds its work items. It claims a card
    #[arg(long)]
    exclusive: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
    /// Check the note and print its id, but write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    delivery: DeliveryArgs,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let config = context.config().await;
    config.warn(context.messages);
    let delivery = args.delivery.resolve(context).await?;
    let draft = draft(context, &args, &config).await?;
    let overrides = args.overrides.get();
    if draft.kind != Kind::Start && (overrides.reopen || (overrides.take_over && draft.kind != Kind::Done)) {
        let message = "--reopen is for a start, and --take-over for a start or a done";
        return Err(Error::usage(message, "leave it out, or correct --kind"));
    }
    let is_exclusive = args.exclusive || (args.overrides.is_any() && draft.kind == Kind::Start);
    if args.dry_run {
        let entry = match is_exclusive {
            true => items::start_dry_run(context, &draft, overrides).await?,
            false => items::post_dry_run(context, &draft, overrides).await?,
        };
        identity::rehearse(context, std::slice::from_ref(&entry)).await?;
        context.console.say(entry.render().trim_end());
        Receipt { id: entry.id, status: Outcome::DryRun, error: None, overlaps: Vec::new(), news: None }
            .print(context);
        return Ok(Exit::Done);
    }
    let actor = Actor::new(&draft.agent, draft.session.as_deref());
    if draft.kind == Kind::Done {
        let freshness = context.freshness_before_judging(delivery.is_only_queued())?;
        news::check_done(context, &Listener::new(actor.clone(), &draft.packages), &draft.resolves, freshness)
            .await?;
    }
    let posted = match is_exclusive {
        true => {
            items::start(context, &draft, overrides, args.delivery.flag(), delivery.timeout_seconds).await?
        }
        false => items::post(context, &draft, overrides, (delivery, args.delivery.flag())).await?,
    };
    let claimed = if draft.kind == Kind::Start { &draft.packages[..] } else { &[] };
    let (news, overlaps) = news::after_writing(context, actor, vec![posted.entry.id.clone()], claimed).await;
    Ok(receipt::report(context, &posted, overlaps, news).await)
}

async fn draft(context: &Context<'_>, args: &Args, config: &BoardConfig) -> Result<Draft> {
    let leaks = &config.settings.leaks;
    let optional = |option, value: Option<&String>, rule: fn(&str) -> _| {
        value.filter(|value| !value.is_empty()).map(|value| field(option, value, rule, leaks)).transpose()
    };
    let repeated = |option, values: &[String], rule: fn(&str) -> _| {
        values.iter().map(|value| field(option, value, rule, leaks)).collect::<Result<Vec<_>>>()
    };
    let is_decision = args.kind.eq_ignore_ascii_case(DECISION);
    let kind = if is_decision { Kind::Finding } else { checked("--kind", &args.kind, str::parse)? };
    let mut draft = Draft::new(options::agent(context, args.agent.as_deref())?, kind, "");
    draft.session = options::session(context, args.session.as_deref())?;
    draft.packages = match args.package.as_slice() {
        [] => options::items_in_hand(context, &draft.agent).await,
        [none] if none.is_empty() => Vec::new(),
        given => repeated("--package", given, fields::package)?,
    };
    draft.links = repeated("--link", &args.link, fields::link)?;
    draft.pr = args.pr.as_ref().map(|number| checked("--pr", number, fields::pr)).transpose()?;
    draft.branch = match &args.branch {
        Some(name) => optional("--branch", Some(name), fields::branch)?,
        None => context.work_branch().await,
    };
    draft.resolves = args.resolves.iter().map(|id| id.trim().to_owned()).collect();
    let mut body = read_text(context, args).await?;
    if is_decision {
        body = as_decision(&body);
    }
    draft.body = if args.wrap { rewrap_body(&body) } else { body };
    Ok(draft)
}

async fn read_text(context: &Context<'_>, args: &Args) -> Result<String> {
    let (source, bytes) = match (args.text.as_deref(), args.file.as_deref()) {
        (Some(text), _) if text != "-" => ("the text", text.as_bytes().to_vec()),
        (_, Some(path)) if path != "-" => {
            let read = context.host.read_input_file(&confinement::note_file(context, path)?);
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
        Error::refused(
            ErrorKind::Rule(problem.code.as_str()),
            format!("{source}: {}", problem.message),
            problem.fix,
        )
    })
}
