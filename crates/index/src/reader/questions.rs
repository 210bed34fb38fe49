//! What can be asked of a reader. Every list runs newest first.

use std::collections::BTreeSet;

use agent_board_core::items::is_landed_as;
use agent_board_core::state::Logged;
use agent_board_core::{Entry, Query, Timestamp, id, state};
use agent_board_host::{Error, ErrorKind, Result};
use rustc_hash::FxHashSet;

use super::parts::Reader;
use crate::label;
use crate::segments::{Facts, Rows, Segment};

impl Reader<'_> {
    /// The newest `limit` of the rows that `pick` picks in each segment, given with its place, and how many it picks.
    pub(super) fn select(
        &self,
        limit: usize,
        pick: &dyn Fn(usize, &Segment) -> Result<Rows>,
    ) -> Result<(Vec<Facts>, usize)> {
        let mut found = Vec::new();
        let mut total = 0;
        for (number, part) in self.parts.iter().enumerate() {
            let rows = part.visible(pick(number, &part.segment)?);
            total += rows.count();
            for row in rows.descending().take(limit) {
                found.push(self.facts(number, row)?);
            }
        }
        found.sort_by(|a, b| b.id().cmp(a.id()));
        found.truncate(limit);
        Ok((found, total))
    }

    /// The newest `limit` matches, and how many there are in all.
    pub fn search(&self, query: &Query, limit: usize) -> Result<(Vec<Facts>, usize)> {
        self.select(limit, &|_, segment| segment.matching(query))
    }

    /// Every entry with any of these labels: those of `Entry::labels`, or the index's own.
    pub fn labelled(&self, labels: &[&str]) -> Result<Vec<Facts>> {
        Ok(self.select(usize::MAX, &|_, segment| segment.labelled(labels))?.0)
    }

    /// The entry that a person means by an id, a file name, or the end of an id.
    pub fn identify(&self, given: &str) -> Result<Facts> {
        let end = &id::typed_end(given);
        let candidates = match label::id_end(end) {
            Some(label) => self.labelled(&[&label])?,
            None if end.is_empty() => Vec::new(),
            None => self.search(&Query::default(), usize::MAX)?.0,
        };
        let mut found: Vec<Facts> =
            candidates.into_iter().filter(|facts| facts.id().to_ascii_lowercase().ends_with(end)).collect();
        if found.len() > 1 {
            let newest: Vec<&str> = found.iter().take(5).map(Facts::id).collect();
            let hint = format!("give more of the id; the newest are {}", newest.join(", "));
            return Err(Error::refused(
                ErrorKind::AmbiguousId,
                format!("{} entries end in {given}", found.len()),
                hint,
            ));
        }
        let hint = "find it with `agent-board search`; --fetch gets the newest notes";
        found
            .pop()
            .ok_or_else(|| Error::refused(ErrorKind::NotFound, format!("no entry is called {given}"), hint))
    }

    /// Each active agent's latest entry.
    pub fn active(&self, now: Timestamp) -> Result<Vec<Facts>> {
        let mut query = Query::default();
        query.since = Some(state::active_since(now));
        let mut latest = Vec::new();
        for (number, part) in self.parts.iter().enumerate() {
            let mut agents = FxHashSet::default();
            for row in part.visible(part.segment.matching(&query)?).descending() {
                let facts = self.facts(number, row)?;
                if agents.insert(facts.agent_slug().into_owned()) {
                    latest.push(facts);
                }
            }
        }
        latest.sort_by(|a, b| a.id().cmp(b.id()));
        Ok(state::active(&latest, now).into_iter().cloned().collect())
    }

    /// Every entry whose id starts with these digits.
    pub(super) fn with_id_start(&self, start: &str) -> Result<Vec<Facts>> {
        let pick = |_, segment: &Segment| {
            let mut rows = Rows::none(segment.header.rows);
            (segment.first_row_from(start)?..segment.first_row_from(&format!("{start}~"))?)
                .for_each(|row| rows.insert(row));
            Ok(rows)
        };
        Ok(self.select(usize::MAX, &pick)?.0)
    }

    /// Whether an entry has this id, or a file that does not parse and still must not be overwritten.
    pub fn is_taken(&self, id: &str) -> Result<bool> {
        let mut skipped = self.parts.iter().flat_map(|part| &part.segment.header.skipped);
        Ok(skipped.any(|name| name.strip_suffix(".md") == Some(id)) || self.find(id)?.is_some())
    }

    /// The entry under an id that the board lacks.
    pub fn with_free_id(&self, entry: Entry) -> Result<Entry> {
        entry.with_free_id(|candidate| self.is_taken(&candidate.id))
    }

    /// Whether something other than a copy of this note has its id.
    pub fn holds_another(&self, note: &Entry) -> Result<bool> {
        match self.get(&note.id)? {
            Some(there) => Ok(!is_landed_as(note, &there.entry) && !note.redacts(&there.entry)),
            None => self.is_taken(&note.id),
        }
    }

    /// The note itself, unless the board has a redacted copy of it.
    pub fn current_copy(&self, note: Entry) -> Result<Entry> {
        Ok(self.get(&note.id)?.map(|stored| stored.entry).filter(|copy| copy.redacts(&note)).unwrap_or(note))
    }

    /// How many files do not parse, and have no copy that does.
    pub fn skipped(&self) -> Result<usize> {
        let names: BTreeSet<&String> =
            self.parts.iter().flat_map(|part| &part.segment.header.skipped).collect();
        let mut count = 0;
        for name in names {
            let copy = name.strip_suffix(".md").map(|id| self.find(id)).transpose()?.flatten();
            count += usize::from(copy.is_none());
        }
        Ok(count)
    }
}
