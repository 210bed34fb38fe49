//! The line that marks an action as taken by `card import`: `import: beads taken 12 .beads/issues.jsonl`.

use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::names::word;
use crate::Invalid;

/// The kinds of backlog that can be imported.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    serde::Serialize,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    Checklist,
    SpecKit,
    Github,
    Beads,
    BacklogMd,
}

/// Where a task stands in its source.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
#[strum(serialize_all = "kebab-case")]
pub enum SourceState {
    /// Anyone may take it.
    #[default]
    Open,
    /// Someone works on it there.
    Taken,
    /// It is put off.
    Deferred,
    /// It is closed, and so no longer holds up what depends on it.
    Finished,
    /// The source no longer has it.
    Gone,
}

/// What an import saw of a task.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Imported {
    /// The kind of its source.
    pub format: Format,
    /// Where it stood there.
    pub state: SourceState,
    /// Its place in the source's order, which orders the claims of tasks that were added together.
    pub rank: u32,
    /// One word that tells its source from others: a path, or a repository's address.
    pub source: String,
}

impl FromStr for Imported {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let rule = "an import names a format, a state, a rank and a source";
        let [format, state, rank, source] = text.split(' ').collect::<Vec<_>>()[..] else {
            return Err(Invalid(rule));
        };
        Ok(Imported {
            format: word(format, rule)?,
            state: word(state, rule)?,
            rank: rank.parse().map_err(|_| Invalid(rule))?,
            source: source.to_owned(),
        })
    }
}

impl fmt::Display for Imported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} {}", self.format, self.state, self.rank, self.source)
    }
}
