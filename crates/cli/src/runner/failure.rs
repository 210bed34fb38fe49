//! A run of an agent that has not brought its task to an end.

use agent_board_core::items::{Actor, FailureKind};
use agent_board_host::{Access, Error, ErrorKind};
use agent_board_ops::jobs::Site;
use agent_board_ops::logged::Ran;

use super::crew::Crew;
use crate::frame;

const REASON_BYTES: usize = 300;

#[derive(Clone)]
pub struct Failure {
    pub kind: FailureKind,
    /// What went wrong, in a few words of ours.
    pub reason: String,
    /// What the next run is told besides. It is output of other programs, and never goes on the board.
    pub details: String,
    pub log: Option<String>,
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
    /// One that the agent's own log explains.
    pub fn of_agent(kind: FailureKind, reason: impl Into<String>, ran: &Ran) -> Failure {
        Failure { kind, reason: reason.into(), details: String::new(), log: Some(ran.log.clone()) }
    }

    /// The same, where the next run should see how that log ends.
    pub fn with_output(kind: FailureKind, reason: impl Into<String>, ran: &Ran) -> Failure {
        Failure { details: ran.last_lines().replace("\n  | ", "\n"), ..Failure::of_agent(kind, reason, ran) }
    }

    /// A refusal of the work. `log` gets its words.
    pub fn of_refusal(crew: &Crew, error: &Error, log: String) -> Failure {
        let message = crew.host.mask(&error.message);
        let first_line = message.lines().next().unwrap_or_default();
        let (kind, reason, details) = match error.kind {
            ErrorKind::Conflict => {
                (FailureKind::Conflict, "the work conflicts with the default branch", message.clone())
            }
            ErrorKind::CheckFailed => (FailureKind::Check, first_line, message.clone()),
            _ => (FailureKind::Refused, first_line, format!("{message}\nhint: {}", error.hint)),
        };
        let is_logged =
            crew.host.files.write_new(&log, format!("{details}\n").as_bytes(), Access::Owner).is_ok();
        Failure {
            kind,
            reason: reason.trim_end_matches(':').to_owned(),
            details,
            log: is_logged.then_some(log),
        }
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
