//! The work items as they were last folded, and the file in which they are saved.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use agent_board_core::cards::Cards;
use agent_board_core::items::{Damaged, Records};
use agent_board_host::disk::Keep;
use agent_board_host::state::{Cache, StateDirs};
use agent_board_host::{Host, Result, short_hash};
use borsh::{BorshDeserialize, BorshSerialize};

use crate::outdated::outdated;
use crate::segments::pages::Pages;
use crate::segments::{FORMAT, pages};

/// The file starts with the lengths of its first two parts, in four bytes each.
const LENGTHS: usize = 8;

/// What a fold was made from. The difference between two of these is what has changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Coverage {
    /// The large segment, and the settings that bear on every item. Where it differs, all is folded again.
    pub base: String,
    /// A line for each entry that is not simply a row of that segment: a mark, a space, and its facts.
    pub exceptions: BTreeSet<String>,
    /// Where signatures are required: the state of each day's signatures.
    pub signatures: BTreeMap<String, String>,
    /// The state of the folder with the contracts. It is empty where that is unknown, and then equals nothing.
    pub contracts: String,
}

/// A board's cards and records.
#[derive(Clone, Default)]
pub struct Folded {
    pub coverage: Coverage,
    pub cards: Rc<Cards>,
    pub records: Records,
}

impl Folded {
    fn path(state: &StateDirs, name: &str) -> String {
        let key = short_hash(&format!("{FORMAT} {} {name}", env!("CARGO_PKG_VERSION")));
        format!("{}/{key}.items", state.cache(Cache::Index))
    }

    /// The saved fold of this base, if there is one.
    pub(crate) fn open(host: Host, state: &StateDirs, name: &str, base: &str) -> Option<Folded> {
        let file = host.files.open(&Folded::path(state, name)).ok()?;
        let pages = Pages::Disk { file, cached: Default::default() };
        let (coverage_len, cards_len): (u32, u32) = borsh::from_slice(&pages.read(0..LENGTHS).ok()?).ok()?;
        let cards_at = LENGTHS + coverage_len as usize;
        let records_at = cards_at + cards_len as usize;

        let coverage: Coverage = borsh::from_slice(&pages.read(LENGTHS..cards_at).ok()?).ok()?;
        if coverage.base != base {
            return None;
        }
        let cards = Cards::decode(pages.read(cards_at..records_at).ok()?.into_owned()).ok()?;
        let read = move |range: Range<usize>| {
            let bytes = pages.read(records_at + range.start..records_at + range.end);
            bytes.map(|bytes| bytes.into_owned()).map_err(|_| Damaged)
        };
        Some(Folded { coverage, cards: Rc::new(cards), records: Records::decode(Box::new(read)).ok()? })
    }

    /// Gives the same fold, with nothing unsaved. A failed write costs only time.
    pub(crate) fn save(self, host: Host, state: &StateDirs, name: &str) -> Result<Folded> {
        let coverage = borsh::to_vec(&self.coverage).map_err(|_| outdated())?;
        let cards = self.cards.encode().map_err(|_| outdated())?;
        let records = self.records.encode()?;
        let lengths = [coverage.len() as u32, cards.len() as u32].map(u32::to_le_bytes).concat();
        let parts = [&lengths, &coverage, &cards, &records];
        let sealed = pages::seal(parts.into_iter(), parts.iter().map(|part| part.len()).sum());
        let _ = host.replace(&Folded::path(state, name), &sealed, Keep::Disposable);
        let records = Records::decode(Box::new(move |range| Ok(records[range].to_vec())))?;
        Ok(Folded { records, ..self })
    }
}
