//! What every reader gives: a source's tasks, in the order in which they are to be claimed.

use serde::Serialize;

use crate::cards::contract::take_criteria;
use crate::cards::{Card, Format, SourceState, sha256};
use crate::{Leaks, fields};

/// An action has room for only so much of a source's key.
const MOST_KEY_BYTES: usize = 200;

/// Where a backlog was read from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// What messages and links call it.
    pub(super) name: String,
    /// One word that is the same at each import of it. A pipe has none until it is read.
    pub(super) key: String,
    pub(super) is_pipe: bool,
}

impl Source {
    /// A file or a folder, by its path from the repository's root.
    pub fn in_checkout(path: &str) -> Source {
        let key = fields::link(path).ok().filter(|key| !key.contains(char::is_whitespace));
        Source { name: path.to_owned(), key: key.unwrap_or_else(|| opaque(path)), is_pipe: false }
    }

    /// One that is elsewhere on this machine. Its whole path is not stored, since that may name a person.
    pub fn outside(path: &str) -> Source {
        Source { name: crate::layout::file_name(path).to_owned(), key: opaque(path), is_pipe: false }
    }

    /// A pipe, which has no name to know it by.
    pub fn standard_input() -> Source {
        Source { name: "stdin".to_owned(), key: String::new(), is_pipe: true }
    }

    /// The way back to a place in it. There is none to a pipe.
    pub(super) fn link(&self, place: &str) -> Option<String> {
        (!self.is_pipe).then(|| format!("{}{place}", self.name))
    }

    /// The key as an action may hold it.
    pub(super) fn stored_key(&self, leaks: &Leaks) -> String {
        let is_one_word = !self.key.contains(char::is_whitespace);
        let is_fit = self.key.len() <= MOST_KEY_BYTES && is_one_word && leaks.mask_new(&self.key) == self.key;
        if is_fit { self.key.clone() } else { opaque(&self.key) }
    }
}

/// A key that says nothing of what it stands for.
pub(super) fn opaque(name: &str) -> String {
    format!("hash:{:.12}", sha256(name.as_bytes()))
}

/// A backlog as its reader found it.
#[derive(Debug, Clone)]
pub struct Backlog {
    pub(super) format: Format,
    pub(super) source: Source,
    pub(super) tasks: Vec<Task>,
    /// What its reader has to say of no task in particular.
    pub(super) remarks: Vec<Remark>,
    /// Whether every part could be read. If not, a task that is missing may still be there.
    pub(super) is_whole: bool,
    /// The parts of a task that the source does not tell. A card keeps what it has of those.
    pub(super) untold: Vec<Part>,
}

impl Backlog {
    pub(super) fn new(format: Format, source: &Source) -> Backlog {
        Backlog {
            format,
            source: source.clone(),
            tasks: Vec::new(),
            remarks: Vec::new(),
            is_whole: true,
            untold: Vec::new(),
        }
    }

    pub(super) fn remark(&mut self, about: impl Into<String>, text: impl Into<String>) {
        self.remarks.push(Remark { about: about.into(), text: text.into() });
    }

    /// Lists a line or a file that could not be read.
    pub(super) fn pass_over(&mut self, about: impl Into<String>, cause: &str) {
        self.remark(about, format!("it was not read: {cause}"));
        self.is_whole = false;
    }

    /// For a format whose rows are versions of one record: keeps the last row of each id.
    pub(super) fn keep_last_of_each_id(&mut self) {
        let mut seen = std::collections::BTreeSet::new();
        for task in std::mem::take(&mut self.tasks).into_iter().rev() {
            if seen.insert(task.name.clone()) {
                self.tasks.push(task);
            } else {
                self.remark(task.id, "the source has it twice, and the last counts");
            }
        }
        self.tasks.reverse();
    }
}

/// A part of a task that a source may leave untold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Description,
    Priority,
    Parent,
    Dependencies,
    Holder,
}

