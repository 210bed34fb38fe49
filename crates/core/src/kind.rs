use crate::Invalid;

/// What an entry reports.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Invalid, parse_err_fn = unknown_kind)]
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
        self.into()
    }

    /// Whether an agent whose latest entry has this kind has stopped working.
    pub fn is_closing(self) -> bool {
        matches!(self, Kind::Handoff | Kind::Done)
    }
}

fn unknown_kind(_: &str) -> Invalid {
    Invalid("a kind is start, progress, finding, blocker, handoff or done")
}
