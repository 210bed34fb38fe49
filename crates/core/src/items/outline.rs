//! What is known of a record without decoding it.

use borsh::{BorshDeserialize, BorshSerialize};
use sha2::{Digest, Sha256};

use super::item::Rank;
use super::record::Record;
use crate::Timestamp;

/// Stands for a work item's id or an agent's name, in any letter case, where a string would cost too much.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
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
    pub key: Key,
    pub has_card: bool,
    pub holder: Option<Key>,
    pub last_turn: Option<Timestamp>,
    /// Its place in `status`, where it has no card.
    rank: Rank,
    /// When its hold lapses, and its place from then on.
    lapse: Option<(Timestamp, Rank)>,
}

impl Outline {
    pub fn of(record: &Record) -> Outline {
        let lapse = record.lapses_at().map(|time| {
            let mut lapsed = record.clone();
            lapsed.lapse_by(time);
            (time, lapsed.plain_rank())
        });
        Outline {
            key: Key::of(&record.package),
            has_card: record.has_card,
            holder: record.holder.as_ref().map(|holder| Key::of(&holder.actor.agent)),
            last_turn: record.last_turn,
            rank: record.plain_rank(),
            lapse,
        }
    }

    /// Whether it has a holder, even a silent one, or a hold on it has ended since then. With `None`, any item is.
    pub fn is_in_play_since(&self, since: Option<Timestamp>) -> bool {
        self.holder.is_some() || self.last_turn >= since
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
