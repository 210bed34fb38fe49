//! How a job leaves a task. Its work is kept first, and only then does the board let another have the task.

use agent_board_core::cards::Verb;
use agent_board_core::items::{Delivered, JobReport, Position};
use agent_board_host::Result;
use agent_board_ops::jobs::JobWorktree;

use super::crew::TO_FINISH;
use super::event::Step;
use super::failure::Suspect;
use super::task::{INTERRUPTED, Outcome, Task};
use super::{blaming, recovery};
use crate::context::Context;

/// A fault that has ended the work is given back once the task is, so that it stops the loop.
pub async fn leave(task: &Task<'_>, worked: Result<Outcome>) -> Result {
    task.job.update(|in_hand| in_hand.doing = "leaving");
    let (mut outcome, fault) = match worked {
        Ok(outcome) => (outcome, Ok(())),
        Err(_) if task.crew.is_interrupted() => (Outcome::Paused(INTERRUPTED), Ok(())),
        Err(error) => (Outcome::Paused("the loop met a fault that is not this task's"), Err(error)),
    };
    let kept = if task.has_begun { keep_work(task, &mut outcome).await } else { Ok(false) };
    let has_work = kept.as_ref().is_ok_and(|has_work| *has_work);
    let told = tell_board(task, outcome, has_work).await;
    fault.and(kept).and(told)?;
    recovery::hand_back_others(task.crew, task.job).await
}

/// Gives whether the task's branch has unmerged work. A merge that was cut off after its push becomes the outcome.
async fn keep_work(task: &Task<'_>, outcome: &mut Outcome) -> Result<bool> {
    let Task { crew, job, .. } = task;
    if matches!(outcome, Outcome::Paused(_)) && crew.plan.merges {
        let settle = async |context: &Context| {
            JobWorktree::open(context, Some(&task.branch))
                .await?
                .settle_merge(&job.actor, task.package())
                .await
        };
        match crew.in_folder(&task.worktree, TO_FINISH, settle).await {
            Ok(Some(report)) => *outcome = Outcome::Merged(report),
            Ok(None) => {}
            Err(why) => crew.screen.warn(&format!(
                "warning: the merge of {} is not settled: {}",
                task.package(),
                why.message
            )),
        }
    }
    let is_finished = match outcome {
        Outcome::Merged(report) => report.status == Delivered::Merged,
        _ => matches!(outcome, Outcome::Moved(Position::Finished)),
    };
    // Work that turned up on the remote would be in the way of whoever has the task now.
    let is_anothers = crew.ask(|items| Ok(items.one(task.package())?.rival(&job.actor).is_some())).await?;
    let is_shared = !is_anothers
        && !matches!(outcome, Outcome::Merged(_) | Outcome::Pushed | Outcome::Moved(Position::Lost));
    let keep = async |context: &Context| {
        let worktree = JobWorktree::open(context, Some(&task.branch)).await?;
        if !matches!(outcome, Outcome::Merged(_)) {
            let message = JobWorktree::message(&task.contract.title, task.package());
            worktree.keep(&message, crew.site.new_log(task.package())).await?;
        }
        if is_shared {
            worktree.share(task.package()).await;
        }
        worktree.leave(is_finished).await
    };
    crew.in_folder(&task.worktree, TO_FINISH, keep).await
}

async fn tell_board(task: &Task<'_>, outcome: Outcome, has_work: bool) -> Result {
    let Task { crew, branch, .. } = task;
    let work = if has_work { format!("; its work is on {branch}") } else { String::new() };
    let has_done_well = matches!(
        outcome,
        Outcome::Merged(_)
            | Outcome::Pushed
            | Outcome::Moved(Position::Asked | Position::HandedIn | Position::Finished)
    );
    match outcome {
        Outcome::Merged(report) => crew.tell_of_merge(&task.job.actor, &report),
        Outcome::Pushed | Outcome::Moved(Position::HandedIn) => {
            let awaited = crew.ask(|items| Ok(items.one(task.package())?.waits_for)).await?;
            task.tell(
                Step::InReview,
                &format!("it waits for {}{work}", awaited.as_deref().unwrap_or("a review")),
                None,
            );
        }
        Outcome::Moved(Position::Finished) => {
            let words = crew
                .ask(|items| {
                    Ok(items.cards().find(task.package())?.latest(Verb::Done).map(|done| done.text.clone()))
                })
                .await?;
            task.tell(
                Step::Done,
                &format!("the agent has finished it itself: {}", words.unwrap_or_default()),
                None,
            );
            if has_work {
                let line = format!(
                    "{} is done, but its agent went on: {branch} has work that is not merged",
                    task.package()
                );
                crew.stranded.borrow_mut().push(line);
            }
        }
        Outcome::Moved(Position::Asked | Position::AtWork) => {
            let question = crew
                .ask(|items| Ok(items.cards().find(task.package())?.open_questions.last().cloned()))
                .await?;
            task.report(JobReport::Paused("Its question is answered.".to_owned())).await?;
            task.tell(Step::Asked, &question.map(|question| question.text).unwrap_or_default(), None);
        }
        Outcome::Moved(Position::OverCap) => {
            task.report(JobReport::OverCap).await?;
            task.tell(Step::NeedsHuman, &format!("the agent was stopped at a cap of its budget{work}"), None);
        }
        Outcome::Moved(Position::GivenBack) => {
            task.tell(Step::HandedBack, &format!("the agent gave it back{work}"), None)
        }
        Outcome::Moved(Position::Lost) => {
            task.tell(Step::Lost, &format!("it is no longer this job's{work}"), None)
        }
        Outcome::Paused(reason) => {
            task.report(JobReport::Paused(format!("Handed back, as {reason}{work}."))).await?;
            task.tell(Step::HandedBack, &format!("{reason}{work}"), None);
        }
        Outcome::BranchInUse => {
            let text = format!(
                "Another worktree has {branch} checked out. Switch that to another branch, and then answer."
            );
            task.report(JobReport::Hopeless(text.clone())).await?;
            task.tell(Step::NeedsHuman, &text, None);
        }
        Outcome::Exhausted(failure) => {
            let branch = has_work.then(|| branch.clone());
            blaming::suspect(
                crew,
                Suspect { job: task.job.actor.clone(), package: task.package().to_owned(), branch, failure },
            )
            .await?;
        }
    }
    if has_done_well {
        blaming::after_success(crew, task.started_ms).await?;
    }
    Ok(())
}
