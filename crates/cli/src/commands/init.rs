use agent_board_core::config::{Config, check_line};
use agent_board_core::{Query, fields, layout};
use agent_board_git::{Remote, Repo};
use agent_board_host::{Error, ErrorKind, Exit, Result, Stream, counted};
use agent_board_index::Reader;
use agent_board_sync::{BoardConfig, Freshness, remote};
use serde::Serialize;

use crate::context::Context;
use crate::harness::Harness;
use crate::init::{self, Checkout, DEFAULT_BRANCH_COST, File, Plan, Wanted, copy, permissions, spelling};
use crate::options::{BOARD_BRANCH, checked};

const OFFER: &str = "Set everything up, as --auto does? That is a branch for the notes, and hooks,\nthe MCP server and permissions for each harness in use.";
const NAME_CHECK: &str = "To let agents test and merge their work, name the project's check: `agent-board init --check 'npm test'`.";
/// In any other order, the notes would land on the default branch.
const HOW_TO_SHARE: &str = "To share the board, run `agent-board init --remove` and `agent-board init --auto`, push that, and run `agent-board sync --share`.";
const PRIVATE: [&str; 3] = [
    "The board is private to this clone and its worktrees, and nothing is pushed.",
    "Claude Code has the protocol in CLAUDE.local.md. Other harnesses have no personal file here: give them that text in their prompt.",
    HOW_TO_SHARE,
];

