//! The records of a whole board: those that were saved, and those that have been folded again since.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::fold::Fold;
use super::log::on_items;
use super::outline::{Key, Outline};
use super::record::Record;
use super::saved::{Damaged, ReadBytes, Row, Saved};
use super::{Header, Log};
use crate::state::Logged;
use crate::{Kind, Timestamp};

/// For more work items than this, one pass over the log is faster than a search for each one's entries.
const MOST_REFOLDED: usize = 2000;

/// The record of every work item of a board.
#[derive(Clone, Default)]
pub struct Records {
    saved: Option<Rc<Saved>>,
    /// These hide the saved ones. An item that nothing names any more has `None`.
    newer: FxHashMap<Key, Option<Rc<(Outline, Record)>>>,
}

impl Records {
    /// Folds a whole board.
    pub fn fold<L: Log>(fold: &Fold<L>) -> Result<Records, L::Error> {
        let mut records = Records::default();
        records.put(fold.all()?);
        Ok(records)
    }

    /// Folds again only the work items that a change touches. `changed` are the entries that have come, gone or
    /// been altered since the last fold, and `cards` the ids of the cards that are not what they were.
    pub fn update<L: Log>(
        &mut self,
        fold: &Fold<L>,
        changed: &[Header],
        cards: &BTreeSet<String>,
    ) -> Result<(), L::Error> {
        let mut touched = self.touched_by(fold.log, changed)?;
        touched.extend(cards.iter().cloned());
        if touched.len() > MOST_REFOLDED {
            *self = Records::fold(fold)?;
            return Ok(());
        }
        let touched: Vec<&str> = touched.iter().map(String::as_str).collect();
        let records = fold.some(&touched)?;
        self.newer.extend(touched.into_iter().map(|package| (Key::of(package), None)));
        self.put(records);
        Ok(())
    }

    /// The ids, in lower case, of the work items to which these entries can make a difference.
    fn touched_by<L: Log>(&self, log: &L, changed: &[Header]) -> Result<BTreeSet<String>, L::Error> {
        let mut related = Vec::new();
        for id in changed.iter().flat_map(Logged::resolves) {
            related.extend(log.entry(id)?.as_ref().map(Header::of));
        }
        let finished: Vec<&str> =
            changed.iter().filter(|note| note.kind == Kind::Done).flat_map(Logged::packages).collect();
        if !finished.is_empty() {
            related.extend(log.all(&on_items(&finished, &[Kind::Blocker]))?);
        }
        let notes = || changed.iter().chain(&related);
        let agents: BTreeSet<Key> = notes().map(|note| Key::of(&note.agent)).collect();
        let mut touched: BTreeSet<String> =
            notes().flat_map(Logged::packages).map(str::to_ascii_lowercase).collect();

        // A note touches what its agent holds. One that lands late may also touch a hold that has ended since.
        let Some(earliest) = changed.iter().map(|note| note.ts).min() else { return Ok(touched) };
        let held = self.select(Some(earliest), |outline| {
            outline.holder.is_some_and(|holder| agents.contains(&holder))
                || outline.last_turn >= Some(earliest)
        })?;
        touched.extend(held.into_iter().map(|record| record.package.to_ascii_lowercase()));
        Ok(touched)
    }

    fn put(&mut self, records: Vec<Record>) {
        for record in records {
            let outline = Outline::of(&record);
            self.newer.insert(outline.key, Some(Rc::new((outline, record))));
        }
    }

    pub(super) fn get(&self, package: &str) -> Result<Option<Record>, Damaged> {
        self.find(Key::of(package))
    }

    pub(super) fn find(&self, key: Key) -> Result<Option<Record>, Damaged> {
        if let Some(newer) = self.newer.get(&key) {
            return Ok(newer.as_ref().map(|newer| newer.1.clone()));
        }
        self.saved.as_ref().map_or(Ok(None), |saved| saved.find(key))
    }

    /// Shows `visit` the saved rows that are in play since a time, and that no newer record hides.
    fn scan_saved(&self, since: Option<Timestamp>, mut visit: impl FnMut(Row)) -> Result<(), Damaged> {
        let Some(saved) = &self.saved else { return Ok(()) };
        saved.scan(since, |row| {
            if !self.newer.contains_key(&row.0.key) {
                visit(row);
            }
        })
    }

    /// Shows `visit` the outline of each item that is [in play](Outline::is_in_play_since), in no particular order.
    pub(super) fn for_each_outline(
        &self,
        since: Option<Timestamp>,
        mut visit: impl FnMut(&Outline),
    ) -> Result<(), Damaged> {
        let newer = self.newer.values().flatten().map(|newer| &newer.0);
        newer.filter(|outline| outline.is_in_play_since(since)).for_each(&mut visit);
        self.scan_saved(since, |(outline, _)| visit(&outline))
    }

    /// The wanted records among those.
    pub(super) fn select(
        &self,
        since: Option<Timestamp>,
        is_wanted: impl Fn(&Outline) -> bool,
    ) -> Result<Vec<Record>, Damaged> {
        let mut keys = Vec::new();
        self.for_each_outline(since, |outline| keys.extend(is_wanted(outline).then_some(outline.key)))?;
        keys.into_iter().filter_map(|key| self.find(key).transpose()).collect()
    }

    /// Every record, by its id. Two tables that are equal in this give the same answers.
    pub fn all(&self) -> Result<Vec<Record>, Damaged> {
        let mut records = self.select(None, |_| true)?;
        records.sort_by(|a, b| a.package.cmp(&b.package));
        Ok(records)
    }

    /// How many records have been folded since these were saved.
    pub fn unsaved(&self) -> usize {
        self.newer.len()
    }

    /// All the records as bytes.
    pub fn encode(&self) -> Result<Vec<u8>, Damaged> {
        let mut rows = Vec::new();
        self.scan_saved(None, |row| rows.push(row))?;
        let end = rows.last().map_or(0, |(_, place)| place.bounds().end);
        let old = self.saved.as_ref().map_or(Ok(Vec::new()), |saved| saved.record_bytes(0..end))?;
        let mut new = Vec::new();
        for newer in self.newer.values().flatten() {
            new.push((newer.0, borsh::to_vec(&newer.1).map_err(|_| Damaged)?));
        }
        let kept = rows.iter().map(|(outline, place)| (*outline, &old[place.bounds()]));
        let new = new.iter().map(|(outline, record)| (*outline, record.as_slice()));
        Saved::encode(kept.chain(new).collect()).map_err(|_| Damaged)
    }

    /// The reverse of [`Records::encode`].
    pub fn decode(read: ReadBytes) -> Result<Records, Damaged> {
        Ok(Records { saved: Some(Rc::new(Saved::open(read)?)), newer: FxHashMap::default() })
    }
}
