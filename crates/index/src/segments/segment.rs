//! Reading a segment: an immutable set of entries, one per row in the order of their ids.

use std::borrow::Cow;
use std::ops::Range;

use agent_board_core::{Query, Timestamp, layout};
use agent_board_host::disk::Keep;
use agent_board_host::{Host, Result};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::facts::Facts;
use super::pages;
use super::pages::Pages;
use super::rows::Rows;
use crate::outdated::outdated;

/// Raise it when the layout of a segment or of a saved item changes, or what an entry means. Versions then keep apart.
pub(crate) const FORMAT: u32 = 5;

/// Rows lie in the order of time, so a search by time takes or leaves most blocks whole.
const ROWS_IN_A_BLOCK: usize = 512;
const STAMP_BYTES: usize = 8;

/// A table is two sections: its items one after another, then where each ends.
#[derive(Clone, Copy)]
pub(crate) enum Table {
    Facts = 0,
    /// The path of the entry's file, a zero byte, and its content.
    Records = 2,
    /// Row lists, in the order of [`Section::Words`].
    WordRows = 4,
    /// In order.
    Labels = 6,
    LabelRows = 8,
}

#[derive(Clone, Copy)]
pub(crate) enum Section {
    /// Every word of every entry once, each ended by a newline. A search scans this and no entry.
    Words = 10,
    /// Each row's stamp.
    Stamps,
    /// The earliest and the latest stamp of each block of rows.
    Spans,
    /// The files that it was built from.
    Listing,
}

pub(crate) const SECTIONS: usize = 14;

/// What a segment was built from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// A commit, or the state of the checkout's folders.
    pub state: String,
    /// The state of git's own index, which changes when git rewrites files.
    pub git_index: String,
    /// For a commit: the tree that holds its contracts.
    pub contracts: String,
    /// The segment whose entries this one leaves out.
    pub leaves_out: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Header {
    pub id: u64,
    /// For a segment of recent changes, the one that it adds to.
    pub base: u64,
    pub origin: Origin,
    pub rows: usize,
    pub files: usize,
    /// The names of the notes that do not parse.
    pub skipped: Vec<String>,
    pub(crate) last_id: String,
    pub(crate) section_ends: Vec<usize>,
}

pub struct Segment {
    pub header: Header,
    pages: Pages,
    /// Where the sections begin.
    start: usize,
}

fn number(bytes: &[u8]) -> usize {
    bytes.first_chunk().map_or(0, |four| u32::from_le_bytes(*four) as usize)
}

fn stamps_in(bytes: &[u8]) -> impl Iterator<Item = Timestamp> {
    bytes.as_chunks::<STAMP_BYTES>().0.iter().map(|stamp| Timestamp::from_unix(i64::from_le_bytes(*stamp)))
}

/// [`Section::Spans`], from [`Section::Stamps`].
pub(crate) fn spans_of(stamps: &[u8]) -> Vec<u8> {
    let blocks = stamps.chunks(ROWS_IN_A_BLOCK * STAMP_BYTES);
    let ends = blocks.flat_map(|block| [stamps_in(block).min(), stamps_in(block).max()]);
    ends.flatten().flat_map(|stamp| stamp.unix().to_le_bytes()).collect()
}

impl Segment {
    pub(crate) fn assemble(mut header: Header, sections: [Vec<u8>; SECTIONS]) -> Segment {
        let mut end = 0;
        for section in &sections {
            end += section.len();
            header.section_ends.push(end);
        }
        let json = serde_json::to_vec(&header).unwrap_or_default();
        let start = 4 + json.len();
        let parts = [(json.len() as u32).to_le_bytes().to_vec(), json].into_iter().chain(sections);
        Segment { header, pages: Pages::Memory(pages::seal(parts, start + end)), start }
    }

    pub(crate) fn open(host: Host, path: &str) -> Option<Segment> {
        let pages = Pages::Disk { file: host.files.open(path).ok()?, cached: Default::default() };
        let start = 4 + number(&pages.read(0..4).ok()?);
        let header: Header = serde_json::from_slice(&pages.read(4..start).ok()?).ok()?;
        (header.section_ends.len() == SECTIONS).then_some(Segment { header, pages, start })
    }

    /// A failed write costs only time: the next command builds it again.
    pub(crate) fn save(&self, host: Host, path: &str) {
        if let Pages::Memory(bytes) = &self.pages {
            let _ = host.replace(path, bytes, Keep::Disposable);
        }
    }

    fn bounds(&self, section: usize) -> Range<usize> {
        let ends = &self.header.section_ends;
        self.start + section.checked_sub(1).map_or(0, |before| ends[before])..self.start + ends[section]
    }