/// Set this repository up, so that its agents use the board
///
/// It merges with the files that are there, commits nothing, and changes nothing when it is run again.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agent-board init --auto --check 'npm test'\n  agent-board init --branch --hooks claude,codex --mcp claude --ci"
)]
pub struct Args {
    /// Set everything up: a board branch, and for each harness in use its hooks, MCP server and permissions
    #[arg(long, conflicts_with_all = ["local", "remove"])]
    auto: bool,
    /// Keep notes on a branch of their own, for when the default one is protected or deploys
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = BOARD_BRANCH)]
    branch: Option<String>,
    /// Keep the board inside this clone: its worktrees share it, nothing is pushed, and `git status` stays clean
    #[arg(long, conflicts_with_all = ["branch", "mcp", "ci", "remove"])]
    local: bool,
    /// Add hooks: the brief at a session's start, news, and a handoff at its end
    #[arg(long, value_name = "HARNESS", value_delimiter = ',')]
    hooks: Vec<Harness>,
    /// With --hooks: also run `check` before a merge or a subagent's launch
    #[arg(long, requires = "hooks")]
    gate: bool,
    /// Add the MCP server to a harness's settings
    #[arg(long, value_name = "HARNESS", value_delimiter = ',', num_args = 0..=1, default_missing_value = "claude")]
    mcp: Vec<Harness>,
    /// The shell line that `merge` runs on each commit before it lands, such as 'npm test'
    #[arg(long, value_name = "LINE")]
    check: Option<String>,
    /// Add a GitHub workflow that checks the board
    #[arg(long)]
    ci: bool,
    /// How agents are to run this program [default: as this repository does]
    #[arg(long)]
    command: Option<String>,
    /// Ask nothing
    #[arg(short, long)]
    yes: bool,
    /// List the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Take out all that `init` added, apart from board/
    #[arg(long, conflicts_with_all = ["branch", "hooks", "mcp", "check", "ci", "command"])]
    remove: bool,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Initialized {
    dry_run: bool,
    changes: Vec<Change>,
    /// Where notes land, or what a removal leaves.
    summary: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change {
    path: String,
    /// `create`, `update` or `delete`.
    action: &'static str,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let checkout = init::checkout(context).await?;
    let dry_run = args.dry_run;
    let (plan, summary) = if args.remove {
        let plan = Plan::to_remove(&checkout)?;
        let left = leftovers(context, &plan).await;
        (plan, left)
    } else {
        prepare(&checkout, args).await?
    };
    if !dry_run {
        plan.changes().try_for_each(|file| file.save(context))?;
    }
    // Looked at again, as a link may lead to a file that has just been made.
    for link in plan.skipped.iter().filter(|link| !matches!(checkout.open(link), Ok(Some(_)))) {
        context
            .console
            .say(&format!("warning: {link} is a link to no file of this repository, and is left as it is"));
    }
    plan.notices.iter().for_each(|notice| context.console.say(&format!("warning: {notice}")));

    let change = |file: &File| {
        let action = if file.before.is_none() {
            "create"
        } else if file.is_removed() {
            "delete"
        } else {
            "update"
        };
        Change { path: file.name(context), action }
    };
    let changes: Vec<Change> = plan.changes().map(change).collect();
    let (before, after) = if dry_run { ("would ", "") } else { ("", "d") };
    let mut lines: Vec<String> =
        changes.iter().map(|change| format!("{before}{}{after} {}", change.action, change.path)).collect();
    lines.extend(changes.is_empty().then(|| "Nothing to change.".to_owned()));
    lines.extend(summary.iter().cloned());
    context.console.answer(&Initialized { dry_run, changes, summary }, &lines);
    Ok(Exit::Done)
}

/// Plans the set-up, puts in place the program that it will run, and gives the summary.
async fn prepare<'a>(checkout: &'a Checkout<'a>, args: Args) -> Result<(Plan<'a>, Vec<String>)> {
    let context = checkout.context;
    if context.repo().is_none() {
        let hint = "run `git init` first, or run this in a clone";
        return Err(Error::failed(ErrorKind::NotAClone, "this is not a git repository", hint));
    }
    let config = context.config().await;
    let wanted = choose(checkout, &args).await?;
    let (mut plan, settings) = Plan::to_add(checkout, &wanted)?;
    let ignored = plan.ignored().await;
    plan.notices.extend(ignored);
    if args.command.as_ref().is_some_and(|given| given.trim() != wanted.command) {
        plan.notices.push(format!(
            "that command runs files of the checkout, which an agent can write, so {} takes its place",
            wanted.command
        ));
    } else if args.command.is_some() && ![spelling::NATIVE, spelling::COPIED].contains(&&*wanted.command) {
        let command = &wanted.command;
        plan.notices.push(format!("hooks and the MCP server run `{command}` outside any sandbox, so it must use no file that an agent can write"));
    }

    let mut summary = if wanted.is_local {
        PRIVATE.map(String::from).into()
    } else {
        destination(context, &config, &settings)
    };
    if !wanted.is_local {
        summary.extend(config.notice.iter().map(|notice| format!("Note: {notice}.")));
    }
    summary.extend(wanted.rules.as_deref().map(allowed).unwrap_or_default());
    if wanted.command == spelling::COPIED && !args.dry_run && copy::keep(context.host).await? {
        summary.push(format!(
            "The program is copied to {}, for agents and hooks to run. Each teammate runs `{} init` once, and again after an upgrade.",
            spelling::COPIED,
            spelling::from_npm(checkout)
        ));
    }

    let mut steps = Vec::new();
    if !wanted.is_local && plan.changes().next().is_some() && !args.dry_run {
        steps.push(how_to_publish(context).await);
    }
    if !wanted.is_local && settings.merge.check.is_none() && plan.changes().next().is_some() {
        steps.push(NAME_CHECK.to_owned());
    }
    let has_new_hooks = |harness: &Harness| {
        wanted.hooks.contains(harness) || plan.changes().any(|file| file.path == harness.row().hooks.file())
    };
    for row in Harness::ALL.into_iter().filter(has_new_hooks).map(Harness::row) {
        steps.push(format!("In {}: {}.", row.title, row.last_step));
    }
    summary.extend((!steps.is_empty()).then(|| "What is left for you:".to_owned()));
    summary.extend(steps.iter().map(|step| format!("- {step}")));
    Ok((plan, summary))
}

