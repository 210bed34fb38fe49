//! One run of the agent: its input, its variables, and what stops it.

use agent_board_core::items::{MOST_RUNS, Position};
use agent_board_host::{Access, Error, Patience, Result, Spawn};
use agent_board_ops::logged::{Logged, Ran};
use agent_board_sync::identity::keys::KEY_FILE;

use super::crew::AT_ONCE;
use super::event::Step;
use super::prompt;
use super::task::{Standing, Task};
use crate::options;

/// An agent that has asked a question, or has ended its task, gets this long to exit by itself.
const LAST_WORDS_MS: i64 = 15_000;

impl Task<'_> {
    pub async fn run_agent(&mut self, before: &Standing) -> Result<Ran> {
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
}