/// One row, line or file of a backlog.
#[derive(Debug, Clone, Default)]
pub(super) struct Task {
    /// The id that it has in its source, or one that is made from its words.
    pub id: String,
    /// What `parent` and `depends_on` call it.
    pub name: String,
    /// For an id that is made from its words: what tells it from another line with the same words.
    pub context: String,
    pub title: String,
    /// It is empty where the title says it all.
    pub goal: String,
    pub acceptance: Vec<String>,
    pub priority: Option<u32>,
    pub parent: Option<String>,
    pub depends_on: Vec<String>,
    /// The way back to it.
    pub link: Option<String>,
    /// The heading that it stands under, to which its link leads.
    pub heading: String,
    pub state: SourceState,
    /// Why it is taken or deferred, as the text of a `park`.
    pub why: String,
    /// Whether it is no task of this backlog, and is here only because a task may depend on it.
    pub is_bystander: bool,
    /// What had to be changed or left out.
    pub remarks: Vec<String>,
}

impl Task {
    pub fn with_id(id: &str) -> Task {
        Task { id: id.to_owned(), name: id.to_owned(), ..Task::default() }
    }

    /// Whether it is to have an open card.
    pub fn is_open_work(&self) -> bool {
        !self.is_bystander && self.state != SourceState::Finished
    }

    /// `why` completes "Parked, since …". It keeps the first reason that is given.
    pub fn put_aside(&mut self, state: SourceState, why: impl std::fmt::Display) {
        if self.state == SourceState::Open {
            self.state = state;
            self.why = format!("Parked, since {why}.");
        }
    }

    /// Takes a part from the card that an earlier import made.
    pub fn take_from(&mut self, card: &Card, part: Part) {
        let contract = &card.contract;
        match part {
            Part::Description if contract.goal == contract.title => {
                self.acceptance.clone_from(&contract.acceptance)
            }
            Part::Description => {
                self.goal.clone_from(&contract.goal);
                self.acceptance.clone_from(&contract.acceptance);
            }
            Part::Priority => self.priority = contract.priority,
            Part::Parent => self.parent.clone_from(&contract.parent),
            Part::Dependencies => {
                self.depends_on.clone_from(&contract.depends_on);
                self.stay_parked(card, SourceState::Deferred);
            }
            Part::Holder => self.stay_parked(card, SourceState::Taken),
        }
    }

    /// Stays as its card is, if that was parked in this state.
    fn stay_parked(&mut self, card: &Card, state: SourceState) {
        let was_so = card.imported.as_ref().is_some_and(|imported| imported.state == state);
        if let Some(parking) = card.parked.as_ref().filter(|_| was_so && self.state == SourceState::Open) {
            self.state = state;
            self.why.clone_from(&parking.text);
        }
    }

    /// Takes the goal and the criteria from a description in Markdown.
    pub fn describe(&mut self, description: &str) {
        // A comment that is never closed would hide all that follows it.
        let closed_until = description.rfind("-->").unwrap_or_default();
        let (closed, open) = description.split_at(closed_until);
        let (criteria, rest) = take_criteria(&format!("{closed}{}", open.replace("<!--", "&lt;!--")));
        self.acceptance.extend(criteria);
        self.add_to_goal("", &rest);
    }

    /// Adds a paragraph, with a label before it unless that is empty.
    pub fn add_to_goal(&mut self, label: &str, text: &str) {
        if !text.trim().is_empty() {
            self.goal = format!("{}\n\n{label}{}", self.goal, text.trim()).trim_start().to_owned();
        }
    }
}

/// Something that an import changed or left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Remark {
    /// A card's id, or a place in the source.
    pub about: String,
    /// What was done, and why.
    pub text: String,
}

/// The number for a priority's usual names, such as `P1` or `high`.
pub(super) fn priority(name: &str) -> Option<u32> {
    match name.trim().to_ascii_lowercase().as_str() {
        "critical" | "urgent" => Some(0),
        "high" => Some(1),
        "medium" | "normal" => Some(2),
        "low" => Some(3),
        other => other.strip_prefix('p').unwrap_or(other).parse().ok(),
    }
}
