//! The records of a whole board: those that were saved, and those that have been folded again since.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use borsh::{BorshDeserialize, BorshSerialize};
use sha2::{Digest, Sha256};

use super::fold::Fold;
use super::item::Rank;
use super::log::on_items;
use super::record::Record;
use super::{Header, Log};
use crate::cards::Refusal;
use crate::state::Logged;
use crate::{Kind, Timestamp};

/// For more work items than this, one pass over the log is faster than a search for each one's entries.
const MOST_REFOLDED: usize = 2000;

/// Stands for a work item's id or an agent's name, in any letter case, where a string would cost too much.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) struct Key(u64);

impl Key {
    pub fn of(name: &str) -> Key {
        let hash = Sha256::digest(name.to_ascii_lowercase());
        Key(hash.first_chunk().copied().map_or(0, u64::from_le_bytes))
    }
}

/// Enough of a record to choose it among many thousands, without decoding any.
#[derive(Debug, Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(super) struct Outline {
    pub has_card: bool,
    pub key: Key,
    holder: Option<Key>,
    pub last_turn: Option<Timestamp>,
    /// Its place in `status`, where it has no card.
    rank: Rank,
    /// When its hold lapses, and its place from then on.
    lapse: Option<(Timestamp, Rank)>,
}

impl Outline {
    fn of(record: &Record) -> Outline {
        let lapse = record.lapses_at().map(|time| {
            let mut lapsed = record.clone();
            lapsed.lapse_by(time);
            (time, lapsed.plain_rank())
        });
        Outline {
            has_card: record.has_card,
            key: Key::of(&record.package),
            holder: record.holder.as_ref().map(|holder| Key::of(&holder.actor.agent)),
            last_turn: record.last_turn,
            rank: record.plain_rank(),
            lapse,
        }
    }

    fn lapsed_rank(&self, now: Timestamp) -> Option<Rank> {
        self.lapse.filter(|(time, _)| *time <= now).map(|(_, rank)| rank)
    }

    pub fn rank_at(&self, now: Timestamp) -> Rank {
        self.lapsed_rank(now).unwrap_or(self.rank)
    }

    pub fn holder_at(&self, now: Timestamp) -> Option<Key> {
        if self.lapsed_rank(now).is_some() { None } else { self.holder }
    }
}

/// Saved records cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Damaged;

impl From<Damaged> for Refusal {
    fn from(Damaged: Damaged) -> Refusal {
        Refusal::new("damaged", "the saved work items cannot be read", "fold the board again")
    }
}

/// Reads a part of the bytes that [`Records::encode`] gave second.
pub type ReadBodies = Box<dyn Fn(Range<usize>) -> Result<Vec<u8>, Damaged>>;

struct Saved {
    /// Those with cards lie together, since listings read them all. Each half is in the order of its keys.
    outlines: Vec<Outline>,
    /// Where each record's bytes end.
    ends: Vec<u32>,
    read: ReadBodies,
}

impl Saved {
    fn bounds(&self, place: usize) -> Range<usize> {
        place.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[place] as usize
    }

    fn record(&self, place: usize) -> Result<Record, Damaged> {
        borsh::from_slice(&(self.read)(self.bounds(place))?).map_err(|_| Damaged)
    }

    fn find(&self, key: Key) -> Option<usize> {
        let in_half =
            |has_card| self.outlines.binary_search_by_key(&(has_card, key), |at| (at.has_card, at.key));
        in_half(true).or_else(|_| in_half(false)).ok()
    }
}

/// The record of every work item of a board.
#[derive(Clone, Default)]
pub struct Records {
    saved: Option<Rc<Saved>>,
    /// These hide the saved ones. An item that nothing names any more has `None`.
    newer: BTreeMap<Key, Option<Rc<(Outline, Record)>>>,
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
        let held = self.select(|outline| {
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
        let key = Key::of(package);
        if let Some(newer) = self.newer.get(&key) {
            return Ok(newer.as_ref().map(|newer| newer.1.clone()));
        }
        self.saved.as_ref().and_then(|saved| Some(saved.record(saved.find(key)?))).transpose()
    }

    /// The places of the saved records that no newer one hides, with their outlines.
    fn still_saved(&self) -> impl Iterator<Item = (usize, &Outline)> {
        let outlines = self.saved.iter().flat_map(|saved| &saved.outlines).enumerate();
        outlines.filter(|(_, outline)| !self.newer.contains_key(&outline.key))
    }

    /// In no particular order.
    pub(super) fn outlines(&self) -> impl Iterator<Item = &Outline> {
        let newer = self.newer.values().flatten().map(|newer| &newer.0);
        self.still_saved().map(|(_, outline)| outline).chain(newer)
    }

    /// In no particular order.
    pub(super) fn select(&self, is_wanted: impl Fn(&Outline) -> bool) -> Result<Vec<Record>, Damaged> {
        let newer = self.newer.values().flatten().filter(|newer| is_wanted(&newer.0));
        let mut found: Vec<Record> = newer.map(|newer| newer.1.clone()).collect();
        let Some(saved) = &self.saved else { return Ok(found) };
        for (place, outline) in saved.outlines.iter().enumerate() {
            if is_wanted(outline) && !self.newer.contains_key(&outline.key) {
                found.push(saved.record(place)?);
            }
        }
        Ok(found)
    }

    /// Every record, by its id. Two tables that are equal in this give the same answers.
    pub fn all(&self) -> Result<Vec<Record>, Damaged> {
        let mut records = self.select(|_| true)?;
        records.sort_by(|a, b| a.package.cmp(&b.package));
        Ok(records)
    }

    /// How many records have been folded since these were saved.
    pub fn unsaved(&self) -> usize {
        self.newer.len()
    }

    /// The outlines, which are read whole, and the records, which are read one at a time.
    pub fn encode(&self) -> Result<(Vec<u8>, Vec<u8>), Damaged> {
        let old_bodies = match &self.saved {
            Some(saved) => (saved.read)(0..saved.ends.last().map_or(0, |end| *end as usize))?,
            None => Vec::new(),
        };
        let mut rows: Vec<(Outline, std::borrow::Cow<[u8]>)> = Vec::new();
        if let Some(saved) = &self.saved {
            rows.extend(
                self.still_saved().map(|(place, outline)| (*outline, old_bodies[saved.bounds(place)].into())),
            );
        }
        for newer in self.newer.values().flatten() {
            rows.push((newer.0, borsh::to_vec(&newer.1).map_err(|_| Damaged)?.into()));
        }
        rows.sort_by_key(|(outline, _)| (outline.has_card, outline.key));

        let mut bodies = Vec::with_capacity(rows.iter().map(|(_, body)| body.len()).sum());
        let mut ends = Vec::new();
        for (_, body) in &rows {
            bodies.extend_from_slice(body);
            ends.push(bodies.len() as u32);
        }
        let outlines: Vec<Outline> = rows.iter().map(|(outline, _)| *outline).collect();
        Ok((borsh::to_vec(&(outlines, ends)).map_err(|_| Damaged)?, bodies))
    }

    /// The reverse of [`Records::encode`].
    pub fn decode(outlines: &[u8], read: ReadBodies) -> Result<Records, Damaged> {
        let (outlines, ends) = borsh::from_slice(outlines).map_err(|_| Damaged)?;
        Ok(Records { saved: Some(Rc::new(Saved { outlines, ends, read })), newer: BTreeMap::new() })
    }
}
