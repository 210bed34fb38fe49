//! A one-line task: the contract that a few options stand for.

use super::ContractFile;
use super::yaml::{quoted, quoted_list};
use crate::Leaks;
use crate::cards::names::one_line;

/// What `card add --id … --title …` was given. The values are checked when the contract is read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the contract's keys")]
pub struct Task {
    pub card: String,
    pub title: String,
    pub owner: String,
    pub parent: Option<String>,
    pub priority: Option<String>,
    /// Each item of these three lists may hold several, between commas.
    pub depends_on: Vec<String>,
    pub owns: Vec<String>,
    pub shares: Vec<String>,
    pub review: bool,
}

impl Task {
    /// The text of its contract.
    pub fn contract(&self) -> String {
        let value = |text: &String| quoted(&one_line(text));
        let list = |items: &[String]| {
            let parts: Vec<&str> = items.iter().flat_map(|item| super::header::items(item)).collect();
            (!parts.is_empty()).then(|| quoted_list(parts))
        };
        let keys = [
            ("card", Some(value(&self.card))),
            ("title", Some(value(&self.title))),
            ("owner", Some(value(&self.owner))),
            ("parent", self.parent.as_ref().map(value)),
            ("depends_on", list(&self.depends_on)),
            ("owns", list(&self.owns)),
            ("shares", list(&self.shares)),
            ("priority", self.priority.as_ref().map(value)),
            ("review", (!self.review).then(|| "false".to_owned())),
        ];
        let lines: String =
            keys.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", value?))).collect();
        let title = one_line(&self.title);
        let contract =
            |goal: &str| format!("---\n{lines}---\n## Goal\n{goal}\n\n## Acceptance\n- The task is done.\n");
        // A title can look like a heading, a comment or a fence, and then needs a word before it.
        let read = ContractFile::parse(contract(&title).as_bytes(), &Leaks::default()).contract;
        contract(&if read.is_some_and(|read| read.goal == title) { title } else { format!("Task: {title}") })
    }
}
