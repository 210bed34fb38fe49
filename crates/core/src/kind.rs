use std::{fmt, str::FromStr};

use crate::Invalid;

/// What an entry reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Work on an item begins.
    Start,
    /// A milestone.
    Progress,
    /// A result that others should know.
    Finding,
    /// The agent is stuck.
    Blocker,
    /// The agent stops and leaves the work unfinished.
    Handoff,
    /// The work is finished.
    Done,
}

impl Kind {
    /// Every kind, in the order of the format.
    pub const ALL: [Kind; 6] =
        [Kind::Start, Kind::Progress, Kind::Finding, Kind::Blocker, Kind::Handoff, Kind::Done];

    /// The name that an entry stores.
    pub fn as_str(self) -> &'static str {
        match self {
            Kind::Start => "start",
            Kind::Progress => "progress",
            Kind::Finding => "finding",
            Kind::Blocker => "blocker",
            Kind::Handoff => "handoff",
            Kind::Done => "done",
        }
    }

    /// Whether an agent whose latest entry has this kind has stopped working.
    pub fn is_closing(self) -> bool {
        matches!(self, Kind::Handoff | Kind::Done)
    }
}

impl FromStr for Kind {
    type Err = Invalid;

    /// Accepts any letter case.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        Kind::ALL
            .into_iter()
            .find(|kind| kind.as_str().eq_ignore_ascii_case(text))
            .ok_or(Invalid("a kind is start, progress, finding, blocker, handoff or done"))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl serde::Serialize for Kind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
