//! What follows a run that has ended well: the work is committed, and is merged or pushed.

use agent_board_core::items::{Cause, JobReport, Position};
use agent_board_host::{ErrorKind, Exit, Result};
use agent_board_ops::jobs::{JobWorktree, Kept};
use agent_board_ops::logged::Ran;
use agent_board_ops::merge::MergeRequest;
use agent_board_ops::work::list_paths;

use super::failure::Failure;
use super::task::{INTERRUPTED, Next, Outcome, Standing, Task};

impl Task<'_> {
    pub async fn deliver(&self, ran: &Ran, standing: &Standing) -> Result<Next> {
        let crew = self.crew;
        let merges = crew.plan.merges && !standing.needs_review;
        self.job.update(|task| task.doing = if merges { "merging" } else { "pushing" });
        let failure = self.commit(ran, standing.answers).await?;
        if crew.is_interrupted() {
            return Ok(Next::Leave(Outcome::Paused(INTERRUPTED)));
        }
        if let Some(failure) = failure {
            return Ok(Next::Fix(failure));
        }
        if standing.needs_review && !self.contract.acceptance.is_empty() {
            let reason = "the agent did not hand the card in, with evidence for each criterion";
            return Ok(Next::Fix(Failure::of_agent(reason, ran)));
        }

        let log = crew.site.new_log(self.package());
        let delivered = if merges { self.merge(&log).await } else { self.push().await };
        let refusal = match delivered {
            Err(error) if error.exit == Exit::No => error,
            delivered => return delivered.map(Next::Leave),
        };
        Ok(match self.standing().await?.position {
            Position::AtWork if refusal.kind == ErrorKind::Rule(Cause::Blocked.into()) => {
                Next::Leave(Outcome::Paused("it has an open blocker"))
            }
            Position::AtWork => Next::Fix(Failure::of_refusal(crew, &refusal, log)),
            moved => Next::Leave(Outcome::Moved(moved)),
        })
    }

    /// Gives what keeps the agent's work from being delivered.
    async fn commit(&self, ran: &Ran, answers: usize) -> Result<Option<Failure>> {
        let message = JobWorktree::message(&self.contract.title, self.package());
        let commit = async |worktree: &JobWorktree| {
            match worktree.commit(&message, self.crew.site.new_log(self.package())).await? {
                Kept::Committed => {}
                Kept::Refused(refused) => {
                    return Ok(Some(Failure::with_output("git or a hook refused the commit", &refused)));
                }
                Kept::Aside(aside) => {
                    let reason = format!("the agent left its branch, so its last work is on {aside}");
                    return Ok(Some(Failure::of_agent(reason, ran)));
                }
                Kept::Nested(folders) => {
                    let reason = format!(
                        "a `.git` of its own keeps this from being committed: {}",
                        list_paths(&folders)
                    );
                    return Ok(Some(Failure::of_agent(reason, ran)));
                }
            }
            let unresolved =
                if self.is_first_run() { Vec::new() } else { worktree.unresolved(answers).await? };
            if !unresolved.is_empty() {
                let reason = format!("conflicts are left in {}", list_paths(&unresolved));
                return Ok(Some(Failure::of_agent(reason, ran)));
            }
            let has_changes = worktree.has_changes().await?;
            Ok((!has_changes).then(|| Failure::with_output("the agent changed nothing", ran)))
        };
        self.in_worktree(commit).await
    }

    /// The work of several runs lands as one commit, since an earlier run has left it unfinished or red.
    async fn merge(&self, log: &str) -> Result<Outcome> {
        let squash = (!self.is_first_run()).then_some(true);
        let request = MergeRequest { squash, ..MergeRequest::new(&self.job.actor, self.package()) };
        let merge = async |worktree: &JobWorktree| worktree.merge(&request, &self.crew.merging, log).await;
        self.in_worktree(merge).await.map(Outcome::Merged)
    }

    fn is_first_run(&self) -> bool {
        self.runs == 1 && !self.had_work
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
