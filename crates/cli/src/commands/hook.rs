use agent_board_git::{Repo, project_at, surviving};
use agent_board_host::{Error, ErrorKind, Exit, Host, Project, Result};

use crate::caller::Record;
use crate::console::Console;
use crate::context::Context;
use crate::harness::{Harness, Profile, Replies};
use crate::hook::{self, Errand, Options, Payload};
use crate::options::Subject;

/// Answer a hook of Claude Code, Codex, Gemini CLI or OpenCode, given on standard input
///
/// It gives the brief when a session starts, news after each tool call, and a handoff at
/// the end. It always exits 0, and AGENT_BOARD_DISABLE=1 silences it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board init --auto")]
pub struct Args {
    /// The harness, whose name is the prefix for generated agent names
    harness: Option<Harness>,
    #[command(flatten)]
    subject: Subject,
    /// Stop a merge or a subagent's launch where `check` says no
    #[arg(long)]
    gate: bool,
    /// Write the hook's notes into the checkout
    #[arg(long)]
    no_push: bool,
    #[arg(long, hide = true, requires = "project")]
    errand: Option<Errand>,
    /// The project of the hook that left the errand.
    #[arg(long, hide = true, value_parser = |json: &str| serde_json::from_str::<Project>(json))]
    project: Option<Project>,
}

/// It opens no board before it knows the session's project, as the folder that it starts in is the agent's choice.
pub async fn run(host: Host<'_>, console: &Console<'_>, start_in: Option<&str>, args: Args) -> Result<Exit> {
    if let Some(errand) = args.errand {
        let context =
            Context::open(Host { project: args.project.as_ref(), ..host }, console, start_in).await?;
        return hook::run_errand(&context, errand, args.subject.agent.as_deref()).await.map(|()| Exit::Done);
    }
    // Read even when silenced, or the harness could meet a closed pipe.
    let payload = Payload::read(console).await;
    if host.switch("AGENT_BOARD_DISABLE")? == Some(true) {
        return Ok(Exit::Done);
    }
    let payload = payload?;
    let harness = args.harness.map(|configured| payload.sender(host, configured));
    let folder = agent_folder(host, &payload, start_in)?;
    let project = session_project(host, &payload, harness, &folder)?;
    let host = Host { project: Some(&project), ..host };

    // An agent that has wandered out of its clone, or whose worktree is gone, stays with its board.
    let is_at_home = host.exists(&folder) && Repo::discover(host, &folder, false).is_some();
    let board_folder = if is_at_home { &folder } else { &project.root };
    let options = Options { harness, subject: args.subject, gates: args.gate, no_push: args.no_push };
    let reply = match Context::open(host, console, Some(board_folder)).await {
        Ok(context) => hook::answer(&context, &payload, &options).await?,
        // No harness shows the model a hook's errors, and this one lasts until a person acts.
        Err(error) if error.kind == ErrorKind::Confined => hook::refusal(&payload, &host.masked(&error)),
        Err(error) => return Err(error),
    };
    let form = harness.map_or(Replies::Claude, |harness| harness.replies);
    reply.to_json(form, &payload.event_name).inspect(|json| console.print_json(json));
    Ok(Exit::Done)
}

/// In a worktree, the folder that the hook starts in can be the wrong checkout, so the payload's comes first.
fn agent_folder(host: Host, payload: &Payload, start_in: Option<&str>) -> Result<String> {
    let folder = host.whole_path(payload.cwd.as_deref().or(start_in).unwrap_or("."))?;
    Ok(host.files.real_path(&folder).unwrap_or(folder))
}

fn session_project(
    host: Host,
    payload: &Payload,
    harness: Option<&Profile>,
    agent_folder: &str,
) -> Result<Project> {
    let record = if payload.is_opening() { None } else { Record::load(host, &payload.session_id) };
    if let Some(project) = record.and_then(|record| record.project) {
        return Ok(surviving(host, project));
    }
    let named = harness.and_then(|harness| host.variable(harness.project?));
    let named = named.and_then(|folder| host.files.real_path(&folder).ok());
    let folder = named.as_deref().unwrap_or(agent_folder);
    host.files.stat(folder).map_err(|error| Error::io("enter", folder, &error))?;
    Ok(project_at(host, folder))
}
