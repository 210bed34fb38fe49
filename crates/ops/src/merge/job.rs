//! Running the check, or a push with the user's hooks. Either may take long, so the turn is kept alive meanwhile.

use agent_board_core::text;
use agent_board_host::children::Ended;
use agent_board_host::{Access, Error, ErrorKind, Result, Spawn};
use agent_board_sync::Workspace;

use super::journal::own_file;
use super::turn::Turn;

const LOOK_EVERY_MS: i32 = 100;
/// A job whose input has ended gets this long to clean up.
const GRACE_MS: i32 = 2000;
/// Only the end of a log is read.
const READ_BYTES: u64 = 64 << 10;
const SHOWN_LINES: usize = 40;
const SHOWN_BYTES: usize = 4000;

pub(super) struct Ran {
    /// `None` where it was stopped at its time limit.
    pub ended: Option<Ended>,
    /// The file that has all of its output.
    pub log: String,
    /// The end of that, with secrets masked.
    pub output: String,
}

impl Ran {
    pub fn has_succeeded(&self) -> bool {
        self.ended == Some(Ended::Status(0))
    }

    /// The last lines of its output, as they are shown below a message.
    pub fn last_lines(&self) -> String {
        let output = self.output.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines: Vec<&str> = output.trim_end().lines().rev().take(SHOWN_LINES).collect();
        lines.reverse();
        let lines = lines.join("\n");
        let start = (lines.len().saturating_sub(SHOWN_BYTES)..).find(|start| lines.is_char_boundary(*start));
        lines[start.unwrap_or(0)..].lines().map(|line| format!("\n  | {}", text::defuse(line))).collect()
    }
}

/// Runs a program to its end, or for at most so long. Its log goes into the worktree's git folder.
pub(super) async fn run(
    workspace: &Workspace<'_>,
    turn: &mut Turn<'_>,
    mut spawn: Spawn,
    log_name: &str,
    seconds: u32,
) -> Result<Ran> {
    let host = workspace.host;
    let children = host.children()?;
    let log = own_file(workspace, log_name);
    let _ = host.files.remove_file(&log);
    host.files.write_new(&log, b"", Access::Owner).map_err(|error| Error::io("write", &log, &error))?;
    let not_started = |error| Error::io("run", &spawn.program, &error);
    spawn.program = host.program(&spawn.program).map_err(not_started)?;
    let id =
        children.start_job(&spawn, &log).await.map_err(|error| Error::io("run", &spawn.program, &error))?;

    let deadline_ms = workspace.deadline(seconds);
    let ended = loop {
        let ended = children.wait_for_job(id, LOOK_EVERY_MS).await;
        if ended.is_some() || host.processes.is_interrupted() || workspace.now_ms() >= deadline_ms {
            break ended;
        }
        turn.keep_alive().await;
    };
    if ended.is_none() {
        children.end_input_of_job(id);
        children.wait_for_job(id, GRACE_MS).await;
        children.stop_job(id);
    }
    check_uninterrupted(workspace)?;
    let output = end_of(workspace, &log).map_err(|error| Error::io("read", &log, &error))?;
    Ok(Ran { ended, output: host.mask(&output), log })
}

fn end_of(workspace: &Workspace, log: &str) -> std::io::Result<String> {
    let files = workspace.host.files;
    let size = files.stat(log)?.size;
    let mut bytes = vec![0; size.min(READ_BYTES) as usize];
    files.open(log)?.read_at(size.saturating_sub(READ_BYTES), &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn check_uninterrupted(workspace: &Workspace) -> Result {
    if !workspace.host.processes.is_interrupted() {
        return Ok(());
    }
    Err(Error::failed(
        ErrorKind::Interrupted,
        "the merge was interrupted",
        "the same command again settles it",
    ))
}