/// What to set up, by the options and the user's answers.
async fn choose(checkout: &Checkout<'_>, args: &Args) -> Result<Wanted> {
    let context = checkout.context;
    let usual = Wanted::usual(checkout).await;
    let is_local = args.local || usual.is_local;
    let needs_tracked_files = args.auto
        || args.branch.is_some()
        || args.ci
        || !args.mcp.is_empty()
        || args.hooks.iter().any(|own| *own != Harness::Claude);
    if is_local && needs_tracked_files {
        let message =
            "on a private board only Claude Code's hooks can be set up, as all else is in tracked files";
        return Err(Error::usage(message, format!("leave the other options out. {HOW_TO_SHARE}")));
    }
    let command =
        args.command.as_deref().map(|command| checked("--command", command, spelling::parse)).transpose()?;
    let is_bare = !(args.yes || args.ci || is_local)
        && args.branch.is_none()
        && args.hooks.is_empty()
        && args.mcp.is_empty();
    let is_first = !checkout.has(layout::CONFIG) && usual.config_in_force.is_none();
    let is_auto = args.auto || (is_bare && is_first && ask(context, OFFER, true).await? == Some(true));
    let mut signposted = None;
    if is_first && !is_local {
        let _ = context.freshen(context.usual_freshness()?).await;
        // A teammate's set-up that is not merged yet may have placed the board already.
        signposted = context.config().await.settings.branch.clone();
    }
    let branch = match &args.branch {
        Some(name) => {
            let name = checked("--branch", name, fields::branch)?;
            check_leaves_nothing_behind(context, &name).await?;
            Some(name)
        }
        None if signposted.is_some() => signposted,
        None if is_auto => is_unplaced(context).await.then(|| BOARD_BRANCH.to_owned()),
        None if args.yes || is_local || !is_first => None,
        None => ask_for_branch(context, &*context.config().await).await?,
    };
    let rules = is_auto.then(|| {
        let in_use = init::harnesses_in_use(checkout);
        let is_named =
            |own: &Harness| [&in_use, &args.hooks, &args.mcp].iter().any(|list| list.contains(own));
        Vec::from_iter(Harness::ALL.into_iter().filter(is_named))
    });
    Ok(Wanted {
        command: command.map_or(usual.command, spelling::in_place_of),
        branch,
        check: args.check.as_deref().map(|line| checked("--check", line, check_line)).transpose()?,
        hooks: rules.clone().unwrap_or(args.hooks.clone()),
        gates: args.gate || is_auto,
        servers: rules.clone().unwrap_or(args.mcp.clone()),
        rules,
        workflow: args.ci,
        is_local,
        ..usual
    })
}

async fn how_to_publish(context: &Context<'_>) -> String {
    if context.home_remote().is_none() {
        return "Commit these files.".to_owned();
    }
    let sparse = if context.repo().is_some_and(Repo::is_sparse) { " --sparse" } else { "" };
    // A note may have landed on the default branch since the last pull. An empty remote has nothing to pull.
    let push = if remote::home_tip(context).await.is_some() {
        "git pull --rebase && git push".to_owned()
    } else {
        format!("git push -u {} HEAD", context.home_name())
    };
    let line = format!("git add -A{sparse} && git commit -m 'Add the agent board' && {push}");
    format!("Commit these files and push them to the default branch: {line}")
}

/// Whether the board may be given a branch: nothing says where it is, and no note has landed that would stay behind.
async fn is_unplaced(context: &Context<'_>) -> bool {
    let is_placed = |settings: &Config| settings.branch.is_some() || settings.remote.is_some();
    !has_landed_notes(context).await
        && !is_placed(&context.checkout_settings().await)
        && !is_placed(&context.config().await.settings)
}

async fn has_landed_notes(context: &Context<'_>) -> bool {
    let ask = async |reader: &Reader| Ok(reader.landed()?.search(&Query::default(), 0)?.1 > 0);
    let _ = context.freshen(context.usual_freshness().unwrap_or(Freshness::Silent)).await;
    context.read(Freshness::Silent, ask).await.unwrap_or_default()
}

/// Readers follow a board from the default branch to one of its own, but not from there to another. Each hold would
/// then be free for a second agent.
async fn check_leaves_nothing_behind(context: &Context<'_>, wanted: &str) -> Result {
    let config = context.config().await;
    let Some(present) = config.settings.branch.as_deref() else { return Ok(()) };
    if present == wanted || config.source_branch.is_none() || !has_landed_notes(context).await {
        return Ok(());
    }
    let message = format!("the board is on the branch {present}, and its notes and cards would stay there");
    let hint = format!(
        "leave out --branch; or stop the agents, push that branch as {wanted}, and then change `branch` in {}",
        layout::CONFIG
    );
    Err(Error::refused(ErrorKind::Config, message, hint))
}

fn allowed(harnesses: &[Harness]) -> Vec<String> {
    let titles: Vec<&str> = harnesses.iter().map(|harness| harness.row().title).collect();
    if titles.is_empty() {
        return vec![
            "No harness was found. Name yours with --hooks, or run this again once it is installed."
                .to_owned(),
        ];
    }
    vec![
        format!("Hooks, the MCP server and permissions are set up for {}.", titles.join(", ")),
        permissions::describe(harnesses),
    ]
}

