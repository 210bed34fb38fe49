//! What can be asked about overlaps, and what is found.

use agent_board_core::layout;
use agent_board_host::{Error, counted};
use serde::{Deserialize, Serialize};

use crate::work::list_at_most;

pub(crate) const CONFLICT_ID_START: &str = "conflict:";
/// A line names so many ranges of lines, and so many functions.
const MOST_RANGES: usize = 5;
pub(super) const MOST_HEADINGS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    /// A three-way merge fails.
    Conflict,
    /// Both change the file, and it merges.
    SameFile,
    /// A held card's `owns`, goal or criteria name it, or a start's link does.
    Declared,
}

/// What to do about a conflict, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Next {
    /// The other change has landed, so rebase now.
    Rebase,
    /// The other work goes first, so rebase once it has landed.
    Follow,
    /// This work goes first.
    GoOn,
}

/// Whose work it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Party {
    /// The short name. It is null on a detached head, and for an agent that has named none.
    pub branch: Option<String>,
    pub agent: Option<String>,
    pub packages: Vec<String>,
    /// The folder, where the work is in a worktree of this clone.
    pub worktree: Option<String>,
}

impl Party {
    /// Its branch, or else its folder's name, or else its agent.
    pub(super) fn name(&self) -> &str {
        self.place().or(self.agent.as_deref()).unwrap_or_default()
    }

    fn place(&self) -> Option<&str> {
        self.branch.as_deref().or(self.worktree.as_deref().map(layout::file_name))
    }

    /// As in `api-7 (worker-1, API-7)`.
    pub fn describe(&self) -> String {
        match (self.place(), &self.agent) {
            (Some(place), Some(agent)) => format!("{place} ({agent}, {})", self.packages.join(", ")),
            (None, Some(agent)) => format!("{agent} ({})", self.packages.join(", ")),
            (place, None) => place.unwrap_or_default().to_owned(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Overlap {
    pub path: String,
    pub level: Level,
    #[serde(flatten)]
    pub with: Party,
    /// The first and last line of each conflict, in this checkout's file. With `--all`, they are in that of `other`.
    pub lines: Vec<[u32; 2]>,
    /// The functions or headings that those lines are in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    /// For a conflict: the branch that has deleted the file, if one has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deleted_by: Option<String>,
    /// For a conflict: what this checkout should do. With `--all`, it is what `other` should do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Next>,
    /// With `--all`: the other of the pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Party>,
    /// In `status`: the rest of the work that changes this file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Party>,
    /// With `--diff`: the hunks of the work that it is with. They are others' text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl Overlap {
    /// One with no details yet.
    pub(super) fn between([ours, theirs]: [&Party; 2], path: &str, level: Level) -> Overlap {
        Overlap {
            path: path.to_owned(),
            level,
            with: theirs.clone(),
            lines: Vec::new(),
            headings: Vec::new(),
            deleted_by: None,
            next: None,
            other: Some(ours.clone()),
            also: Vec::new(),
            diff: None,
        }
    }

    /// Names a conflict in the news. It stays the same while the conflict lasts.
    pub fn id(&self) -> String {
        let place = self.with.branch.as_deref().or(self.with.worktree.as_deref()).unwrap_or_default();
        format!("{CONFLICT_ID_START}{place}:{}", self.path)
    }

    /// As in `src/a.js:3-5,9 with main, in function parse: that has landed, so rebase now`. It is others' text.
    pub fn describe(&self) -> String {
        let range = |[first, last]: &[u32; 2]| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let mut text = self.path.clone();
        if !self.lines.is_empty() {
            text +=
                &format!(":{}", self.lines.iter().take(MOST_RANGES).map(range).collect::<Vec<_>>().join(","));
        }
        text += &match &self.other {
            Some(other) => format!(" between {} and {}", other.describe(), self.with.describe()),
            None => format!(" with {}", self.with.describe()),
        };
        if !self.headings.is_empty() {
            text += &format!(", in {}", list_at_most(MOST_HEADINGS, &self.headings));
        }
        if let Some(name) = &self.deleted_by {
            text += &format!(", deleted by {name}");
        }
        if let Some(next) = self.next {
            text += &format!(": {}", self.advice(next));
        }
        if !self.also.is_empty() {
            text +=
                &format!("; {} this file too", counted(self.also.len(), "other changes", "others change"));
        }
        text
    }

    fn advice(&self, next: Next) -> String {
        let theirs = self.with.name();
        match (self.other.as_ref().map(Party::name), next) {
            (None, Next::Rebase) => "that has landed, so rebase now".to_owned(),
            (None, Next::Follow) => format!("{theirs} goes first, so rebase once it has landed"),
            (None, Next::GoOn) => "you go first, so go on".to_owned(),
            (Some(ours), Next::Rebase) => format!("{ours} must rebase"),
            (Some(_), Next::Follow) => format!("{theirs} goes first"),
            (Some(ours), Next::GoOn) => format!("{ours} goes first"),
        }
    }
}

/// Which pieces of work are compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    /// This checkout with each of the others.
    #[default]
    Checkout,
    /// Every pair.
    Pairs,
    /// As many pairs as it takes to find one conflict in each file that has any.
    Files,
}

/// What to compare.
#[derive(Default)]
pub struct Question {
    /// Who asks. Without it, that is whoever holds work on this checkout's branch.
    pub agent: Option<String>,
    /// Files or folders from the root, which count as changed. The answer is about these alone.
    pub paths: Vec<String>,
    pub scope: Scope,
    /// Whether the first overlaps get the other side's hunks.
    pub wants_diffs: bool,
}

impl Question {
    /// An agent's, about its checkout.
    pub fn of(agent: Option<&str>) -> Question {
        Question { agent: agent.map(str::to_owned), ..Question::default() }
    }

    pub fn about(scope: Scope) -> Question {
        Question { scope, ..Question::default() }
    }
}

#[derive(Default)]
pub struct Found {
    /// The most serious first.
    pub overlaps: Vec<Overlap>,
    /// The agent whose work this checkout has.
    pub agent: Option<String>,
    /// What could not be compared, and why. With any of these, a conflict may have been missed.
    pub gaps: Vec<Error>,
    /// Why others' branches may be older than they are on the remote.
    pub staleness: Option<String>,
}

impl Found {
    pub fn warnings(&self) -> Vec<String> {
        self.gaps.iter().map(|gap| gap.message.clone()).chain(self.staleness.clone()).collect()
    }
}
