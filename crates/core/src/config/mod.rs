//! `board/config.toml`. [`Config`] says which keys it has, for its reader and for its JSON Schema.

mod check;
mod edit;

use std::num::NonZeroU32;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::de::DeTable;

pub use self::edit::{with_key, with_key_in_table, without_key};
use crate::cards::{self, SweepLimits};
use crate::{Code, Invalid, Leaks, Problem, fields, text};

/// The newest board format that this program can write to, and the one that `init` sets.
pub const NEWEST_VERSION: u32 = 3;

/// The settings of a board, in `board/config.toml`. An unknown key is only a warning.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(title = "agent-board config"))]
#[serde(default)]
#[non_exhaustive]
pub struct Config {
    /// The board's format. A program that is too old for it refuses to land.
    pub version: NonZeroU32,
    /// The name or URL of the remote that holds the board, unless it is `origin`.
    #[serde(deserialize_with = "remote")]
    #[cfg_attr(feature = "schema", schemars(length(min = 1)))]
    pub remote: Option<String>,
    /// The branch that holds the board, unless it is the remote's default branch.
    #[serde(deserialize_with = "branch")]
    #[cfg_attr(feature = "schema", schemars(length(min = 1)))]
    pub branch: Option<String>,
    /// Whether `post` lands without `--push`.
    pub push: bool,
    /// Whether board commits are marked `[skip ci]`.
    pub skip_ci: bool,
    /// The repository's own additions and exceptions to the leak check.
    #[serde(deserialize_with = "leaks", serialize_with = "patterns")]
    #[cfg_attr(feature = "schema", schemars(with = "Patterns"))]
    pub leaks: Leaks,
    /// Who may do what.
    pub identity: Identity,
    /// How `merge` checks and lands work.
    pub merge: Merge,
    /// When a sweep finds a stall.
    pub sweep: SweepLimits,
    /// What is wrong with the file. A setting with a problem keeps its default.
    #[serde(skip)]
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Identity {
    /// Whether an entry counts only with a good signature.
    pub require: bool,
    /// The handles that may answer and decide on cards.
    #[serde(deserialize_with = "handles")]
    pub humans: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Merge {
    /// The shell line that must exit 0 on the very commit that lands.
    #[serde(deserialize_with = "shell_line")]
    #[cfg_attr(feature = "schema", schemars(length(min = 1)))]
    pub check: Option<String>,
    /// Whether a branch lands as one commit.
    pub squash: bool,
    /// How long the check may take.
    pub timeout_seconds: NonZeroU32,
}

impl Default for Merge {
    fn default() -> Self {
        const HALF_AN_HOUR: NonZeroU32 = NonZeroU32::new(1800).unwrap();
        Merge { check: None, squash: false, timeout_seconds: HALF_AN_HOUR }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
struct Patterns {
    /// More regular expressions to refuse, in new entries only.
    deny: Vec<String>,
    /// Matches to let through: the exact text, or a regular expression.
    allow: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            version: NonZeroU32::MIN,
            remote: None,
            branch: None,
            push: false,
            skip_ci: false,
            leaks: Leaks::default(),
            identity: Identity::default(),
            merge: Merge::default(),
            sweep: SweepLimits::default(),
            problems: Vec::new(),
        }
    }
}

impl Config {
    /// Reads the file. What is wrong with it is in [`Config::problems`].
    pub fn parse(content: &[u8]) -> Config {
        Config::read(content)
            .unwrap_or_else(|problem| Config { problems: vec![problem], ..Config::default() })
    }

    fn read(content: &[u8]) -> Result<Config, Problem> {
        let text = text::decode(content)?;
        let as_problem = |error: toml::de::Error| {
            Problem::at(&text, error.span().unwrap_or_default(), Code::Config, error.message().trim())
        };
        let table = DeTable::parse(&text).map_err(as_problem)?.into_inner();
        let (sound, problems) = check::sound_part(&text, table);
        Ok(Config { problems, ..check::deserialize(sound).map_err(as_problem)? })
    }

    /// The first problem that is more than a warning.
    pub fn failure(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.is_failure())
    }
}

fn remote<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    let name = String::deserialize(value)?;
    if name.is_empty() {
        return Err(D::Error::custom("write a name or a URL, or leave the key out"));
    }
    Ok(Some(name))
}

/// A value for `[merge] check`. An empty line would pass every commit.
pub fn check_line(line: &str) -> Result<String, Invalid> {
    if line.trim().is_empty() || line.contains(['\0', '\x7f']) {
        return Err(Invalid("write a shell line, such as \"npm test\""));
    }
    Ok(line.to_owned())
}

fn shell_line<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    check_line(&String::deserialize(value)?).map(Some).map_err(D::Error::custom)
}

fn branch<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    fields::branch(&String::deserialize(value)?).map(Some).map_err(D::Error::custom)
}

fn handles<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(value)?;
    names.iter().map(|name| cards::handle(name).map_err(D::Error::custom)).collect()
}

fn leaks<'de, D: Deserializer<'de>>(value: D) -> Result<Leaks, D::Error> {
    let Patterns { deny, allow } = Patterns::deserialize(value)?;
    let refuse = |cause| D::Error::custom(format!("this is not a regular expression: {cause}"));
    let mut leaks = Leaks::default();
    deny.iter().try_for_each(|pattern| leaks.deny(pattern)).map_err(refuse)?;
    allow.iter().try_for_each(|pattern| leaks.allow(pattern)).map_err(refuse)?;
    Ok(leaks)
}

fn patterns<S: Serializer>(leaks: &Leaks, serializer: S) -> Result<S::Ok, S::Error> {
    let deny = leaks.additions().map(String::from).collect();
    let allow = leaks.exceptions().map(String::from).collect();
    Patterns { deny, allow }.serialize(serializer)
}
