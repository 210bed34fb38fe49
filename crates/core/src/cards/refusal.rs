use std::fmt;

use serde::Serialize;

use crate::{Invalid, Problem};

/// Why an action is not taken, or a question about a card has no answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// A fixed word for programs, such as `not-allowed` or `stale-version`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// What can be done instead.
    pub hint: String,
    /// For a plan: what is wrong in its files, each with the file's place in the plan.
    pub problems: Vec<(usize, Problem)>,
}

impl Refusal {
    pub(crate) fn new(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Refusal { code, message: message.into(), hint: hint.into(), problems: Vec::new() }
    }

    /// The answer to a question about a card that is not on the board.
    pub fn unknown_card(id: &str) -> Self {
        let hint = "`card list` shows the cards, and `card add FILE` lands a new one";
        Refusal::new("unknown-card", format!("there is no card {id}"), hint)
    }

    /// For the value of a named field or option.
    pub fn invalid(name: &str, rule: Invalid) -> Self {
        Refusal { message: format!("{name}: {rule}"), ..rule.into() }
    }
}

impl From<Invalid> for Refusal {
    fn from(rule: Invalid) -> Self {
        Refusal::new("invalid-value", rule.0, "correct the value")
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}
