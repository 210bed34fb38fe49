//! An action's typed `key: value` lines.

use borsh::{BorshDeserialize, BorshSerialize};

use super::names::{self, joined};
use super::{Amounts, Evidence, Imported, List, PlanStep, Reason, Rule};
use crate::text::REDACTED;
use crate::{Invalid, Timestamp, fields};

/// The values of an action's typed lines. Its [`Transition`](super::Transition) says which it may have.
#[derive(Debug, Clone, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the lines' keys, which the manual lists")]
pub struct Fields {
    pub contract: Option<String>,
    pub implementer: Option<String>,
    pub runner: Option<String>,
    pub due: Option<Timestamp>,
    /// A hash of the entries that finished the card's dependencies: proof that they came first.
    pub after: Option<String>,
    pub criteria: Vec<Evidence>,
    pub cycle: Option<u32>,
    pub commit: Option<String>,
    /// The branch on which the commit was found when the action landed.
    pub merged: Option<String>,
    /// The project's check, which passed on the commit.
    pub check: Option<String>,
    pub checked: Vec<usize>,
    pub reasons: Vec<Reason>,
    pub options: Vec<String>,
    pub recommendation: Option<String>,
    pub blast_radius: Option<String>,
    pub human: Option<String>,
    pub to: Option<List>,
    pub budget: Option<Amounts>,
    pub spend: Option<Amounts>,
    pub next: Option<String>,
    pub steps: Vec<PlanStep>,
    pub artifact: Option<String>,
    pub sha256: Option<String>,
    pub bytes: Option<u32>,
    pub url: Option<String>,
    pub readers: Vec<String>,
    pub role: Option<String>,
    pub rule: Option<Rule>,
    pub limit: Option<String>,
    pub cause: Option<String>,
    /// The id of the plain note that the action was taken for.
    pub note: Option<String>,
    /// What `card import` saw, where that took the action.
    pub import: Option<Imported>,
    /// Whether the configuration listed the actor as a human when the action landed.
    pub by_human: bool,
}

/// What an approval records where no work can be seen, and a `done` where the default branch has no commit.
pub const NO_COMMIT: &str = "0000000000000000000000000000000000000000";
/// The `check` of a proposal on which none has run.
pub(crate) const NO_CHECK: &str = "none";

const SHA256: &str = "a SHA-256 hash is 64 hex digits";
const COMMIT: &str = "a commit is named by all of its hex digits";

