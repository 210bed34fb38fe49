use std::io;

use agent_board_core::items::{Actor, RUN_SESSION, stop};
use agent_board_core::{Age, Draft, Kind, fields, id, layout};
use agent_board_host::children::{Children, Ended, Launch};
use agent_board_host::{Error, Exit, Result, Stream};
use agent_board_index::Reader;
use agent_board_ops::posting::{Delivery, Posted, Status};
use agent_board_ops::{items, posting};
use agent_board_sync::{BoardConfig, Freshness};

use crate::capture::Capture;
use crate::console::Console;
use crate::context::Context;
use crate::options::{self, DeliveryArgs, OverrideArgs, Subject};
use crate::runner::{self, Plan};

const LOOK_EVERY_MS: i32 = 1000;
const LONGEST_PAUSE_MS: i32 = 60_000;
const FROM_ANYWHERE: [&str; 4] = ["SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];
/// A terminal sends these to the program itself, and many agents take a second Ctrl-C for "quit".
const FROM_KEYS: [&str; 2] = ["SIGINT", "SIGQUIT"];

const EXAMPLES: &str = "\
Examples:
  agent-board run --next --jobs 4 --merge --max-time 30m -- claude -p --permission-mode acceptEdits
  agent-board run --agent worker-api-7 --package API-7 --exclusive -- claude -p 'Fix API-7'";

/// Run agents on the whole backlog, or one agent on one work item
///
/// With --next, each job claims a task, and runs the program in a worktree of its own, with the task on standard input.
/// A failure starts it again, twice, and the task then goes to a person. The exit code is 0 when all is done, and 1 when
/// the rest waits for a person.
///
/// Without it, this posts `start`, passes on the agent's name, signals, the terminal and the exit status, and posts a
/// `handoff` if the program ends without a closing note. Its notes land wherever there is a remote.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Take one task after another, until none is left. --agent then says how the jobs' names start
    #[arg(long, conflicts_with_all = ["package", "session", "note", "exclusive", "take_over", "reopen", "push", "no_push", "timeout"])]
    next: bool,
    /// With --next: how many agents run at once
    #[arg(long, value_name = "N", default_value_t = 1, requires = "next", value_parser = clap::value_parser!(u32).range(1..=64))]
    jobs: u32,
    /// With --next: check and merge each task's work. Otherwise its branch is pushed, for a review or a pull request
    #[arg(long, requires = "next")]
    merge: bool,
    /// With --next: how long one run of an agent may take, such as 90s, 30m or 2h
    #[arg(long, value_name = "TIME", default_value = "2h", requires = "next")]
    max_time: String,
    #[command(flatten)]
    subject: Subject,
    /// The session of its notes [default: $AGENT_BOARD_SESSION, else a new one]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// The text of the start note [default: the program's name, never its arguments]
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Run nothing, and exit 1, if another agent holds the work item
    #[arg(long)]
    exclusive: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(flatten)]
    delivery: DeliveryArgs,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let children = context.host.children()?;
    let config = context.config().await;
    config.warn(context.messages);
    if args.next {
        return Box::pin(runner::run(context, plan(context, args)?)).await;
    }
    let start = start(context, &args, &config).await?;
    let delivery = Delivery {
        lands: context.lands_unattended(args.delivery.flag()).await?,
        timeout_seconds: args.delivery.timeout,
    };
    let overrides = args.overrides.get();
    let posted = match args.exclusive || args.overrides.is_any() {
        true => {
            let won =
                items::start(context, &start, overrides, args.delivery.flag(), delivery.timeout_seconds)
                    .await;
            won.map_err(|mut error| {
                // Another `run` would make up another session, and be refused as a rival.
                if let Some(session) = start.session.as_ref().filter(|_| error.exit == Exit::Unsettled) {
                    error.hint += &format!(", with --session {session}");
                }
                error
            })?
        }
        false => items::post(context, &start, overrides, (delivery, args.delivery.flag())).await?,
    };
    warn_if_queued(context, &posted);

    let launched = async { children.launch(&launch(context, &args.command, &start, delivery)?).await };
    let (how, code) = match launched.await {
        Err(error) => {
            context.console.report(&Error::io("run", &args.command[0], &error));
            let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
            (format!("could not be started (exit status {code})"), code)
        }
        Ok(()) => match supervise(context, children, delivery).await {
            Ended::Status(status) => {
                (format!("ended with exit status {status}"), u8::try_from(status).unwrap_or(u8::MAX))
            }
            Ended::Signal { number, name } => {
                (format!("was killed by {name} (exit status {})", 128 + number), 128 + number as u8)
            }
        },
    };
    // The program's status is what the caller waits for, whatever becomes of the handoff.
    if let Err(error) = close(context, children, &start, &how, delivery).await {
        context
            .console
            .say(&format!("warning: no handoff was posted: {}\nhint: {}", error.message, error.hint));
    }
    Ok(Exit::Passed(code))
}

