//! Running the project's check on the commit that is to land.

use agent_board_host::children::Ended;
use agent_board_host::{Error, ErrorKind, Result};

use super::job;
use super::target::Target;
use super::turn::Turn;
use super::worktree::{Untracked, Worktree};
use crate::work::Gains;

/// Runs its first argument as a shell line. A job's input ends at its time limit, and when `merge` does, even by SIGKILL.
/// All that the line has started is then told to stop, and is killed if it does not. Otherwise it would go on in the
/// worktree that the next run is checking. `pkill` reaches those that have left the process group, as `timeout` does.
const WHILE_INPUT_IS_OPEN: &str = r#"exec 3<&0 </dev/null
(
  trap '' TERM
  read -r _ <&3
  kill -TERM 0; pkill -TERM -s 0
  sleep 1
  pkill -KILL -s 0; kill -KILL 0
) >/dev/null 2>&1 &
watcher=$!
trap 'wait "$watcher"' TERM
sh -c "$1" 3<&-
status=$?
kill -KILL "$watcher"
exit "$status""#;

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
    let mut spawn = workspace.host.shell(&target.check, workspace.root(), seconds);
    if !workspace.host.is_windows() {
        spawn.arguments = ["-c", WHILE_INPUT_IS_OPEN, "sh", &target.check].map(String::from).into();
    }
    let ran = job::run(workspace, turn, spawn, "agent-board-check.log", seconds).await?;
    let how = match &ran.ended {
        Some(Ended::Status(0)) => {
            return worktree.require_clean(&worktree.look().await?, "after the check, ", Untracked::Allowed);
        }
        Some(Ended::Status(status)) => format!("exited {status}"),
        Some(Ended::Signal { name, .. }) => format!("was killed by {name}"),
        None => format!("was stopped at its limit of {seconds} s"),
    };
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
