//! Running the project's check on the commit that is to land.

use agent_board_host::{Error, ErrorKind, Result};

use super::target::Target;
use super::turn::Turn;
use super::worktree::{Untracked, Worktree};
use super::{CHECK_LOG, step};
use crate::logged::Logged;
use crate::work::Gains;

/// Refuses unless the check passes. It says something of a commit only if the files were that commit's throughout.
pub(super) async fn check(
    worktree: &Worktree<'_>,
    turn: &mut Turn<'_>,
    target: &Target,
    untracked: Untracked,
    seconds: u32,
) -> Result {
    let workspace = worktree.workspace;
    worktree.require_clean(&worktree.look().await?, "", untracked)?;
    workspace.messages.progress("Running the check");
    let shell = workspace.host.shell(&target.check, workspace.root(), seconds);
    let program = Logged::contained(workspace.host, shell, None);
    let ran = step::run(workspace, turn, program, CHECK_LOG, seconds).await?;
    if ran.has_succeeded() {
        return worktree.require_clean(&worktree.look().await?, "after the check, ", Untracked::Allowed);
    }
    let how = ran.ending().unwrap_or(format!("was stopped at its limit of {seconds} s"));
    let gains =
        Gains::between(workspace, workspace.git.git(), worktree.began().unwrap_or(target.tip), target.tip)
            .await?;
    let lines = ran.last_lines() + &gains.items_line();
    let message = format!("the check {how}, with this work on top of {}{lines}", target.name);
    let more_time = if ran.ended.is_none() { ", or allow it longer with --timeout" } else { "" };
    let hint = format!(
        "nothing was pushed: mend the work and commit{more_time}; then run this again. {} has the whole output",
        ran.log
    );
    Err(Error::refused(ErrorKind::CheckFailed, message, hint))
}
