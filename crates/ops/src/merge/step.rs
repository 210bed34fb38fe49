//! Running the check, or a push with the user's hooks. Either may take long, so the turn is kept alive meanwhile.

use agent_board_host::{Error, ErrorKind, Result};
use agent_board_sync::Workspace;

use super::journal::own_file;
use super::turn::Turn;
use crate::logged::{Logged, Ran};

/// Runs a program to its end, or for at most so long. Its log goes into the worktree's git folder.
pub(super) async fn run(
    workspace: &Workspace<'_>,
    turn: &mut Turn<'_>,
    program: Logged<'_>,
    log_name: &str,
    seconds: u32,
) -> Result<Ran> {
    let deadline_ms = workspace.deadline(seconds);
    let may_go_on = async || {
        turn.keep_alive().await;
        !workspace.host.processes.is_interrupted() && workspace.now_ms() < deadline_ms
    };
    let ran = program.run(own_file(workspace, log_name), may_go_on).await?;
    check_uninterrupted(workspace).map(|()| ran)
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