fn plan(context: &Context, args: Args) -> Result<Plan> {
    Ok(Plan {
        name: args.subject.agent.map(|name| options::agent(context, Some(&name))).transpose()?,
        jobs: args.jobs,
        merges: args.merge,
        max_time: options::checked("--max-time", &args.max_time, Age::limit)?,
        command: args.command,
    })
}

async fn start(context: &Context<'_>, args: &Args, config: &BoardConfig) -> Result<Draft> {
    let (agent, packages) = args.subject.both(context).await?;
    let mut draft = Draft::new(id::slug(&agent), Kind::Start, "Started under `run`.");
    let session = options::session(context, args.session.as_deref())?;
    draft.packages = packages;
    draft.session = session.or_else(|| Some(format!("{RUN_SESSION}{:08x}", context.host.clock.random())));
    draft.branch = context.work_branch().await;

    let mut named = draft.clone();
    let program =
        fields::agent(layout::file_name(&args.command[0])).unwrap_or_else(|_| "a program".to_owned());
    named.body = args.note.clone().unwrap_or_else(|| format!("Started {program} under `run`."));
    Ok(if args.note.is_some() || posting::check(context, &named, &config.settings.leaks).is_ok() {
        named
    } else {
        draft
    })
}

fn launch(
    context: &Context,
    command: &[String],
    start: &Draft,
    delivery: Delivery,
) -> std::io::Result<Launch> {
    let has_terminal = [Stream::Input, Stream::Output, Stream::Errors]
        .into_iter()
        .any(|stream| context.host.terminal.is_interactive(stream));
    let (ignored, also_forwarded) =
        if has_terminal { (&FROM_KEYS[..], &[][..]) } else { (&[][..], &FROM_KEYS[..]) };
    let mut forwarded = [&FROM_ANYWHERE, also_forwarded].concat();
    forwarded.retain(|signal| *signal != "SIGHUP" || !ignores_hangups(context));
    Ok(Launch {
        program: context.host.program(&command[0])?,
        arguments: command[1..].to_vec(),
        folder: context.folder.clone(),
        variables: options::for_supervised(
            &Actor::new(&start.agent, start.session.as_deref()),
            &start.packages,
            delivery.lands,
        ),
        forwarded,
        ignored: ignored.to_vec(),
    })
}

/// Under `nohup` the program must inherit that. Only Linux tells, and Node has undone it by now.
fn ignores_hangups(context: &Context) -> bool {
    let status = context.host.read_text("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).is_some_and(|mask| mask & 1 == 1)
}

/// Lands what the program can only queue, as in a sandbox. The terminal is the program's meanwhile.
async fn supervise(context: &Context<'_>, children: &dyn Children, delivery: Delivery) -> Ended {
    let mut pause_ms = LOOK_EVERY_MS;
    loop {
        if let Some(ended) = children.wait(pause_ms).await {
            return ended;
        }
        let terminal = Capture::default();
        let host = terminal.host(context.host);
        let console = Console::new(host, false);
        if let Ok(quiet) = Context::open(host, &console, Some(context.root())).await {
            let is_drained = !delivery.lands
                || posting::drain(&quiet, posting::DRAIN_SECONDS.min(delivery.timeout_seconds)).await.is_ok();
            pause_ms = if is_drained { LOOK_EVERY_MS } else { LONGEST_PAUSE_MS.min(pause_ms * 2) };
        }
    }
}

async fn close(
    context: &Context<'_>,
    children: &dyn Children,
    start: &Draft,
    how: &str,
    delivery: Delivery,
) -> Result {
    // The program may have run for hours.
    context.forget_config();
    let actor = Actor::new(&start.agent, start.session.as_deref());
    let left_open = async || {
        context.read(Freshness::Silent, async |reader: &Reader| reader.items().await?.left_open(&actor)).await
    };
    // A program in a container may have landed its last note without this machine's knowing.
    if delivery.lands && delivery.timeout_seconds > 0 && left_open().await?.is_some() {
        let _ = context.freshen(Freshness::Fetch).await;
    }
    if let Some(packages) = left_open().await? {
        let mut draft = stop(&start.agent, packages, format!("The program {how}, and left no closing note."));
        draft.session = start.session.clone();
        draft.branch = context.work_branch().await;
        posting::post(context, &draft, Delivery { timeout_seconds: 0, ..delivery }).await?;
    }
    children.release_signals();
    if delivery.lands
        && let Err(why) = posting::drain(context, delivery.timeout_seconds).await
    {
        context.console.explain_queued(&why);
    }
    Ok(())
}

fn warn_if_queued(context: &Context, posted: &Posted) {
    if let Status::Queued(why) = &posted.status {
        context.console.say(&format!("warning: the start is queued, and lands once it can: {}", why.message));
    }
}
