//! One job: it claims a task, sees it through, and claims the next, until none will come.

use agent_board_core::cards::{Request, Verb};
use agent_board_core::items::{Actor, Position, Prospect};
use agent_board_host::{ErrorKind, Result};
use agent_board_ops::cards::{self, Claimed};
use agent_board_ops::items::try_to_finish_proposals;
use agent_board_ops::jobs;
use agent_board_sync::Freshness;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;

use super::crew::{Crew, InHand, Job, TO_FINISH};
use super::event::Step;
use super::task::Task;
use super::{blaming, leaving, recovery};
use crate::context::Context;

const LOOK_EVERY_MS: i64 = 500;
/// How often an idle loop looks for merged pull requests, and for what a killed loop has left.
const CHORES_EVERY_MS: i64 = 10_000;

pub async fn run(crew: &Crew<'_>, job: &Job) {
    loop {
        let mut task = match next_task(crew, job).await {
            Ok(Some(task)) => task,
            ended => return crew.note_failure(ended.map(drop)),
        };
        let outcome = task.work().await;
        let left = leaving::leave(&task, outcome).await;
        job.in_hand.take();
        crew.note_failure(left);
    }
}

/// What an idle job is to do next.
enum Turn {
    /// Free the cards that a review has sent back.
    FreeSentBack,
    Claim,
    /// Wait, since one of our own jobs is at work.
    AwaitOwnJobs,
    /// Wait for another agent's work.
    AwaitOthers,
    End,
}

async fn turn(crew: &Crew<'_>) -> Result<Turn> {
    let own_jobs: Vec<Actor> = crew.jobs.iter().map(|job| job.actor.clone()).collect();
    // Counted first, since a job that ends during the read may free a task which that read has not seen.
    let is_any_busy = crew.busy_jobs() > 0;
    let (prospect, sent_back) =
        crew.ask(|items| Ok((items.prospect(&own_jobs)?, items.sent_back()?.len()))).await?;
    Ok(match prospect {
        _ if sent_back > 0 => Turn::FreeSentBack,
        Prospect::Ready if !crew.suspects.borrow().stop_claims() => Turn::Claim,
        _ if is_any_busy => Turn::AwaitOwnJobs,
        Prospect::Coming => Turn::AwaitOthers,
        Prospect::Ready | Prospect::Nothing => Turn::End,
    })
}

async fn next_task<'c>(crew: &'c Crew<'c>, job: &'c Job) -> Result<Option<Task<'c>>> {
    let _claiming = crew.claiming.lock().await;
    let mut chores_at_ms = crew.host.clock.now_ms() + CHORES_EVERY_MS;
    let mut has_fetched = false;
    let mut has_said_so = false;
    while !crew.is_ending() {
        let busy_jobs = crew.busy_jobs();
        match turn(crew).await? {
            Turn::FreeSentBack => {
                let free = async |context: &Context| jobs::free_sent_back(context, &job.actor).await;
                crew.with_remote(&crew.root, TO_FINISH, free).await?;
            }
            Turn::Claim => {
                if let Some(claimed) = claim(crew, &job.actor).await? {
                    return Ok(Some(take(crew, job, claimed)));
                }
            }
            Turn::AwaitOwnJobs => {}
            // Only a fresh board can tell that no task is left for us.
            Turn::AwaitOthers | Turn::End if !has_fetched => {
                crew.fetch().await?;
                do_chores(crew, job).await?;
                has_fetched = true;
                continue;
            }
            Turn::AwaitOthers => {
                blaming::judge_suspects(crew).await?;
                if !has_said_so {
                    crew.screen.show(
                        crew.screen.event(Step::Waiting, "no task is ready, and others' work may free one"),
                    );
                    has_said_so = true;
                }
            }
            Turn::End => {
                blaming::judge_suspects(crew).await?;
                crew.is_drained.set(true);
            }
        }
        if crew.host.clock.now_ms() >= chores_at_ms {
            do_chores(crew, job).await?;
            chores_at_ms = crew.host.clock.now_ms() + CHORES_EVERY_MS;
        }
        crew.pause(LOOK_EVERY_MS, || crew.is_ending() || crew.busy_jobs() < busy_jobs).await;
    }
    Ok(None)
}

/// Each may free a task.
async fn do_chores(crew: &Crew<'_>, job: &Job) -> Result {
    recovery::after_other_loops(crew).await?;
    let agent = Some(job.actor.agent.as_str());
    let finish = async |context: &Context| {
        try_to_finish_proposals(context, agent, Freshness::Silent, DEFAULT_TIMEOUT_SECONDS).await;
        Ok(())
    };
    crew.in_folder(&crew.root, TO_FINISH, finish).await
}

/// `None` where another has been quicker.
async fn claim(crew: &Crew<'_>, job: &Actor) -> Result<Option<Claimed>> {
    let mut request = Request::new(Verb::Claim, "", &job.agent);
    request.session.clone_from(&job.session);
    let claim = async |context: &Context| cards::claim_next(context, &request, DEFAULT_TIMEOUT_SECONDS).await;
    match crew.with_remote(&crew.root, TO_FINISH, claim).await {
        Err(error) if matches!(error.kind, ErrorKind::Rule("none-ready" | "none-left")) => Ok(None),
        taken => Ok(taken?.claimed),
    }
}

fn take<'c>(crew: &'c Crew<'c>, job: &'c Job, claimed: Claimed) -> Task<'c> {
    let Claimed { contract, branch, .. } = claimed;
    crew.suspects.borrow_mut().forget(|suspect| suspect.package == contract.card);
    crew.tell(&job.actor, &contract.card, Step::Claimed, &contract.title, None);
    job.in_hand.replace(Some(InHand {
        package: contract.card.clone(),
        claimed_ms: crew.host.clock.now_ms(),
        doing: "starting",
        last_note: contract.title.clone(),
        version: 0,
        position: Position::AtWork,
    }));
    Task::new(crew, job, contract, branch.unwrap_or_default())
}
