//! Printing a list of notes.

use agent_board_core::Entry;
use agent_board_host::Result;
use agent_board_index::{Facts, Reader, Shown};
use serde::Serialize;

use crate::context::Context;
use crate::options::Limit;

/// The newest entries of an answer, and how many it has in all.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Listing {
    pub entries: Vec<Shown>,
    pub total: usize,
}

impl Listing {
    pub fn new(reader: &Reader, (found, total): (Vec<Facts>, usize)) -> Result<Listing> {
        Ok(Listing { entries: reader.shown(&found)?, total })
    }

    pub fn first(reader: &Reader, mut all: Vec<Facts>, limit: Limit) -> Result<Listing> {
        let total = all.len();
        all.truncate(limit.get());
        Listing::new(reader, (all, total))
    }

    pub fn print(&self, context: &Context, line: impl Fn(&Entry) -> String) {
        let mut lines: Vec<String> =
            self.entries.iter().map(|shown| shown.mark() + &line(&shown.entry)).collect();
        lines.extend(more(self.total - self.entries.len()));
        context.console.answer(self, &lines);
    }
}

/// An entry's line, and its text. That is indented, so that no line of a note can pass for a line of the listing.
pub fn with_text(entry: &Entry) -> String {
    entry.body.split('\n').fold(entry.line(), |all, line| format!("{all}\n    {line}"))
}

/// The last line of a listing that leaves some out.
pub fn more(left_out: usize) -> Option<String> {
    (left_out > 0).then(|| format!("… {left_out} more (narrow the search or raise -n)"))
}
