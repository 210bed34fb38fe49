//! The cards in brief.

use serde::Serialize;

use super::{Amounts, List, Risk, Tier};
use crate::Timestamp;

/// One card in a listing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Card and Contract")]
pub struct Row {
    pub card: String,
    pub title: String,
    pub list: List,
    pub version: u32,
    /// The stamp of its latest action.
    pub updated: Timestamp,
    pub parent: Option<String>,
    /// The root card above it, or itself.
    pub deliverable: String,
    pub owner: String,
    pub implementer: Option<String>,
    /// The human whom it waits for, if one was named.
    pub human: Option<String>,
    pub risk: Option<Risk>,
    pub tier: Option<Tier>,
    pub priority: Option<u32>,
    /// Whether it can be claimed now.
    pub ready: bool,
    /// What must come before it can go on, such as `T-2, T-3` or `a review`.
    pub waits_for: Option<String>,
    pub parked: bool,
    pub approved: bool,
    pub dropped: bool,
    pub archived: bool,
    pub budget: Amounts,
    /// With the cards below it, and with the hours by the clock where it has a cap on those.
    pub spend: Amounts,
}

impl Row {
    /// What its list does not say: `ready`, `parked`, `approved`, `dropped`, or the human whom it waits for.
    pub fn flag(&self) -> Option<String> {
        let flags = [
            (self.ready, "ready"),
            (self.parked, "parked"),
            (self.approved && self.list == List::Qa, "approved"),
            (self.dropped, "dropped"),
        ];
        let flag = flags.into_iter().find(|(is_set, _)| *is_set).map(|(_, flag)| flag.to_owned());
        flag.or_else(|| self.human.as_ref().map(|human| format!("@{human}")))
    }

    /// Its line in a listing. Columns are padded and never cut.
    pub fn line(&self) -> String {
        let list = self.flag().map_or(self.list.to_string(), |flag| format!("{} ({flag})", self.list));
        let spend = self.spend.against(self.budget);
        format!(
            "{:12} {list:16} v{:<3} {:2} {:12} {:16} {}{}",
            self.card,
            self.version,
            self.risk.map_or("-", Into::into),
            self.owner,
            self.implementer.as_deref().unwrap_or("-"),
            self.title,
            if spend.is_empty() { spend } else { format!("  [{spend}]") },
        )
    }
}

/// Which cards a listing wants.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// Only the cards below this one, at any depth, archived or not.
    pub parent: Option<String>,
    /// Only the cards in one of these lists.
    pub lists: Vec<List>,
    /// Only the cards that can be claimed now.
    pub ready: bool,
    /// The archived deliverables, instead of the others.
    pub archived: bool,
}
