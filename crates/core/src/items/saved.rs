//! Records as bytes. A command reads few of them, so nothing is read before it is asked for.
//!
//! | Part | Has, for each record | In the order of |
//! |---|---|---|
//! | two indexes: items with cards, and the rest | its key and its place | keys |
//! | rows | its outline and its place | [`Outline::is_in_play_since`]: held items first, and then the latest turns |
//! | records | the record itself | rows |

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};

use super::outline::{Key, Outline};
use super::record::Record;
use crate::Timestamp;
use crate::cards::Refusal;

/// The bytes start with the number of keys in each index.
const HEAD_BYTES: usize = 8;
const INDEX_ENTRY_BYTES: usize = 16;
/// Room for the largest [`Row`].
const ROW_BYTES: usize = 62;
const ROWS_IN_A_READ: usize = 512;

/// Saved records cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Damaged;

impl From<Damaged> for Refusal {
    fn from(Damaged: Damaged) -> Refusal {
        Refusal::new("damaged", "the saved work items cannot be read", "fold the board again")
    }
}

/// Reads a part of the bytes that [`Records::encode`](super::Records::encode) gave.
pub type ReadBytes = Box<dyn Fn(Range<usize>) -> Result<Vec<u8>, Damaged>>;

/// Where a record lies among the records.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub(super) struct Place {
    start: u32,
    len: u32,
}

impl Place {
    pub fn bounds(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

pub(super) type Row = (Outline, Place);

fn decode<T: BorshDeserialize>(mut bytes: &[u8]) -> Result<T, Damaged> {
    T::deserialize(&mut bytes).map_err(|_| Damaged)
}

struct Index {
    bounds: Range<usize>,
    bytes: OnceCell<Result<Vec<u8>, Damaged>>,
}

pub(super) struct Saved {
    /// The items with cards come first, so that a command about cards leaves the other index unread.
    indexes: [Index; 2],
    rows: Range<usize>,
    read: ReadBytes,
}

impl Saved {
    /// The bytes of these outlines, each with its encoded record.
    pub fn encode(mut records: Vec<(Outline, &[u8])>) -> std::io::Result<Vec<u8>> {
        records.sort_by_key(|(outline, _)| Reverse((outline.holder.is_some(), outline.last_turn)));
        let mut rows = vec![0; records.len() * ROW_BYTES];
        let mut with_cards = Vec::new();
        let mut others = Vec::new();
        let mut start = 0;
        for (mut room, (outline, record)) in rows.chunks_mut(ROW_BYTES).zip(&records) {
            let place = Place { start, len: record.len() as u32 };
            (outline, place).serialize(&mut room)?;
            let index = if outline.has_card { &mut with_cards } else { &mut others };
            index.push((outline.key, place));
            start += place.len;
        }

        let mut bytes = borsh::to_vec(&[with_cards.len() as u32, others.len() as u32])?;
        bytes.reserve_exact(records.len() * INDEX_ENTRY_BYTES + rows.len() + start as usize);
        for mut index in [with_cards, others] {
            index.sort_unstable_by_key(|(key, _)| *key);
            index.iter().try_for_each(|entry| entry.serialize(&mut bytes))?;
        }
        bytes.extend_from_slice(&rows);
        records.iter().for_each(|(_, record)| bytes.extend_from_slice(record));
        Ok(bytes)
    }

    pub fn open(read: ReadBytes) -> Result<Saved, Damaged> {
        let counts = decode::<[u32; 2]>(&read(0..HEAD_BYTES)?)?.map(|count| count as usize);
        let mut end = HEAD_BYTES;
        let indexes = counts.map(|count| {
            let start = end;
            end += count * INDEX_ENTRY_BYTES;
            Index { bounds: start..end, bytes: OnceCell::new() }
        });
        let rows = end..end + counts.iter().sum::<usize>() * ROW_BYTES;
        Ok(Saved { indexes, rows, read })
    }

    /// Shows `visit` the rows that are in play since a time, or with `None` every row.
    pub fn scan(&self, since: Option<Timestamp>, mut visit: impl FnMut(Row)) -> Result<(), Damaged> {
        let step = ROWS_IN_A_READ * ROW_BYTES;
        for start in self.rows.clone().step_by(step) {
            for bytes in (self.read)(start..self.rows.end.min(start + step))?.chunks(ROW_BYTES) {
                let row: Row = decode(bytes)?;
                if !row.0.is_in_play_since(since) {
                    return Ok(());
                }
                visit(row);
            }
        }
        Ok(())
    }

    pub fn find(&self, key: Key) -> Result<Option<Record>, Damaged> {
        for index in &self.indexes {
            let bytes = index.bytes.get_or_init(|| (self.read)(index.bounds.clone()));
            let (entries, _) = bytes.as_ref().map_err(|_| Damaged)?.as_chunks::<INDEX_ENTRY_BYTES>();
            if let Ok(found) = entries.binary_search_by_key(&Some(key), |entry| decode(entry).ok()) {
                let (_, place): (Key, Place) = decode(&entries[found])?;
                return self.record(place).map(Some);
            }
        }
        Ok(None)
    }

    pub fn record(&self, place: Place) -> Result<Record, Damaged> {
        decode(&self.record_bytes(place.bounds())?)
    }

    /// A part of the encoded records.
    pub fn record_bytes(&self, part: Range<usize>) -> Result<Vec<u8>, Damaged> {
        (self.read)(self.rows.end + part.start..self.rows.end + part.end)
    }
}
