//! What no job attends to: the work and the holds of a loop that was killed, and the worktrees at the end.

use std::collections::BTreeSet;

use agent_board_core::items::{Actor, JobReport, MOST_RUNS};
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_ops::jobs::{self, JobWorktree};

use super::crew::{AT_ONCE, Crew, Job, TO_FINISH};
use super::event::Step;
use crate::context::Context;

/// A task that a job of this clone holds.
struct Hold {
    job: Actor,
    package: String,
    title: String,
    branch: String,
    /// Whether all its runs have failed, so that it waits for a verdict.
    is_exhausted: bool,
}

/// Picks up after earlier loops, and makes the worktrees. Git commands can fail while one is being made, so that is
/// done before any job starts.
pub async fn prepare(crew: &Crew<'_>) -> Result {
    for job in &crew.jobs {
        recover(crew, job.number).await?;
    }
    after_other_loops(crew).await?;
    for job in crew.jobs.iter().take_while(|_| !crew.is_interrupted()) {
        crew.in_folder(&crew.root, AT_ONCE, async |context| {
            crew.site.make_worktree(context, job.number).await
        })
        .await?;
    }
    Ok(())
}

/// Picks up after the jobs of this clone that no loop runs any more, and removes their worktrees.
pub async fn after_other_loops(crew: &Crew<'_>) -> Result {
    let holders = holds(crew).await?.into_iter().filter_map(|hold| hold.job.job_number(&crew.site.clone));
    for number in holders.chain(crew.site.numbers()).collect::<BTreeSet<u32>>() {
        if crew.jobs.iter().all(|job| job.number != number)
            && let Some(_lock) = crew.site.lock(number)
        {
            recover(crew, number).await?;
            remove_worktree(crew, number).await;
        }
    }
    Ok(())
}

/// Hands back what a job holds beside its suspects, such as a card that its agent has claimed unasked.
pub async fn hand_back_others(crew: &Crew<'_>, job: &Job) -> Result {
    let mut holds = holds_of(crew, job.number).await?;
    holds.retain(|hold| !hold.is_exhausted);
    hand_back(crew, &holds, "no job works on it").await
}

/// Hands back all that our jobs still hold, and removes what they have made and no longer need.
pub async fn clean_up(crew: &Crew<'_>) -> Result {
    for job in &crew.jobs {
        // After a fault the worktree stays, since it may know of a merge that the next loop must settle.
        hand_back(crew, &holds_of(crew, job.number).await?, "the loop has ended").await?;
        remove_worktree(crew, job.number).await;
    }
    crew.in_folder(&crew.root, TO_FINISH, async |context| jobs::remove_merged_branches(context).await).await
}

async fn holds(crew: &Crew<'_>) -> Result<Vec<Hold>> {
    crew.ask(|items| {
        let mut holds = Vec::new();
        for (job, item) in items.tasks_of_jobs(&crew.site.clone)? {
            let card = items.cards().find(&item.package)?;
            let is_exhausted = items.failed_runs(card.id())? >= MOST_RUNS;
            let title = card.contract.title.clone();
            holds.push(Hold { job, package: item.package, title, branch: card.job_branch(), is_exhausted });
        }
        Ok(holds)
    })
    .await
}

async fn holds_of(crew: &Crew<'_>, number: u32) -> Result<Vec<Hold>> {
    let mut holds = holds(crew).await?;
    holds.retain(|hold| hold.job.job_number(&crew.site.clone) == Some(number));
    Ok(holds)
}

/// Keeps what a killed job has left in its worktree, and hands its tasks back.
async fn recover(crew: &Crew<'_>, number: u32) -> Result {
    let root = crew.site.worktree(number);
    if crew.host.exists(&root) {
        let holds = holds_of(crew, number).await?;
        let kept =
            crew.with_remote(&root, TO_FINISH, async |context| keep_work(crew, context, &holds).await).await;
        kept.map_err(|error| match error.kind {
            ErrorKind::Git => Error {
                hint: format!("save what you need of {root}, delete that folder, and run this again"),
                ..error
            },
            _ => error,
        })?;
    }
    hand_back(crew, &holds_of(crew, number).await?, "its loop was killed").await
}

async fn keep_work(crew: &Crew<'_>, context: &Context<'_>, holds: &[Hold]) -> Result {
    let worktree = JobWorktree::open(context, None).await?;
    let Some(Hold { job, package, title, .. }) = holds.iter().find(|hold| hold.branch == worktree.branch)
    else {
        worktree.keep("Unfinished work", crew.site.new_log(&worktree.branch)).await?;
        if worktree.leave(false).await? {
            context
                .messages
                .warn(&format!("an earlier loop has left work that is not merged, on {}", worktree.branch));
        }
        return Ok(());
    };
    if let Some(report) = worktree.settle_merge(job, package).await? {
        crew.tell_of_merge(job, &report);
        return JobWorktree::open(context, None).await?.leave(true).await.map(drop);
    }
    worktree.keep(&JobWorktree::message(title, package), crew.site.new_log(package)).await?;
    worktree.share(package).await;
    worktree.leave(false).await.map(drop)
}

async fn hand_back(crew: &Crew<'_>, holds: &[Hold], reason: &str) -> Result {
    for Hold { job, package, .. } in holds {
        crew.report(job, package, JobReport::Paused(format!("Handed back, as {reason}."))).await?;
        crew.tell(job, package, Step::HandedBack, reason, None);
    }
    Ok(())
}

async fn remove_worktree(crew: &Crew<'_>, number: u32) {
    let root = crew.site.worktree(number);
    let remove = async |context: &Context| JobWorktree::remove(context, &root).await;
    if crew.host.exists(&root)
        && let Err(why) = crew.in_folder(&crew.root, TO_FINISH, remove).await
    {
        crew.screen.warn(&format!("warning: the worktree {root} stays: {}", why.message));
    }
}
