//! Where the jobs of one clone keep their things on this machine.
//!
//! ```text
//! <state folder>/worktrees/<clone>/job-N/        the worktree of job N
//! <state folder>/worktrees/<clone>/job-N.lock    held by the loop that runs that job
//! <git folder>/agent-board-logs/<task>.N.log     what an agent, a hook or a merge has printed
//! ```

use agent_board_core::layout;
use agent_board_core::limits::DAY;
use agent_board_core::text::shell_word;
use agent_board_host::{Access, Error, ErrorKind, Host, Lock, Result, paths};
use agent_board_sync::{Freshness, Workspace};

use crate::origin::clone_token;
use crate::work::{Comparer, DefaultBranch};

const LOGS: &str = "agent-board-logs";
const LOGS_LAST_MS: i64 = 30 * DAY * 1000;
const TOKEN_CHARS: usize = 8;
const JOB: &str = "job-";

pub struct Site<'a> {
    host: Host<'a>,
    /// Tells this clone from all others, and says nothing of the machine.
    pub clone: String,
    worktrees: String,
    logs: String,
}

impl<'a> Site<'a> {
    /// Fails where no job could work in this clone.
    pub async fn open(host: Host<'a>, workspace: &Workspace<'_>) -> Result<Site<'a>> {
        let Some(repo) = workspace.repo() else {
            return Err(Error::failed(
                ErrorKind::NotAClone,
                "this is not a git repository",
                "run this in a clone",
            ));
        };
        let outside = "set AGENT_BOARD_HOME to a folder outside the checkout";
        let home = workspace.state().home.as_ref().and_then(|home| host.real_as_far_as_it_exists(home));
        let Some(home) = home.filter(|home| paths::inside(workspace.root(), home).is_none()) else {
            return Err(Error::usage(
                "the jobs' worktrees need a state folder outside the checkout",
                outside,
            ));
        };
        check_git(workspace).await?;

        let clone = clone_token(workspace).await[..TOKEN_CHARS].to_owned();
        let name = layout::file_name(repo.main_worktree().unwrap_or(&repo.common_dir));
        let worktrees = format!("{home}/worktrees/{name}-{clone}");
        let logs = paths::join(&repo.common_dir, LOGS);
        for folder in [&worktrees, &logs] {
            host.files
                .make_folders(folder, Access::Owner)
                .map_err(|error| Error::io("make", folder, &error))?;
        }
        host.prune(&logs, LOGS_LAST_MS);
        Ok(Site { host, clone, worktrees, logs })
    }

    pub fn worktree(&self, number: u32) -> String {
        format!("{}/{JOB}{number}", self.worktrees)
    }

    /// Whether a folder is the worktree of a job.
    pub fn has_worktree(&self, root: &str) -> bool {
        paths::inside(&self.worktrees, root).is_some()
    }

    /// `None` while another loop runs that job.
    pub fn lock(&self, number: u32) -> Option<Lock<'a>> {
        Lock::try_take(self.host, &format!("{}.lock", self.worktree(number)))
    }

    /// The jobs that have a worktree.
    pub fn numbers(&self) -> Vec<u32> {
        let names = self.host.names_in(&self.worktrees);
        names.iter().filter_map(|name| name.strip_prefix(JOB)?.parse().ok()).collect()
    }

    /// Makes a job's worktree, unless it has one.
    pub async fn make_worktree(&self, workspace: &Workspace<'_>, number: u32) -> Result {
        let root = self.worktree(number);
        if self.host.exists(&root) {
            return Ok(());
        }
        let (_, tip) = DefaultBranch::with_tip(workspace).await?;
        Ok(workspace.git.add_worktree(&root, tip).await?)
    }

    /// The path for a task's next log.
    pub fn new_log(&self, package: &str) -> String {
        self.log(package, self.last_number(package).map_or(1, |last| last + 1))
    }

    pub fn last_log(&self, package: &str) -> Option<String> {
        Some(self.log(package, self.last_number(package)?))
    }

    fn log(&self, package: &str, number: u64) -> String {
        format!("{}/{package}.{number}.log", self.logs)
    }

    fn last_number(&self, package: &str) -> Option<u64> {
        let number_of = |name: &String| {
            name.strip_prefix(package)?.strip_prefix('.')?.strip_suffix(".log")?.parse::<u32>().ok()
        };
        self.host.names_in(&self.logs).iter().filter_map(number_of).max().map(u64::from)
    }

    /// A log as the board names it, where no absolute path may be.
    pub fn name_of_log(log: &str) -> String {
        format!(".git/{LOGS}/{}", layout::file_name(log))
    }
}

async fn check_git(workspace: &Workspace<'_>) -> Result {
    Comparer::open(workspace, false).await.check_version().await?;
    workspace.git.check_committer().await.map_err(|_| {
        let hint = "run `git config user.name NAME` and `git config user.email ADDRESS`";
        Error::failed(ErrorKind::Git, "git does not know in whose name to commit the agents' work", hint)
    })?;
    if !workspace.config().await.is_local_only() {
        check_remote_is_whole(workspace)?;
        workspace.freshen(Freshness::Required).await?;
    }
    Ok(())
}

/// From a worktree in another folder, git would look for a relative path elsewhere.
fn check_remote_is_whole(workspace: &Workspace) -> Result {
    let Some(remote) = workspace.home_remote() else { return Ok(()) };
    let Some(whole) = workspace.repo().and_then(|repo| remote.whole_path_if_relative(repo)) else {
        return Ok(());
    };
    let name = workspace.home_name();
    let hint = format!("run `git remote set-url {name} {}`", shell_word(&whole));
    Err(Error::usage(
        format!("the remote {name} is a relative path, which no other worktree can follow"),
        hint,
    ))
}