    pub(crate) fn section(&self, section: Section) -> Result<Cow<'_, [u8]>> {
        self.pages.read(self.bounds(section as usize))
    }

    fn item(&self, table: Table, place: usize) -> Result<Cow<'_, [u8]>> {
        let items = self.bounds(table as usize).start;
        let ends = self.bounds(table as usize + 1).start;
        let pair = self.pages.read(ends + 4 * place.saturating_sub(1)..ends + 4 * place + 4)?;
        let start = if place == 0 { 0 } else { number(&pair) };
        self.pages.read(items + start..items + number(&pair[pair.len() - 4..]))
    }

    /// The first place in a table whose item is not before `key`.
    fn seek(&self, table: Table, key: &[u8]) -> Result<usize> {
        let mut places = 0..self.bounds(table as usize + 1).len() / 4;
        while !places.is_empty() {
            let middle = places.start.midpoint(places.end);
            places =
                if *self.item(table, middle)? < *key { middle + 1..places.end } else { places.start..middle };
        }
        Ok(places.start)
    }

    pub fn facts(&self, row: usize) -> Result<Facts> {
        Facts::parse(&self.item(Table::Facts, row)?, row).ok_or_else(outdated)
    }

    /// The path of the file that holds the entry, and the entry's own bytes.
    pub fn record(&self, row: usize) -> Result<(String, Vec<u8>)> {
        let record = self.item(Table::Records, row)?;
        let (path, content) = record.split_at(memchr::memchr(0, &record).ok_or_else(outdated)?);
        Ok((String::from_utf8_lossy(path).into_owned(), content[1..].to_vec()))
    }

    /// The size of every entry's file, by id. It is wrong for an archived one, and reads no record.
    pub(crate) fn sizes(&self) -> Result<FxHashMap<String, usize>> {
        let facts = self.pages.read(self.bounds(Table::Facts as usize))?;
        let ends = |table| self.pages.read(self.bounds(table as usize + 1));
        let facts_ends = ends(Table::Facts)?;
        let record_ends = ends(Table::Records)?;
        let mut sizes = FxHashMap::with_capacity_and_hasher(self.header.rows, Default::default());
        let mut facts_start = 0;
        let mut record_start = 0;
        let path_len = layout::entry_path("").len();
        for (facts_end, record_end) in facts_ends.chunks(4).map(number).zip(record_ends.chunks(4).map(number))
        {
            let id = facts.get(facts_start..facts_end).and_then(Facts::id_in).ok_or_else(outdated)?;
            sizes.insert(id.to_owned(), (record_end - record_start).saturating_sub(path_len + id.len() + 1));
            (facts_start, record_start) = (facts_end, record_end);
        }
        Ok(sizes)
    }

    /// The first row whose id is not before this one.
    pub fn first_row_from(&self, id: &str) -> Result<usize> {
        // Most ids that are asked for are newer than the whole segment.
        if *id > *self.header.last_id { Ok(self.header.rows) } else { self.seek(Table::Facts, id.as_bytes()) }
    }

    pub fn find(&self, id: &str) -> Result<Option<Facts>> {
        let row = self.first_row_from(id)?;
        let facts = (row < self.header.rows).then(|| self.facts(row)).transpose()?;
        Ok(facts.filter(|facts| facts.id() == id))
    }

    /// The rows that have any of these labels.
    pub fn labelled(&self, labels: &[impl AsRef<str>]) -> Result<Rows> {
        let mut rows = Rows::none(self.header.rows);
        let count = self.bounds(Table::Labels as usize + 1).len() / 4;
        for label in labels.iter().map(|label| label.as_ref().as_bytes()) {
            let place = self.seek(Table::Labels, label)?;
            if place < count && *self.item(Table::Labels, place)? == *label {
                rows.insert_list(&self.item(Table::LabelRows, place)?);
            }
        }
        Ok(rows)
    }

    /// A search word has no spaces, so it lies within one word of an entry or nowhere. That word must be `is_wanted`.
    fn containing(&self, part: &str, words: &[u8], is_wanted: &dyn Fn(&[u8]) -> bool) -> Result<Rows> {
        let mut rows = Rows::none(self.header.rows);
        let finder = memchr::memmem::Finder::new(part);
        let mut rest = words;
        let mut place = 0;
        while let Some(at) = finder.find(rest) {
            place += memchr::memchr_iter(b'\n', &rest[..at]).count();
            let start = memchr::memrchr(b'\n', &rest[..at]).map_or(0, |newline| newline + 1);
            let end = at + memchr::memchr(b'\n', &rest[at..]).ok_or_else(outdated)?;
            if is_wanted(&rest[start..end]) {
                rows.insert_list(&self.item(Table::WordRows, place)?);
            }
            rest = &rest[end + 1..];
            place += 1;
        }
        Ok(rows)
    }

    pub fn matching(&self, query: &Query) -> Result<Rows> {
        let mut rows = Rows::all(self.header.rows);
        for group in query.label_groups() {
            rows.keep_only(&self.labelled(&group)?);
        }
        if !query.words.is_empty() || query.name().is_some() {
            let words = self.section(Section::Words)?;
            for part in query.folded_words() {
                rows.keep_only(&self.containing(&part, &words, &|_| true)?);
            }
            if let Some(name) = query.name() {
                let is_name = |word: &[u8]| name.is_in(&String::from_utf8_lossy(word));
                rows.keep_only(&self.containing(&name.piece(), &words, &is_name)?);
            }
        }
        if query.since.is_some() || query.until.is_some() {
            self.keep_in_time(&mut rows, query)?;
        }
        Ok(rows)
    }

    fn keep_in_time(&self, rows: &mut Rows, query: &Query) -> Result {
        let spans: Vec<Timestamp> = stamps_in(&self.section(Section::Spans)?).collect();
        let stamps_at = self.bounds(Section::Stamps as usize).start;
        for (number, &[earliest, latest]) in spans.as_chunks().0.iter().enumerate() {
            let block = number * ROWS_IN_A_BLOCK..self.header.rows.min((number + 1) * ROWS_IN_A_BLOCK);
            let is_too_old = query.since.is_some_and(|since| latest < since);
            let is_too_new = query.until.is_some_and(|until| earliest > until);
            if is_too_old || is_too_new {
                rows.remove_block(block);
            } else if !query.covers(earliest) || !query.covers(latest) {
                let bytes = stamps_at + block.start * STAMP_BYTES..stamps_at + block.end * STAMP_BYTES;
                let stamps = self.pages.read(bytes)?;
                let outside = block.zip(stamps_in(&stamps)).filter(|(_, stamp)| !query.covers(*stamp));
                outside.for_each(|(row, _)| rows.remove(row));
            }
        }
        Ok(())
    }
}
