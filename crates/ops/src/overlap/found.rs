//! What can be asked about overlaps, and what is found.

use agent_board_core::layout;
use serde::{Deserialize, Serialize};

pub(crate) const CONFLICT_ID_START: &str = "conflict:";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    /// A three-way merge fails.
    Conflict,
    /// Both change the file, and it merges.
    SameFile,
    /// A card's `owns` or a start's link names it.
    Declared,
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
    /// As in `api-7 (worker-1, API-7)`.
    pub fn describe(&self) -> String {
        let place = self.branch.as_deref().or(self.worktree.as_deref().map(layout::file_name));
        match (place, &self.agent) {
            (Some(place), Some(agent)) => format!("{place} ({agent}, {})", self.packages.join(", ")),
            (None, Some(agent)) => format!("{agent} ({})", self.packages.join(", ")),
            (place, None) => place.unwrap_or_default().to_owned(),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Overlap {
    pub path: String,
    pub level: Level,
    #[serde(flatten)]
    pub with: Party,
    /// The first and last line of each conflict, in this checkout's file. With `--all`, they are in that of `other`.
    pub lines: Vec<[u32; 2]>,
    /// With `--all`: the other of the pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Party>,
    /// Whether one of the two has the change only from the default branch.
    #[serde(skip)]
    pub(super) is_inherited: bool,
}

impl Overlap {
    /// What the news calls it.
    pub fn id(&self) -> String {
        conflict_id(&self.path, &self.with)
    }

    /// As in `src/a.js:3-5, 9 with api-7 (worker-1, API-7)`. It is others' text.
    pub fn describe(&self) -> String {
        let range = |[first, last]: &[u32; 2]| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let lines: Vec<String> = self.lines.iter().take(5).map(range).collect();
        let lines = if lines.is_empty() { String::new() } else { format!(":{}", lines.join(",")) };
        match &self.other {
            Some(other) => {
                format!("{}{lines} between {} and {}", self.path, other.describe(), self.with.describe())
            }
            None => format!("{}{lines} with {}", self.path, self.with.describe()),
        }
    }
}

/// What to compare.
#[derive(Default)]
pub struct Question {
    /// Who asks. Without it, that is whoever holds work on this checkout's branch.
    pub agent: Option<String>,
    /// Files or folders from the root, which count as changed. The answer is about these alone.
    pub paths: Vec<String>,
    /// Every pair, and not only those with this checkout.
    pub all: bool,
}

#[derive(Default)]
pub struct Found {
    /// The most serious first.
    pub overlaps: Vec<Overlap>,
    /// What could not be compared, and why.
    pub warnings: Vec<String>,
}

/// Names a conflict in the news. It stays the same while the conflict lasts.
pub(super) fn conflict_id(path: &str, with: &Party) -> String {
    let place = with.branch.as_deref().or(with.worktree.as_deref()).unwrap_or_default();
    format!("{CONFLICT_ID_START}{place}:{path}")
}
