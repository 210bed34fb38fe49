//! `run --next`: a loop in the foreground that takes tasks from the Backlog to the default branch.
//!
//! One process runs all of its jobs side by side, as futures. Each job (`job.rs`) claims a task (`task.rs`), runs
//! the agent (`agent.rs`), delivers its work (`delivery.rs`) and leaves the task (`leaving.rs`). `blaming.rs` decides
//! whether a task that keeps failing goes to a human. Beside the jobs, `monitor.rs` follows the board, and `screen.rs`
//! shows what goes on. `crew.rs` has what they share.

mod agent;
mod blaming;
mod crew;
mod delivery;
pub mod event;
mod failure;
mod job;
mod leaving;
mod monitor;
mod prompt;
mod recovery;
mod screen;
mod shield;
mod summary;
mod task;

use agent_board_core::Age;
use agent_board_host::{Error, Exit, Result, paths};
use agent_board_ops::jobs::Site;
use agent_board_ops::merge;
use futures_util::future::{join_all, join3};

use self::crew::Crew;
use crate::context::Context;

/// What the user has asked for.
pub struct Plan {
    /// How the jobs' names start, unless it is to follow from the clone.
    pub name: Option<String>,
    pub jobs: u32,
    pub merges: bool,
    /// How long one run of an agent may take.
    pub max_time: Age,
    /// The agent's program, and its arguments.
    pub command: Vec<String>,
}

pub async fn run(context: &Context<'_>, mut plan: Plan) -> Result<Exit> {
    plan.command[0] = find_program(context, &plan.command[0])?;
    let site = Site::open(context.host, context).await?;
    if plan.merges {
        merge::check_settings(context).await?;
    }
    // Another loop in this clone keeps its own numbers.
    let free = (1..).filter_map(|number| Some((number, site.lock(number)?)));
    let (numbers, locks) = free.take(plan.jobs as usize).unzip();
    let crew = &Crew::new(context, plan, site, numbers);

    let processes = context.host.processes;
    processes.defer_signals();
    let work = async {
        crew.note_failure(recovery::prepare(crew).await);
        join_all(crew.jobs.iter().map(|job| Box::pin(job::run(crew, job)))).await;
        crew.note_failure(recovery::clean_up(crew).await);
        crew.is_over.set(true);
    };
    join3(work, monitor::follow_board(crew), monitor::tick(crew, locks)).await;
    let exit = summary::finish(crew).await;
    processes.resume_signals();
    exit
}

/// Agents run in other folders, so a program's path is made whole. A wrong name then claims no task.
fn find_program(context: &Context, given: &str) -> Result<String> {
    let host = context.host;
    let found = if given.contains(['/', '\\']) {
        Some(paths::resolve(&context.folder, given)).filter(|path| host.exists(path))
    } else {
        host.on_path(given).into_iter().next()
    };
    found.ok_or_else(|| {
        Error::usage(
            format!("there is no program {given}"),
            "no task was claimed: install it, or give its path",
        )
    })
}
