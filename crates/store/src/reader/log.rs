//! A reader as the log that the core's work items are folded from.

use std::collections::BTreeSet;

use agent_board_core::items::{Header, Log, Standing};
use agent_board_core::{Entry, Query};
use agent_board_host::{Error, Exit, Result};

use super::{Reader, Shown};
use crate::index::{Facts, label};

fn headers(found: Vec<Facts>) -> Vec<Header> {
    found.iter().map(Header::of).collect()
}

impl Log for Reader<'_> {
    type Error = Error;

    fn refusal_in(error: Error) -> Result<String> {
        if error.exit == Exit::No { Ok(format!("{}; {}", error.message, error.hint)) } else { Err(error) }
    }

    fn newest(&self, query: &Query, limit: usize) -> Result<Vec<Header>> {
        Ok(headers(self.search(query, limit)?.0))
    }

    fn standing(&self, sort: Standing, query: &Query, limit: usize) -> Result<(Vec<Header>, usize)> {
        let (found, total) = self.select_standing(sort, query, limit)?;
        Ok((headers(found), total))
    }

    fn resolving(&self, ids: &[&str]) -> Result<Vec<Header>> {
        let labels: Vec<String> = ids.iter().map(|id| label::resolves(id)).collect();
        self.labelled(&labels.iter().map(String::as_str).collect::<Vec<_>>()).map(headers)
    }

    fn newest_resolving(&self, limit: usize) -> Result<Vec<Header>> {
        Ok(headers(self.select(limit, &|_, segment| segment.labelled(&[label::RESOLVING]))?.0))
    }

    fn untrusted(&self, notes: &[Header]) -> Result<BTreeSet<String>> {
        if !self.policy().is_some_and(|policy| policy.is_required) {
            return Ok(BTreeSet::new());
        }
        let found =
            notes.iter().filter_map(|note| self.find(&note.id).transpose()).collect::<Result<Vec<_>>>()?;
        let trusted: BTreeSet<String> =
            self.trusted_entries(&found)?.into_iter().map(|entry| entry.id).collect();
        Ok(notes.iter().map(|note| note.id.clone()).filter(|id| !trusted.contains(id)).collect())
    }

    fn entry(&self, id: &str) -> Result<Option<Entry>> {
        Ok(self.get(id)?.map(|stored| stored.entry))
    }

    fn is_taken(&self, id: &str) -> Result<bool> {
        Reader::is_taken(self, id)
    }
}

impl Reader<'_> {
    /// The entry with this id, and its verdict.
    pub fn shown_by_id(&self, id: &str) -> Result<Option<Shown>> {
        Ok(self.shown(&self.find(id)?)?.pop())
    }
}