async fn ask_for_branch(context: &Context<'_>, config: &BoardConfig) -> Result<Option<String>> {
    let default = config.branch.as_deref().unwrap_or("the default branch");
    let question = format!(
        "Each note is a commit, pushed straight to {default}. If that is protected, or a push to it deploys,\nnotes can go to a branch of their own, {BOARD_BRANCH}. Is it protected, or does it deploy?"
    );
    let is_protected = !config.is_local_only() && ask(context, &question, false).await? == Some(true);
    Ok(is_protected.then(|| BOARD_BRANCH.to_owned()))
}

/// `None` where there is no terminal to ask on.
async fn ask(context: &Context<'_>, question: &str, default: bool) -> Result<Option<bool>> {
    let terminal = context.host.terminal;
    while terminal.is_interactive(Stream::Input) && terminal.is_interactive(Stream::Errors) {
        let _ = terminal
            .write(Stream::Errors, &format!("{question} {} ", if default { "[Y/n]" } else { "[y/N]" }));
        let answer = terminal.read().await.map_err(|error| Error::io("read", "the answer", &error))?;
        match String::from_utf8_lossy(&answer).trim().to_lowercase().as_str() {
            "" => return Ok(Some(default && !answer.is_empty())),
            "y" | "yes" => return Ok(Some(true)),
            "n" | "no" => return Ok(Some(false)),
            _ => {}
        }
    }
    Ok(None)
}

fn destination(context: &Context, config: &BoardConfig, settings: &Config) -> Vec<String> {
    if let Err(error) = config.check_is_clear()
        && error.kind == ErrorKind::UnclearRemote
    {
        return vec![format!("No note can land yet, as {}: {}.", error.message, error.hint)];
    }
    if config.is_local_only() {
        return vec![format!(
            "There is no remote, so notes are written into {}/, and the worktrees share them until there is one.",
            layout::ENTRIES
        )];
    }
    if !settings.push {
        return vec![format!(
            "`push` is off, so notes are written into {}/ and travel with your commits.",
            layout::ENTRIES
        )];
    }
    let is_named = |name: &&str| context.repo().is_some_and(|repo| Remote::named(repo, name).is_some());
    let remote = Some(settings.remote.as_deref().unwrap_or(context.home_name()))
        .filter(is_named)
        .unwrap_or("the configured remote");
    let branch = settings
        .branch
        .as_ref()
        .or(config.branch.as_ref())
        .map_or("the default branch".to_owned(), |name| format!("the branch {name}"));
    let mut lines = vec![format!(
        "Notes will land on {branch} of {remote}, each as a commit that is pushed directly{}.",
        if settings.skip_ci { ", marked [skip ci]" } else { "" }
    )];
    let signposted = config.settings.branch.as_ref().filter(|name| Some(*name) != settings.branch.as_ref());
    if let Some(name) = signposted
        && config.source_branch.is_none()
    {
        lines.push(format!(
            "Until this is on the default branch, they may still land on {name}, and will then be copied."
        ));
    }
    if settings.branch.is_none() && settings.remote.is_none() {
        lines.push(DEFAULT_BRANCH_COST.to_owned());
        lines.push("`init --branch` gives notes a branch of their own. Once there are notes, `sync --move` moves them to one.".to_owned());
    }
    lines
}

async fn leftovers(context: &Context<'_>, plan: &Plan<'_>) -> Vec<String> {
    let here = |path: &&str| context.host.exists(&context.path(path));
    let mut left: Vec<String> = context
        .host
        .names_in(&context.path(layout::BOARD))
        .iter()
        .map(|name| format!("{}/{name}", layout::BOARD))
        .collect();
    left.retain(|path| !plan.changes().any(|file| file.path == *path));
    left.extend(Some(layout::DIGEST).filter(here).map(String::from));
    left.extend(
        context.checkout_settings().await.branch.map(|branch| format!("the branch {branch} on the remote")),
    );
    if let Some(own) = context.clone_folder().filter(|own| own.find(layout::BOARD).is_some()) {
        left.push(format!("this clone's own notes, in {}", own.full_path(layout::BOARD)));
    }
    if spelling::in_use(context) == spelling::COPIED {
        left.push(format!("{}, which other repositories may use", spelling::COPIED));
    }
    let waiting = context.queue().waiting().await.len();
    left.extend(
        (waiting > 0)
            .then(|| format!("{} in the queue, which `sync` lands", counted(waiting, "note", "notes"))),
    );
    left.iter().map(|what| format!("left: {what}")).collect()
}
