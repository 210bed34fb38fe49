//! A run of an agent that has not brought its task to an end.

use agent_board_core::items::Actor;
use agent_board_host::{Access, Error, ErrorKind};
use agent_board_ops::jobs::Site;
use agent_board_ops::logged::Ran;

use super::crew::Crew;
use crate::frame;

const REASON_BYTES: usize = 300;

#[derive(Clone)]
pub struct Failure {
    /// What went wrong, in a few words of ours.
    pub reason: String,
    /// What the next run is told besides. It is output of other programs, and never goes on the board.
    pub details: String,
    pub log: Option<String>,
    /// Whether the work conflicts with the default branch, which the next run then needs merged in.
    pub is_conflict: bool,
}

/// A task whose runs have all failed. Its job still holds it.
pub struct Suspect {
    pub job: Actor,
    pub package: String,
    /// The branch with its work, if it has any.
    pub branch: Option<String>,
    pub failure: Failure,
}

impl Failure {
    pub fn new(reason: impl Into<String>, log: Option<String>) -> Failure {
        Failure { reason: reason.into(), details: String::new(), log, is_conflict: false }
    }

    /// One that the agent's own log explains.
    pub fn of_agent(reason: impl Into<String>, ran: &Ran) -> Failure {
        Failure::new(reason, Some(ran.log.clone()))
    }

    /// The same, where the next run should see how that log ends.
    pub fn with_output(reason: impl Into<String>, ran: &Ran) -> Failure {
        Failure { details: unquoted(&ran.last_lines()), ..Failure::of_agent(reason, ran) }
    }

    /// A refusal of the work. `log` gets its words, unless it has a program's output already.
    pub fn of_refusal(crew: &Crew, error: &Error, log: String) -> Failure {
        let message = crew.host.mask(&error.message);
        let (reason, rest) = message.split_at(message.find('\n').unwrap_or(message.len()));
        let mut details = unquoted(rest);
        // The hints of these two name steps that the job takes itself.
        if !matches!(error.kind, ErrorKind::Conflict | ErrorKind::CheckFailed) {
            details += &format!("\nhint: {}", error.hint);
        }
        let _ = crew.host.files.write_new(&log, format!("{reason}{details}\n").as_bytes(), Access::Owner);
        let reason = reason.trim_end_matches(':').trim_end_matches(" in");
        let log = Some(log).filter(|log| crew.host.exists(log));
        Failure { details, is_conflict: error.kind == ErrorKind::Conflict, ..Failure::new(reason, log) }
    }

    /// As the board is told of it. A reason may name a path, which no note may hold.
    pub async fn for_board(&self, crew: &Crew<'_>) -> String {
        let is_fit = crew.screen.context.config().await.settings.leaks.permits(&self.reason);
        let reason =
            if is_fit { frame::clip(&self.reason, REASON_BYTES) } else { "the work was refused".to_owned() };
        let log = self
            .log
            .as_deref()
            .map(|log| format!(" The job's clone has the log, as {}.", Site::name_of_log(log)));
        format!("{reason}.{}", log.unwrap_or_default())
    }
}

/// Lines of output without the marks that they have below a message.
fn unquoted(lines: &str) -> String {
    lines.replace("\n  | ", "\n")
}
