//! What the reading commands share: when they fetch, how much they print, and in what form.

use agent_board_core::limits::LISTING_LINES;
use agent_board_core::{Entry, Invalid};
use agent_board_identity::Judgement;
use serde::Serialize;

use crate::index::Facts;
use crate::view::{Freshness, Stored, View};
use crate::{Context, Error, Result};

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Reading {
    /// Fetch first, even if the last try was under a minute ago
    #[arg(long, conflicts_with = "offline")]
    pub fetch: bool,
    /// Answer from what is on this machine
    #[arg(long)]
    pub offline: bool,
}

impl Reading {
    /// As a reader with no flags.
    pub const USUAL: Reading = Reading { fetch: false, offline: false };

    pub fn freshness(self, context: &Context) -> Result<Freshness> {
        Ok(if self.fetch {
            Freshness::Fetch
        } else if self.offline || context.host.switch("AGENT_BOARD_OFFLINE")? == Some(true) {
            Freshness::Offline
        } else {
            Freshness::Recent
        })
    }
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Limit {
    /// Print at most this many
    #[arg(short = 'n', value_name = "N", default_value_t = LISTING_LINES as u32)]
    lines: u32,
}

impl Limit {
    pub fn get(self) -> usize {
        self.lines as usize
    }
}

/// An entry as a reader gives it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Shown {
    #[serde(flatten)]
    pub entry: Entry,
    /// Only on a board that uses identity, and not for a note that waits in the queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<Judgement>,
    #[serde(skip)]
    pub is_alarming: bool,
}

impl Shown {
    pub fn all(view: &View, stored: Vec<Stored>, judgements: Vec<Option<Judgement>>) -> Vec<Shown> {
        let shown = |(stored, signature): (Stored, Option<Judgement>)| Shown {
            is_alarming: signature.as_ref().is_some_and(|judgement| view.is_alarming(judgement)),
            entry: stored.entry,
            signature,
        };
        stored.into_iter().zip(judgements).map(shown).collect()
    }

    /// Starts the line of an entry that is not to be trusted, where no text of a note can stand.
    pub fn mark(&self) -> String {
        let alarming = self.signature.as_ref().filter(|_| self.is_alarming);
        alarming.map(|judgement| format!("[{}] ", judgement.verdict.as_str())).unwrap_or_default()
    }
}

/// The newest entries of an answer, and how many it has in all.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Listing {
    pub entries: Vec<Shown>,
    pub total: usize,
}

impl Listing {
    pub fn new(view: &View, (found, total): (Vec<Facts>, usize)) -> Result<Listing> {
        Ok(Listing { entries: view.shown(&found)?, total })
    }

    pub fn first(view: &View, mut all: Vec<Facts>, limit: Limit) -> Result<Listing> {
        let total = all.len();
        all.truncate(limit.get());
        Listing::new(view, (all, total))
    }

    pub fn print(&self, context: &Context, line: impl Fn(&Entry) -> String) {
        let mut lines: Vec<String> =
            self.entries.iter().map(|shown| shown.mark() + &line(&shown.entry)).collect();
        lines.extend(more(self.total - self.entries.len()));
        context.console.answer(self, &lines);
    }
}

/// The last line of a listing that leaves some out.
pub fn more(left_out: usize) -> Option<String> {
    (left_out > 0).then(|| format!("… {left_out} more (narrow the search or raise -n)"))
}

/// An option's value by one of the core's rules. The error never repeats it, as it may be a secret.
pub fn checked<T>(
    option: &str,
    value: &str,
    rule: impl Fn(&str) -> std::result::Result<T, Invalid>,
) -> Result<T> {
    rule(value).map_err(|rule| Error::usage(format!("{option} has a value that is not allowed"), rule.0))
}

/// [`checked`] for an option that is repeated.
pub fn all_checked<T>(
    option: &str,
    values: &[String],
    rule: impl Fn(&str) -> std::result::Result<T, Invalid>,
) -> Result<Vec<T>> {
    values.iter().map(|value| checked(option, value, &rule)).collect()
}
