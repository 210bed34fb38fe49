//! A job's work on one task: it runs the agent and delivers the work, with a fix cycle after each failure.

use agent_board_core::cards::Contract;
use agent_board_core::items::{Cause, FailureKind, JobReport, MOST_RUNS, Position};
use agent_board_host::{Access, Error, ErrorKind, Exit, Patience, Result, Spawn};
use agent_board_ops::jobs::{JobWorktree, Kept};
use agent_board_ops::logged::{Logged, Ran};
use agent_board_ops::merge::MergeReport;
use agent_board_ops::posting;
use agent_board_ops::work::list_paths;
use agent_board_sync::identity::keys::KEY_FILE;

use super::crew::{AT_ONCE, Crew, Job};
use super::event::Step;
use super::failure::Failure;
use super::prompt;
use crate::context::Context;
use crate::options;

/// An agent that has asked a question, or has ended its task, gets this long to exit by itself.
const LAST_WORDS_MS: i64 = 15_000;
/// How long a job waits for another to let go of a task's branch.
const BRANCH_WAIT_MS: i64 = 30_000;
const DRAIN_SECONDS: u32 = 20;

pub struct Task<'c> {
    pub crew: &'c Crew<'c>,
    pub job: &'c Job,
    pub contract: Contract,
    pub branch: String,
    pub worktree: String,
    /// Whether the branch has been checked out.
    pub has_begun: bool,
    /// Whether it had work on it then.
    had_work: bool,
    /// How often this job has started the agent on it.
    runs: usize,
    /// When the agent was last started.
    pub started_ms: i64,
    /// Why the last run failed.
    pub failure: Option<Failure>,
    /// The files that have conflicts written into them.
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
enum Next {
    Leave(Outcome),
    Fix(Failure),
    /// The agent's question was answered before it had ended, so it may not have heard the answer.
    Answered,
}