impl Fields {
    /// Reads one line's value. A key that takes several values may come again.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Invalid> {
        let text = names::one_line(value);
        let value = Some(text.as_str()).filter(|text| !text.is_empty()).ok_or(Invalid("it is empty"))?;
        let items = || value.split([',', ' ']).filter(|item| !item.is_empty());
        match key {
            "contract" => once(&mut self.contract, names::hex(value, &[64], SHA256)?)?,
            "implementer" => once(&mut self.implementer, names::handle(value)?)?,
            "runner" => once(&mut self.runner, text)?,
            "due" => once(&mut self.due, value.parse()?)?,
            "after" => once(&mut self.after, text)?,
            "criterion" => self.criteria.push(value.parse()?),
            "cycle" => once(&mut self.cycle, number(value)?)?,
            "commit" => once(&mut self.commit, names::hex(value, &[40, 64], COMMIT)?)?,
            "merged" => once(&mut self.merged, fields::branch(value)?)?,
            "check" => once(&mut self.check, text)?,
            "checked" => self.checked.extend(items().map(number).collect::<Result<Vec<usize>, _>>()?),
            "reason" => self.reasons.push(value.parse()?),
            "option" => self.options.push(text),
            "recommendation" => once(&mut self.recommendation, text)?,
            "blast-radius" => once(&mut self.blast_radius, text)?,
            "human" => once(&mut self.human, names::handle(value)?)?,
            "to" if value.eq_ignore_ascii_case("dropped") => once(&mut self.to, List::Done)?,
            "to" => once(&mut self.to, value.parse()?)?,
            "budget" => once(&mut self.budget, value.parse()?)?,
            "spend" => once(&mut self.spend, value.parse()?)?,
            "next" => once(&mut self.next, text)?,
            "step" => self.steps.push(value.parse()?),
            "artifact" => once(&mut self.artifact, names::label(value)?)?,
            "sha256" => once(&mut self.sha256, names::hex(value, &[64], SHA256)?)?,
            "bytes" => once(&mut self.bytes, number(value)?)?,
            "url" => once(&mut self.url, url(value)?)?,
            "readers" => self.readers.extend(items().map(names::label).collect::<Result<Vec<_>, _>>()?),
            "role" => once(&mut self.role, names::label(value)?)?,
            "rule" => once(&mut self.rule, names::word(value, "there is no such sweep rule")?)?,
            "limit" => once(&mut self.limit, text)?,
            "cause" => once(&mut self.cause, fields::entry_id(value)?)?,
            "note" => once(&mut self.note, fields::entry_id(value)?)?,
            "import" => once(&mut self.import, value.parse()?)?,
            "by" if value == "human" => self.by_human = true,
            _ => return Err(Invalid("no card action has such a line")),
        }
        Ok(())
    }

    /// The keys and values, in the order in which they are stored.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let mut lines = Vec::new();
        macro_rules! each {
            ($($key:literal: $values:expr),* $(,)?) => {
                $(lines.extend($values.iter().map(|value| ($key, value.to_string())));)*
            };
        }
        let unless_empty = |list: String| Some(list).filter(|list| !list.is_empty());
        each! {
            "contract": self.contract, "implementer": self.implementer, "runner": self.runner,
            "due": self.due, "after": self.after, "criterion": self.criteria, "cycle": self.cycle,
            "commit": self.commit, "merged": self.merged, "check": self.check,
            "checked": unless_empty(joined(&self.checked, ", ")),
            "reason": self.reasons, "option": self.options, "recommendation": self.recommendation,
            "blast-radius": self.blast_radius, "human": self.human, "to": self.to, "budget": self.budget,
            "spend": self.spend, "next": self.next, "step": self.steps, "artifact": self.artifact,
            "sha256": self.sha256, "bytes": self.bytes, "url": self.url,
            "readers": unless_empty(self.readers.join(", ")), "role": self.role, "rule": self.rule,
            "limit": self.limit, "cause": self.cause, "note": self.note, "import": self.import,
            "by": self.by_human.then_some("human"),
        }
        lines
    }

    /// Takes out all that an actor worded, and leaves what the fold goes by.
    pub(super) fn redact(&mut self) {
        let Fields { runner, check, recommendation, blast_radius, next, url, .. } = self;
        let single = [runner, check, recommendation, blast_radius, next, url].into_iter().flatten();
        let texts = single
            .chain(&mut self.options)
            .chain(self.import.iter_mut().map(|import| &mut import.source))
            .chain(self.criteria.iter_mut().map(|line| &mut line.evidence))
            .chain(self.reasons.iter_mut().map(|reason| &mut reason.text))
            .chain(self.steps.iter_mut().map(|step| &mut step.text));
        texts.filter(|text| !text.is_empty()).for_each(|text| REDACTED.clone_into(text));
    }
}

fn once<T>(slot: &mut Option<T>, value: T) -> Result<(), Invalid> {
    slot.replace(value).map_or(Ok(()), |_| Err(Invalid("it is given twice")))
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T, Invalid> {
    text.parse().map_err(|_| Invalid("write a whole number"))
}

fn url(text: &str) -> Result<String, Invalid> {
    let is_url = text.split_once("://").is_some_and(|(scheme, rest)| {
        !scheme.is_empty() && scheme.bytes().all(|b| b.is_ascii_alphanumeric()) && !rest.contains(' ')
    });
    let is_valid = is_url || text.contains(REDACTED);
    is_valid.then(|| text.to_owned()).ok_or(Invalid("a URL looks like https://example.com/data.zip"))
}
