//! A job's work on one task: a run of the agent (`agent.rs`), its delivery (`delivery.rs`), and a fix cycle after each
//! failure.

use agent_board_core::cards::Contract;
use agent_board_core::items::{JobReport, MOST_RUNS, Position};
use agent_board_host::Result;
use agent_board_ops::jobs::JobWorktree;
use agent_board_ops::logged::Ran;
use agent_board_ops::merge::MergeReport;
use agent_board_ops::posting;

use super::crew::{AT_ONCE, Crew, Job};
use super::event::Step;
use super::failure::Failure;
use crate::context::Context;

/// How long a job waits for another to let go of a task's branch.
const BRANCH_WAIT_MS: i64 = 60_000;
const GAVE_BACK: &str = "the agent gave the task back";

pub struct Task<'c> {
    pub crew: &'c Crew<'c>,
    pub job: &'c Job,
    pub contract: Contract,
    pub branch: String,
    pub worktree: String,
    /// Whether the branch has been checked out.
    pub has_begun: bool,
    /// Whether it had work on it then.
    pub had_work: bool,
    /// How often this job has started the agent on it.
    pub runs: usize,
    /// When the agent was last started.
    pub started_ms: i64,
    /// Why the last run failed.
    pub failure: Option<Failure>,
    /// The files that have conflicts to resolve.
    pub conflicts: Vec<String>,
}

