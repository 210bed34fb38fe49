//! What the loop prints: a line for each event.

use agent_board_core::Timestamp;
use agent_board_core::items::Summary;
use serde::Serialize;

/// One line of `run --next --json`.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    pub ts: Timestamp,
    pub event: Step,
    /// The job's name.
    pub agent: Option<String>,
    /// Its task.
    pub package: Option<String>,
    pub text: String,
    /// The file with the output of the agent, or of the step that failed.
    pub log: Option<String>,
    /// In the summary: the cards that are neither closed nor parked, the most urgent first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Vec<Summary>>,
}

/// What has happened.
#[derive(Clone, Copy, Serialize, strum::Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Step {
    /// A job has claimed a task.
    Claimed,
    /// It has started the agent.
    Started,
    /// A run has failed.
    Failed,
    /// The task is merged, and the check has passed on it.
    Merged,
    /// The agent has finished the task itself.
    Done,
    /// The task waits for a review or a pull request.
    InReview,
    /// The agent has asked a question, or is blocked.
    Asked,
    /// The task has failed for good, or has passed a cap, and waits for a person.
    NeedsHuman,
    /// The task is back in the Backlog.
    HandedBack,
    /// Another has taken the task, or has closed it.
    Lost,
    /// No task is ready, and another agent's work may still free one.
    Waiting,
    /// The loop has ended.
    Summary,
}

impl Event {
    pub fn line(&self) -> String {
        let ts = self.ts.to_string();
        let time_of_day = ts.split_once('T').map_or("", |(_, time)| time);
        let agent = self.agent.as_deref().unwrap_or("-");
        let package = self.package.as_deref().unwrap_or("-");
        let log = self.log.as_ref().map(|log| format!("  [{log}]")).unwrap_or_default();
        format!("{time_of_day} {agent:10} {:11} {package:12} {}{log}", self.event, self.text)
    }
}
