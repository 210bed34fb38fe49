//! The notes that stand: open blockers, and decisions that nothing has replaced. Each segment has labelled those
//! that stand within it, so only what one segment does to another is left to work out.

use std::collections::BTreeSet;

use agent_board_core::items::{self, Header, Log, Standing};
use agent_board_core::state::{self, Logged};
use agent_board_core::{Entry, Kind, Query, Timestamp, posting};
use agent_board_host::{Error, Exit, Result};

use super::parts::Reader;
use crate::label;
use crate::segments::{Facts, Rows, Segment};

impl Reader<'_> {
    /// The newest `limit` matches among the notes that stand, and how many there are in all.
    pub fn select_standing(
        &self,
        sort: Standing,
        query: &Query,
        limit: usize,
    ) -> Result<(Vec<Facts>, usize)> {
        let standing = match sort {
            Standing::Blockers(now) => self.open_blocker_rows(now)?,
            Standing::Decisions => self.unclosed_rows(label::STANDING_DECISION)?,
        };
        self.select_among(&standing, query, limit)
    }

    /// The blockers that are open by this machine's clock.
    pub fn open_blockers(&self, query: &Query, limit: usize) -> Result<(Vec<Facts>, usize)> {
        self.select_standing(Standing::Blockers(self.local.now()), query, limit)
    }

    /// The matches among the digest's open blockers, which go by no clock, and how many are open in all.
    pub(super) fn unclosed_blockers(&self, query: &Query) -> Result<(Vec<Facts>, usize)> {
        let open = self.unclosed_rows(label::OPEN_BLOCKER)?;
        Ok((self.select_among(&open, query, usize::MAX)?.0, open.iter().map(Rows::count).sum()))
    }

    fn select_among(&self, among: &[Rows], query: &Query, limit: usize) -> Result<(Vec<Facts>, usize)> {
        self.select(limit, &|number, segment| {
            let mut rows = segment.matching(query)?;
            rows.keep_only(&among[number]);
            Ok(rows)
        })
    }

    fn open_blocker_rows(&self, now: Timestamp) -> Result<Vec<Rows>> {
        let mut ahead = Query::default();
        ahead.since = Some(posting::horizon(now).plus(1));
        if !self.search(&ahead, usize::MAX)?.0.iter().any(state::bears_on_blockers) {
            return self.unclosed_rows(label::OPEN_BLOCKER);
        }
        let mut rows: Vec<Rows> =
            self.parts.iter().map(|part| Rows::none(part.segment.header.rows)).collect();
        let events = self.labelled(&[label::EVENT])?;
        for blocker in items::open_blockers_at(events.iter().rev(), now) {
            rows[blocker.segment].insert(blocker.row);
        }
        Ok(rows)
    }

    /// For each part, the rows with this label that no entry of another part closes. It is always the small parts
    /// that are gone through: their notes, and then what they close in the largest.
    fn unclosed_rows(&self, standing: &str) -> Result<Vec<Rows>> {
        let labelled = self.parts.iter().map(|part| Ok(part.visible(part.segment.labelled(&[standing])?)));
        let mut all: Vec<Rows> = labelled.collect::<Result<_>>()?;
        let Some(largest) = (0..all.len()).max_by_key(|number| self.parts[*number].segment.header.rows)
        else {
            return Ok(all);
        };
        for (number, part) in self.parts.iter().enumerate().filter(|(number, _)| *number != largest) {
            for row in Vec::from_iter(all[number].descending()) {
                if !items::closers(self, &Header::of(&part.segment.facts(row)?))?.is_empty() {
                    all[number].remove(row);
                }
            }
            for row in part.visible(part.segment.labelled(&[label::EVENT])?).descending() {
                let closer = part.segment.facts(row)?;
                close_in(&self.parts[largest].segment, &mut all[largest], &closer)?;
            }
        }
        Ok(all)
    }

    /// The ids of the blockers that would be open but for this entry, newest first. The reader need not have it.
    pub fn closed_by(&self, entry: &Entry) -> Result<Vec<String>> {
        let mut candidates = Vec::new();
        for id in &entry.resolves {
            candidates.extend(self.find(id)?.filter(|facts| facts.kind == Kind::Blocker));
        }
        if entry.kind == Kind::Done && !entry.packages.is_empty() {
            let mut query = Query::default();
            query.packages.clone_from(&entry.packages);
            query.kinds.push(Kind::Blocker);
            candidates.extend(self.search(&query, usize::MAX)?.0);
        }
        let mut closed = BTreeSet::new();
        for blocker in candidates.iter().filter(|blocker| blocker.id() < entry.id.as_str()) {
            let horizon = posting::horizon(self.local.now());
            let closers = items::closers(self, &Header::of(blocker))?;
            if closers.iter().all(|closer| closer.id == entry.id || closer.ts > horizon) {
                closed.insert(blocker.id().to_owned());
            }
        }
        Ok(closed.into_iter().rev().collect())
    }
}

/// Takes out of `standing` the rows of a segment that an entry from elsewhere closes.
fn close_in(segment: &Segment, standing: &mut Rows, closer: &Facts) -> Result {
    for id in closer.resolves().filter(|id| *id < closer.id()) {
        segment.find(id)?.inspect(|resolved| standing.remove(resolved.row));
    }
    if closer.kind == Kind::Done && closer.packages().next().is_some() {
        let mut query = Query::default();
        query.packages = closer.packages().map(str::to_owned).collect();
        let mut on_its_items = segment.matching(&query)?;
        on_its_items.keep_only(standing);
        for row in on_its_items.descending() {
            let note = segment.facts(row)?;
            if note.kind == Kind::Blocker && note.id() < closer.id() {
                standing.remove(row);
            }
        }
    }
    Ok(())
}

fn headers(found: Vec<Facts>) -> Vec<Header> {
    found.iter().map(Header::of).collect()
}

/// The core folds work items from this, and finds what closes a note.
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