/// What the board says of the task.
struct Standing {
    position: Position,
    version: u32,
    answers: usize,
    failed_runs: usize,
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
            if self.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::Conflict)
                && self.conflicts.is_empty()
            {
                self.conflicts = self.in_worktree(async |worktree| worktree.bring_in_default().await).await?;
            }
            let ran = self.run_agent(&before).await?;
            match self.after_run(&ran, &before).await? {
                Next::Leave(outcome) => return Ok(outcome),
                Next::Fix(failure) => self.fail(failure, before.failed_runs + 1).await?,
                Next::Answered => self.failure = None,
            }
        }
    }

    async fn in_worktree<T>(&self, step: impl AsyncFn(&JobWorktree) -> Result<T>) -> Result<T> {
        let open =
            async |context: &Context| step(&JobWorktree::open(context, Some(&self.branch)).await?).await;
        self.crew.with_remote(&self.worktree, AT_ONCE, open).await
    }

    /// A job that has just lost the task lets go of its branch within moments. A person's checkout may not.
    async fn is_branch_free(&self) -> bool {
        let Crew { host, screen, .. } = self.crew;
        let is_free =
            || screen.context.repo().is_none_or(|repo| repo.worktree_on(*host, &self.branch).is_none());
        self.crew.pause(BRANCH_WAIT_MS, || is_free() || self.crew.is_interrupted()).await;
        is_free()
    }

    async fn standing(&self) -> Result<Standing> {
        self.crew
            .ask(|items| {
                let card = items.cards().find(self.package())?;
                Ok(Standing {
                    position: items.position(&items.one(card.id())?, &self.job.actor),
                    version: card.version,
                    answers: card.answers.len(),
                    failed_runs: items.failed_runs(card.id())?,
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
        let reason = "the agent gave the task back".to_owned();
        let log = self.crew.site.last_log(self.package());
        Ok(Outcome::Exhausted(Failure { kind: FailureKind::NoWork, reason, details: String::new(), log }))
    }

    async fn run_agent(&mut self, before: &Standing) -> Result<Ran> {
        let Task { crew, job, .. } = *self;
        let host = crew.host;
        let prompt = crew
            .in_folder(&self.worktree, AT_ONCE, async |context| prompt::write(context, self).await)
            .await?;
        let log = crew.site.new_log(self.package());
        let input = format!("{}.prompt", log.trim_end_matches(".log"));
        let _ = host.files.remove_file(&input);
        let written = host.files.write_new(&input, prompt.as_bytes(), Access::Owner);
        written.map_err(|error| Error::io("write", &input, &error))?;

        self.tell(
            Step::Started,
            &format!("run {} of {MOST_RUNS}, on {}", before.failed_runs + 1, self.branch),
            Some(&log),
        );
        job.update(|task| {
            task.doing = if self.failure.is_some() { "fixing" } else { "working" };
            task.version = before.version;
            task.position = Position::AtWork;
        });
        self.runs += 1;
        self.started_ms = host.clock.now_ms();
        let deadline_ms = self.started_ms.saturating_add(crew.plan.max_time.0.saturating_mul(1000));
        let mut needed_at_ms = self.started_ms;
        let may_go_on = async || {
            let now_ms = host.clock.now_ms();
            let is_wanted = match job.in_hand.borrow().as_ref().map(|task| task.position) {
                Some(Position::AtWork) => {
                    needed_at_ms = now_ms;
                    true
                }
                Some(Position::Asked | Position::HandedIn | Position::Finished) => {
                    now_ms < needed_at_ms + LAST_WORDS_MS
                }
                _ => false,
            };
            is_wanted && now_ms < deadline_ms && !crew.is_interrupted()
        };
        Logged::contained(host, self.spawn().await, Some(&input)).run(log, may_go_on).await
    }

    async fn spawn(&self) -> Spawn {
        let context = self.crew.screen.context;
        let lands = !context.config().await.is_local_only();
        let mut variables = options::for_supervised(&self.job.actor, &[self.package().to_owned()], lands);
        // The agent starts in another folder, from which a relative path would lead elsewhere.
        for name in ["AGENT_BOARD_HOME", KEY_FILE] {
            let whole = context.host.variable(name).and_then(|path| context.host.whole_path(&path).ok());
            variables.extend(whole.map(|path| (name.to_owned(), path)));
        }
        let command = &self.crew.plan.command;
        Spawn {
            program: command[0].clone(),
            arguments: command[1..].to_vec(),
            folder: self.worktree.clone(),
            variables: variables.into_iter().map(|(name, value)| (name, Some(value))).collect(),
            patience: Patience::ENDLESS,
            output_limit: u32::MAX,
        }
    }

    async fn after_run(&mut self, ran: &Ran, before: &Standing) -> Result<Next> {
        if self.crew.is_interrupted() {
            return Ok(Next::Leave(Outcome::Paused(INTERRUPTED)));
        }
        let ran_seconds = (self.crew.host.clock.now_ms() - self.started_ms) / 1000;
        // A question that a sandbox could only queue must count before the work is taken for finished.
        let land_queue = async |context: &Context| posting::drain(context, DRAIN_SECONDS).await;
        if let Err(why) = self.crew.in_folder(&self.worktree, AT_ONCE, land_queue).await {
            self.crew.screen.warn(&format!("warning: notes are still queued: {}", why.message));
        }
        let after = self.standing().await?;
        Ok(match (after.position, ran.ending()) {
            (Position::GivenBack, _) => {
                Next::Fix(Failure::of_agent(FailureKind::NoWork, "the agent gave the task back", ran))
            }
            (Position::AtWork, _) if after.answers > before.answers => Next::Answered,
            (Position::AtWork, _) if ran.has_succeeded() => self.deliver(ran).await?,
            (Position::AtWork, Some(ending)) => {
                Next::Fix(Failure::with_output(FailureKind::Crash, format!("the agent {ending}"), ran))
            }
            (Position::AtWork, None) => {
                let reason = format!("the agent was stopped at its time limit, after {ran_seconds} s");
                Next::Fix(Failure::with_output(FailureKind::Timeout, reason, ran))
            }
            (moved, _) => Next::Leave(Outcome::Moved(moved)),
        })
    }

    /// Commits the work, and merges it or pushes its branch.
    async fn deliver(&mut self, ran: &Ran) -> Result<Next> {
        self.job.update(|task| task.doing = if self.crew.plan.merges { "merging" } else { "pushing" });
        if let Some(failure) = self.commit(ran).await? {
            return Ok(if self.crew.is_interrupted() {
                Next::Leave(Outcome::Paused(INTERRUPTED))
            } else {
                Next::Fix(failure)
            });
        }
        let needs_review =
            self.crew.ask(|items| Ok(items.cards().find(self.package())?.needs_review())).await?;
        if needs_review && !self.contract.acceptance.is_empty() {
            let reason = "the agent did not hand the card in, with evidence for each criterion";
            return Ok(Next::Fix(Failure::of_agent(FailureKind::Refused, reason, ran)));
        }
        let delivered =
            if self.crew.plan.merges && !needs_review { self.merge().await } else { self.push().await };
        let refusal = match delivered {
            Err(error) if error.exit == Exit::No => error,
            delivered => return delivered.map(Next::Leave),
        };
        Ok(match self.standing().await?.position {
            Position::AtWork if refusal.kind == ErrorKind::Rule(Cause::Blocked.into()) => {
                Next::Leave(Outcome::Paused("it has an open blocker"))
            }
            Position::AtWork => {
                Next::Fix(Failure::of_refusal(self.crew, &refusal, self.crew.site.new_log(self.package())))
            }
            moved => Next::Leave(Outcome::Moved(moved)),
        })
    }

    /// Gives what keeps the agent's work from being delivered.
    async fn commit(&mut self, ran: &Ran) -> Result<Option<Failure>> {
        let message = JobWorktree::message(&self.contract.title, self.package());
        let commit = async |worktree: &JobWorktree| {
            let kept = worktree.commit(&message, self.crew.site.new_log(self.package())).await?;
            Ok((kept, worktree.unresolved().await?, worktree.has_changes().await?))
        };
        let (kept, unresolved, has_changes) = self.in_worktree(commit).await?;
        self.conflicts = unresolved;
        Ok(match kept {
            Kept::Refused(refused) => {
                Some(Failure::with_output(FailureKind::Refused, "git or a hook refused the commit", &refused))
            }
            Kept::Aside(aside) => {
                let reason = format!("the agent left its branch, so its last work is on {aside}");
                Some(Failure::of_agent(FailureKind::Refused, reason, ran))
            }
            Kept::Committed if !self.conflicts.is_empty() => {
                let reason = format!("conflicts are left in {}", list_paths(&self.conflicts));
                Some(Failure::of_agent(FailureKind::Conflict, reason, ran))
            }
            Kept::Committed if !has_changes => {
                Some(Failure::with_output(FailureKind::NoWork, "the agent changed nothing", ran))
            }
            Kept::Committed => None,
        })
    }

    async fn merge(&self) -> Result<Outcome> {
        let is_first_run = self.runs == 1 && !self.had_work;
        let merge = async |worktree: &JobWorktree| {
            worktree.merge(&self.job.actor, self.package(), is_first_run, &self.crew.merging).await
        };
        self.in_worktree(merge).await.map(Outcome::Merged)
    }

    async fn push(&self) -> Result<Outcome> {
        self.crew.fetch().await?;
        let position = self.standing().await?.position;
        if position != Position::AtWork {
            return Ok(Outcome::Moved(position));
        }
        let commit = self.in_worktree(async |worktree| worktree.push(self.package()).await).await?;
        self.report(JobReport::Finished(commit.to_string())).await?;
        Ok(Outcome::Pushed)
    }
}
