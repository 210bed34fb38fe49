//! A file in pages that each end in a checksum, so that a reader verifies only what it reads.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use agent_board_host::{OpenFile, Result};
use rustc_hash::FxHashMap;

use crate::outdated::outdated;

const PAGE: usize = 4096;
const PAYLOAD: usize = PAGE - 8;
/// Reading a page again costs less than taking more memory from the system.
const MOST_CACHED_PAGES: usize = 128;

pub(crate) enum Pages {
    /// Just built, and so trusted.
    Memory(Vec<u8>),
    Disk {
        file: Box<dyn OpenFile>,
        cached: RefCell<FxHashMap<usize, Vec<u8>>>,
    },
}

/// The parts, which have `len` bytes in all, as a file stores them.
pub(crate) fn seal(parts: impl Iterator<Item = impl AsRef<[u8]>>, len: usize) -> Vec<u8> {
    let mut sealed = Vec::with_capacity(len.div_ceil(PAYLOAD) * PAGE);
    let mut append = |mut rest: &[u8]| {
        while !rest.is_empty() {
            let number = sealed.len() / PAGE;
            let room = PAYLOAD - sealed.len() % PAGE;
            sealed.extend_from_slice(rest.split_off(..room.min(rest.len())).unwrap_or_default());
            if sealed.len() % PAGE == PAYLOAD {
                sealed.extend(checksum(number, &sealed[number * PAGE..]));
            }
        }
    };
    parts.for_each(|part| append(part.as_ref()));
    append(&vec![0; len.next_multiple_of(PAYLOAD) - len]);
    sealed
}

fn unseal(sealed: &[u8], range: Range<usize>) -> Option<Cow<'_, [u8]>> {
    let piece = |number: usize| {
        let start = number * PAYLOAD;
        let gaps = number * (PAGE - PAYLOAD);
        sealed.get(range.start.max(start) + gaps..range.end.min(start + PAYLOAD) + gaps)
    };
    match range.start / PAYLOAD..range.end.div_ceil(PAYLOAD) {
        pages if pages.len() == 1 => piece(pages.start).map(Cow::Borrowed),
        pages => Some(pages.map(piece).collect::<Option<Vec<_>>>()?.concat().into()),
    }
}

/// Each step is reversible, so no change to one word goes unseen. Seven lanes divide a page evenly
/// and keep the processor's multipliers busy.
fn checksum(number: usize, payload: &[u8]) -> [u8; 8] {
    let mix = |state: u64, word: u64| (state ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    let mut lanes = [number as u64 + 1; 7];
    for words in payload.as_chunks::<8>().0.as_chunks::<7>().0 {
        for (lane, word) in lanes.iter_mut().zip(words) {
            *lane = mix(*lane, u64::from_le_bytes(*word));
        }
    }
    lanes.into_iter().fold(0, mix).to_le_bytes()
}

impl Pages {
    pub fn read(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        let (file, cached) = match self {
            Pages::Memory(bytes) => return unseal(bytes, range).ok_or_else(outdated),
            Pages::Disk { file, cached } => (file.as_ref(), cached),
        };
        let pages = range.start / PAYLOAD..range.end.div_ceil(PAYLOAD);
        if pages.len() > 2 {
            return Ok(Cow::Owned(load(file, range)?));
        }
        let mut cached = cached.borrow_mut();
        let mut bytes = Vec::with_capacity(range.len());
        if cached.len() > MOST_CACHED_PAGES {
            cached.clear();
        }
        for number in pages {
            let start = number * PAYLOAD;
            let page = match cached.entry(number) {
                std::collections::hash_map::Entry::Occupied(page) => page.into_mut(),
                std::collections::hash_map::Entry::Vacant(page) => {
                    page.insert(load(file, start..start + PAYLOAD)?)
                }
            };
            bytes.extend_from_slice(&page[range.start.max(start) - start..PAYLOAD.min(range.end - start)]);
        }
        Ok(Cow::Owned(bytes))
    }
}

fn load(file: &dyn OpenFile, range: Range<usize>) -> Result<Vec<u8>> {
    let pages = range.start / PAYLOAD..range.end.div_ceil(PAYLOAD);
    let mut bytes = vec![0; pages.len() * PAGE];
    file.read_at((pages.start * PAGE) as u64, &mut bytes).map_err(|_| outdated())?;
    let mut kept = 0;
    for (at, number) in (0..).step_by(PAGE).zip(pages) {
        if checksum(number, &bytes[at..at + PAYLOAD]) != bytes[at + PAYLOAD..at + PAGE] {
            return Err(outdated());
        }
        let wanted = range.start.saturating_sub(number * PAYLOAD)..PAYLOAD.min(range.end - number * PAYLOAD);
        bytes.copy_within(at + wanted.start..at + wanted.end, kept);
        kept += wanted.len();
    }
    bytes.truncate(kept);
    Ok(bytes)
}
