//! Printing a list of notes.

use agent_board_core::Entry;
use agent_board_core::items::closing;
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
        Listing::of(reader, reader.shown(&found)?, total)
    }

    /// Each decision among the entries gets its ending, so that nobody acts on one that no longer stands.
    pub fn of(reader: &Reader, mut entries: Vec<Shown>, total: usize) -> Result<Listing> {
        for shown in entries.iter_mut().filter(|shown| shown.entry.is_decision()) {
            shown.ended = closing(reader, &shown.entry, reader.now())?;
        }
        Ok(Listing { entries, total })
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
        self.say_endings(context);
    }

    /// Says what replaced or closed its notes. Standard output keeps one line for each, which scripts parse.
    pub fn say_endings(&self, context: &Context) {
        for shown in self.entries.iter().filter(|_| !context.console.is_json) {
            if let Some(ended) = &shown.ended {
                context.console.say(&format!("{} was {} by {}", shown.entry.id, ended.how, ended.by));
            }
        }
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
