//! The work items as they were last folded, and the file in which they are saved.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use agent_board_core::cards::Cards;
use agent_board_core::items::{Damaged, Records};
use agent_board_host::disk::Keep;
use agent_board_host::{Result, short_hash};
use borsh::{BorshDeserialize, BorshSerialize};

use super::layer::FORMAT;
use super::outdated;
use super::pages::{self, Pages};
use crate::Workspace;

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
    fn path(workspace: &Workspace, name: &str) -> String {
        let key = short_hash(&format!("{FORMAT} {} {name}", env!("CARGO_PKG_VERSION")));
        workspace.state().cache(&format!("index/{key}.items"))
    }

    /// The saved fold of this base, if there is one.
    pub(crate) fn open(workspace: &Workspace, name: &str, base: &str) -> Option<Folded> {
        let file = workspace.host.files.open(&Folded::path(workspace, name)).ok()?;
        let pages = Pages::Disk { file, cached: Default::default() };
        let (head_len, outlines_len): (u32, u32) = borsh::from_slice(&pages.read(0..LENGTHS).ok()?).ok()?;
        let outlines_at = LENGTHS + head_len as usize;
        let bodies_at = outlines_at + outlines_len as usize;

        let head = pages.read(LENGTHS..outlines_at).ok()?.into_owned();
        let mut head = head.as_slice();
        let coverage = Coverage::deserialize(&mut head).ok().filter(|coverage| coverage.base == base)?;
        let cards = Rc::new(Cards::deserialize(&mut head).ok()?);
        let outlines = pages.read(outlines_at..bodies_at).ok()?.into_owned();
        let read = move |range: Range<usize>| {
            let bytes = pages.read(bodies_at + range.start..bodies_at + range.end);
            bytes.map(|bytes| bytes.into_owned()).map_err(|_| Damaged)
        };
        Some(Folded { coverage, cards, records: Records::decode(&outlines, Box::new(read)).ok()? })
    }

    /// Gives the same fold, with nothing unsaved. A failed write costs only time.
    pub(crate) fn save(self, workspace: &Workspace, name: &str) -> Result<Folded> {
        let head = borsh::to_vec(&(&self.coverage, &*self.cards)).map_err(|_| outdated())?;
        let (outlines, bodies) = self.records.encode()?;
        let lengths = [head.len() as u32, outlines.len() as u32].map(u32::to_le_bytes).concat();
        let parts = [lengths, head, outlines.clone(), bodies.clone()];
        let len = parts.iter().map(Vec::len).sum();
        let sealed = pages::seal(parts.into_iter(), len);
        let _ = workspace.host.replace(&Folded::path(workspace, name), &sealed, Keep::Disposable);
        let records = Records::decode(&outlines, Box::new(move |range| Ok(bodies[range].to_vec())))?;
        Ok(Folded { records, ..self })
    }
}
