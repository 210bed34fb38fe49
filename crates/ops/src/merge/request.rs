//! What a merge is asked, and what it answers.

use agent_board_core::items::{Actor, Delivered, State};
use serde::Serialize;

pub struct MergeRequest {
    pub actor: Actor,
    /// The work item, unless it is the one that the actor has in hand.
    pub package: Option<String>,
    /// The actor's words for the board.
    pub text: String,
    /// Whether the work lands as one commit, unless the configuration is to say.
    pub squash: Option<bool>,
    /// How long the check may take, unless the configuration is to say.
    pub timeout_seconds: Option<u32>,
}

impl MergeRequest {
    /// With no words, and the configuration's settings.
    pub fn new(actor: &Actor, package: &str) -> MergeRequest {
        let package = Some(package.to_owned());
        MergeRequest {
            actor: actor.clone(),
            package,
            text: String::new(),
            squash: None,
            timeout_seconds: None,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MergeReport {
    /// `proposed` where the default branch is protected, and a pull request must follow.
    pub status: Delivered,
    pub package: String,
    /// The work item's state now, as in `status`.
    pub state: State,
    /// The work's last commit, as it was pushed.
    pub commit: String,
    /// The branch that it was pushed to.
    pub branch: String,
    /// The default branch.
    pub into: String,
    /// The shell line that passed.
    pub check: String,
    /// How often this run has run it. That is 0 where it only settled an earlier run.
    pub checks: u32,
    /// For a card that needs a review: the command with which its owner finishes it.
    pub next: Option<String>,
}
