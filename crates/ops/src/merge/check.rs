//! Running the project's check on the commit that is to land.

use agent_board_host::children::Ended;
use agent_board_host::{Error, ErrorKind, Oid, Result};

use super::blame::Gains;
use super::job;
use super::target::Target;
use super::turn::Turn;
use super::worktree::Worktree;

/// Runs its first argument as a shell line. A job's input ends when `merge` does, even by SIGKILL, and the line is then
/// stopped with all that it started. Otherwise it would go on in the worktree that the next run is checking.
const WHILE_WE_LIVE: &str = r#"exec 3<&0 </dev/null
(read -r _ <&3; kill -9 0) &
watcher=$!
sh -c "$1" 3<&-
status=$?
kill "$watcher"
exit "$status""#;

/// Refuses unless the check passes. It says something of a commit only if the files were that commit's throughout.
pub(super) async fn check(
    worktree: &Worktree<'_>,
    turn: &mut Turn<'_>,
    target: &Target,
    commit: Oid,
    seconds: u32,
) -> Result {
    let workspace = worktree.workspace;
    worktree.check_is_at(commit, "after the rebase").await?;
    workspace.messages.progress("Running the check");
    let mut spawn = workspace.host.shell(&target.check, workspace.root(), seconds);
    if !workspace.host.is_windows() {
        spawn.arguments = ["-c", WHILE_WE_LIVE, "sh", &target.check].map(String::from).into();
    }
    let ran = job::run(workspace, turn, spawn, "agent-board-check.log", seconds).await?;
    let how = match &ran.ended {
        Some(Ended::Status(0)) => return worktree.check_is_at(commit, "after the check").await,
        Some(Ended::Status(status)) => format!("exited {status}"),
        Some(Ended::Signal { name, .. }) => format!("was killed by {name}"),
        None => format!("was stopped at its limit of {seconds} s"),
    };
    let gains = Gains::between(workspace, worktree.began().unwrap_or(target.tip), target.tip).await?;
    let lines = ran.last_lines() + &gains.items_line();
    let message = format!("the check {how}, with this work on top of {}{lines}", target.name);
    let hint = format!(
        "nothing was merged, and the branch is rebased: mend it, commit, and run this again. {} has the whole output",
        ran.log
    );
    Err(Error::refused(ErrorKind::CheckFailed, message, hint))
}
