//! The values of typed lines that have several parts.

use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use strum::{Display, IntoStaticStr, VariantArray};

use super::names::{self, word};
use crate::{Invalid, Timestamp};

/// Why a review sends work back.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Tag {
    VerifyFail,
    MissingEvidence,
    ConstraintBreach,
    Unsafe,
    ScopeCreep,
}

impl Tag {
    /// What a reason looks like on a card that has criteria.
    pub const RULE: &str =
        "a reason starts with verify-fail, missing-evidence, constraint-breach, unsafe or scope-creep";
}

/// How far a step of a plan has come.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Todo,
    Doing,
    Done,
    Skipped,
}

/// A due date as someone typed it: `30m`, `4h`, `2d` or `1w` from `now`, a UTC date, or a timestamp.
pub fn due(text: &str, now: Timestamp) -> Result<Timestamp, Invalid> {
    // A search counts a length of time back from the clock, and only that moves with the clock.
    let read = Timestamp::until(text, now)?;
    let is_length = Timestamp::until(text, now.plus(1))? != read;
    Ok(if is_length { now.plus(read.age_at(now).0) } else { read })
}

/// The first word and the rest. A space, a colon or an equals sign may stand between them.
fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once([' ', ':', '=']).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// What a QA report says of one criterion: `2 pass CI run 881`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Evidence {
    /// The criterion's number, from 1.
    pub criterion: usize,
    /// Whether it is met.
    pub pass: bool,
    /// What shows that. It may cite `artifact:NAME`.
    pub evidence: String,
}

impl FromStr for Evidence {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let rule = Invalid("give the criterion's number, pass or fail, and the evidence");
        let (number, rest) = first_word(text);
        let (verdict, evidence) = first_word(rest);
        let pass = verdict.eq_ignore_ascii_case("pass");
        if evidence.is_empty() || !(pass || verdict.eq_ignore_ascii_case("fail")) {
            return Err(rule);
        }
        Ok(Evidence { criterion: number.parse().map_err(|_| rule)?, pass, evidence: evidence.to_owned() })
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.criterion, if self.pass { "pass" } else { "fail" }, self.evidence)
    }
}

/// One reason of a review: `verify-fail: the refund route returns 500`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reason {
    /// What kind of reason it is. On a card with no criteria, it may be a plain sentence.
    pub tag: Option<Tag>,
    /// What is wrong.
    pub text: String,
}

impl FromStr for Reason {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (first, rest) = first_word(text);
        match word(first, Tag::RULE) {
            Ok(_) if rest.is_empty() => Err(Invalid("after its tag, a reason says what is wrong")),
            Ok(tag) => Ok(Reason { tag: Some(tag), text: rest.to_owned() }),
            Err(_) => Ok(Reason { tag: None, text: text.to_owned() }),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tag {
            Some(tag) => write!(f, "{tag}: {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

/// One step of a card's plan: `draft:writer:todo Write the reply`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PlanStep {
    /// Its name within the plan.
    pub id: String,
    /// The role or the agent that takes it.
    pub actor: String,
    /// How far it has come.
    pub status: Status,
    /// What it is about. It may be empty.
    pub text: String,
}

impl FromStr for PlanStep {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (id, rest) = first_word(text);
        let (actor, rest) = first_word(rest);
        let (status, text) = first_word(rest);
        let status =
            word(status, "a step is ID:ACTOR:STATUS, and its status is todo, doing, done or skipped")?;
        Ok(PlanStep { id: names::label(id)?, actor: names::label(actor)?, status, text: text.to_owned() })
    }
}

impl fmt::Display for PlanStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{}:{}:{} {}", self.id, self.actor, self.status, self.text).trim_end())
    }
}