/// Why a job is through with a task.
pub enum Outcome {
    /// `merge` has taken the work.
    Merged(MergeReport),
    /// The work is on its branch, for a review or a pull request.
    Pushed,
    /// The board says that the job cannot go on.
    Moved(Position),
    /// The job stops for this reason, which is not the task's fault.
    Paused(&'static str),
    /// Every run has failed, the last in this way.
    Exhausted(Failure),
    /// Another worktree keeps its branch.
    BranchInUse,
}

/// What follows a run of the agent.
pub enum Next {
    Leave(Outcome),
    Fix(Failure),
    /// The agent's question was answered before it had ended, so it may not have heard the answer.
    Answered,
}

/// What the board says of the task.
pub struct Standing {
    pub position: Position,
    pub version: u32,
    pub answers: usize,
    pub failed_runs: usize,
    pub needs_review: bool,
}

pub const INTERRUPTED: &str = "the loop was stopped";

impl<'c> Task<'c> {
    pub fn new(crew: &'c Crew<'c>, job: &'c Job, contract: Contract, branch: String) -> Task<'c> {
        let worktree = crew.site.worktree(job.number);
        Task {
            crew,
            job,
            contract,
            branch,
            worktree,
            has_begun: false,
            had_work: false,
            runs: 0,
            started_ms: 0,
            failure: None,
            conflicts: Vec::new(),
        }
    }

    pub fn package(&self) -> &str {
        &self.contract.card
    }

    /// Whether no agent has worked on it yet.
    pub fn is_untouched(&self) -> bool {
        self.runs == 0 && !self.had_work
    }

    pub fn tell(&self, step: Step, text: &str, log: Option<&str>) {
        self.crew.tell(&self.job.actor, self.package(), step, text, log);
    }

    pub async fn report(&self, report: JobReport) -> Result {
        self.crew.report(&self.job.actor, self.package(), report).await
    }

    pub async fn work(&mut self) -> Result<Outcome> {
        if !self.is_branch_free().await {
            return Ok(if self.crew.is_interrupted() {
                Outcome::Paused(INTERRUPTED)
            } else {
                Outcome::BranchInUse
            });
        }
        self.crew.fetch().await?;
        self.had_work = self.in_worktree(async |worktree| worktree.begin().await).await?;
        self.has_begun = true;
        loop {
            let before = self.standing().await?;
            if before.position != Position::AtWork {
                return Ok(Outcome::Moved(before.position));
            }
            if before.failed_runs >= MOST_RUNS {
                return self.exhausted().await;
            }
            if self.crew.is_interrupted() {
                return Ok(Outcome::Paused(INTERRUPTED));
            }
            self.conflicts = self.prepare_conflicts(before.answers).await?;
            let ran = self.run_agent(&before).await?;
            match self.after_run(&ran, &before).await? {
                Next::Leave(outcome) => return Ok(outcome),
                Next::Fix(failure) => self.fail(failure, before.failed_runs + 1).await?,
                Next::Answered => self.failure = None,
            }
        }
    }

    pub async fn in_worktree<T>(&self, step: impl AsyncFn(&JobWorktree) -> Result<T>) -> Result<T> {
        let open =
            async |context: &Context| step(&JobWorktree::open(context, Some(&self.branch)).await?).await;
        self.crew.with_remote(&self.worktree, AT_ONCE, open).await
    }

    /// A job that has just lost the task lets go of its branch within moments. A person's checkout is not waited for.
    async fn is_branch_free(&self) -> bool {
        let crew = self.crew;
        let user = || Some(crew.screen.context.repo()?.worktree_on(crew.host, &self.branch)?.root);
        let is_with_job = || user().is_some_and(|root| crew.site.has_worktree(&root));
        crew.pause(BRANCH_WAIT_MS, || !is_with_job() || crew.is_interrupted()).await;
        user().is_none()
    }

    /// Gives the files whose conflicts the next run must resolve.
    async fn prepare_conflicts(&self, answers: usize) -> Result<Vec<String>> {
        if self.is_untouched() {
            return Ok(Vec::new());
        }
        if self.failure.as_ref().is_some_and(|failure| failure.is_conflict) {
            self.in_worktree(async |worktree| worktree.bring_in_default(answers).await).await?;
        }
        self.in_worktree(async |worktree| worktree.unresolved(answers).await).await
    }

    pub async fn standing(&self) -> Result<Standing> {
        self.crew
            .ask(|items| {
                let card = items.cards().find(self.package())?;
                Ok(Standing {
                    position: items.position(&items.one(card.id())?, &self.job.actor),
                    version: card.version,
                    answers: card.answers.len(),
                    failed_runs: items.failed_runs(card.id())?,
                    needs_review: card.needs_review(),
                })
            })
            .await
    }

    async fn fail(&mut self, failure: Failure, run: usize) -> Result {
        self.tell(
            Step::Failed,
            &format!("run {run} of {MOST_RUNS}: {}", failure.reason),
            failure.log.as_deref(),
        );
        let text = format!("Run {run} of {MOST_RUNS} failed: {}", failure.for_board(self.crew).await);
        self.failure = Some(failure);
        self.report(JobReport::Failed(text)).await
    }

    async fn exhausted(&mut self) -> Result<Outcome> {
        if let Some(failure) = self.failure.take() {
            return Ok(Outcome::Exhausted(failure));
        }
        // Without a note after its claim, this job would get the same task again.
        self.report(JobReport::Failed(format!("It has been given back after {MOST_RUNS} runs."))).await?;
        Ok(Outcome::Exhausted(Failure::new(GAVE_BACK, self.crew.site.last_log(self.package()))))
    }

    async fn after_run(&self, ran: &Ran, before: &Standing) -> Result<Next> {
        let crew = self.crew;
        if crew.is_interrupted() {
            return Ok(Next::Leave(Outcome::Paused(INTERRUPTED)));
        }
        // A question that a sandbox could only queue must count before the work is taken for finished.
        let land_queue = async |context: &Context| posting::drain(context, posting::DRAIN_SECONDS).await;
        if let Err(why) = crew.in_folder(&self.worktree, AT_ONCE, land_queue).await {
            crew.screen.warn(&format!("warning: notes are still queued: {}", why.message));
        }
        let after = self.standing().await?;
        Ok(match after.position {
            Position::GivenBack => Next::Fix(Failure::of_agent(GAVE_BACK, ran)),
            Position::AtWork if after.answers > before.answers => Next::Answered,
            Position::AtWork if ran.has_succeeded() => self.deliver(ran, &after).await?,
            Position::AtWork => {
                let at_limit = || format!("was stopped at its time limit of {} s", crew.plan.max_time.0);
                Next::Fix(Failure::with_output(
                    format!("the agent {}", ran.ending().unwrap_or_else(at_limit)),
                    ran,
                ))
            }
            moved => Next::Leave(Outcome::Moved(moved)),
        })
    }
}
