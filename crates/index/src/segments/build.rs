//! Building a segment from notes.

use agent_board_core::items::standing_among;
use agent_board_core::text::REDACTED;
use agent_board_core::{Leaks, id, layout, parse_entry_with, state};
use agent_board_host::parallel;
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::rows;
use super::segment::{Header, SECTIONS, Section, Segment, Table, spans_of};
use crate::label;

/// One entry's file, borrowed from wherever it was read.
pub struct Input<'a> {
    /// Of the file that holds it, which may be an archive.
    pub path: &'a str,
    pub name: &'a str,
    pub content: &'a [u8],
}

#[derive(Default)]
struct Items {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Items {
    fn push(&mut self, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.ends.push(self.bytes.len() as u32);
    }

    fn append(&mut self, more: Items) {
        let before = self.bytes.len() as u32;
        self.ends.extend(more.ends.iter().map(|end| before + end));
        self.bytes.extend_from_slice(&more.bytes);
    }

    fn store(self, table: Table, sections: &mut [Vec<u8>; SECTIONS]) {
        sections[table as usize + 1] = self.ends.iter().flat_map(|end| end.to_le_bytes()).collect();
        sections[table as usize] = self.bytes;
    }
}

/// For each word or label, the rows that have it.
#[derive(Default)]
struct Postings(FxHashMap<Box<str>, Vec<u32>>);

impl Postings {
    fn add(&mut self, term: &str, row: u32) {
        match self.0.get_mut(term) {
            Some(rows) if rows.last() == Some(&row) => {}
            Some(rows) => rows.push(row),
            None => drop(self.0.insert(term.into(), vec![row])),
        }
    }

    fn append(&mut self, more: Postings, rows_before: u32) {
        for (term, rows) in more.0 {
            self.0.entry(term).or_default().extend(rows.iter().map(|row| rows_before + row));
        }
    }
}

/// A run of rows. Threads build one each.
#[derive(Default)]
struct Run {
    facts: Items,
    records: Items,
    stamps: Vec<u8>,
    words: Postings,
    labels: Postings,
    /// The entries that bear on blockers.
    events: Vec<Facts>,
    decisions: Vec<Facts>,
    skipped: Vec<String>,
    last_id: String,
}

impl Run {
    fn add(&mut self, input: &Input, leaks: &Leaks) {
        let parsed = parse_entry_with(input.name, input.content, leaks);
        let Some(entry) = &parsed.entry else {
            return self.skipped.push(input.name.to_owned());
        };
        let row = self.facts.ends.len() as u32;
        let is_archived = layout::is_archived(input.path);
        let facts = Facts::line_of(entry, input.content, is_archived);
        self.facts.push(&[facts.as_bytes()]);
        self.records.push(&[input.path.as_bytes(), b"\0", input.content]);
        self.stamps.extend(entry.ts.unix().to_le_bytes());
        self.last_id.clone_from(&entry.id);
        entry.searchable_text().split_whitespace().for_each(|word| self.words.add(word, row));

        let is_event = state::bears_on_blockers(entry);
        // Redaction adds at most a few bytes to the front matter, so a longer text always shrinks.
        let keeps_size =
            entry.body.len() <= 2 * REDACTED.len() && entry.redacted().render().len() == input.content.len();
        let marks = [
            (label::EVENT, is_event),
            (label::RESOLVING, !entry.resolves.is_empty()),
            (label::REDACTED, entry.is_redacted()),
            (label::KEEPS_SIZE, keeps_size),
            (label::HEALABLE, parsed.is_healable() && !is_archived),
        ];
        marks.iter().filter(|(_, applies)| *applies).for_each(|(mark, _)| self.labels.add(mark, row));
        entry.labels().iter().chain(&label::id_end(&entry.id)).for_each(|label| self.labels.add(label, row));
        entry.resolves.iter().for_each(|id| self.labels.add(&label::resolves(id), row));
        let parsed = || Facts::parse(facts.as_bytes(), row as usize);
        self.events.extend(is_event.then(parsed).flatten());
        self.decisions.extend(entry.is_decision().then(parsed).flatten());
    }

    /// Call this once the run has all the rows of its segment.
    fn label_standing(&mut self) {
        for blocker in state::open_blockers(&self.events).into_iter().rev() {
            self.labels.add(label::OPEN_BLOCKER, blocker.row as u32);
        }
        for decision in standing_among(&self.decisions, &self.events) {
            self.labels.add(label::STANDING_DECISION, decision.row as u32);
        }
    }

    fn append(mut self, more: Run) -> Run {
        let rows_before = self.facts.ends.len();
        self.facts.append(more.facts);
        self.records.append(more.records);
        self.stamps.extend(more.stamps);
        self.words.append(more.words, rows_before as u32);
        self.labels.append(more.labels, rows_before as u32);
        let moved = |mut facts: Facts| {
            facts.row += rows_before;
            facts
        };
        self.events.extend(more.events.into_iter().map(moved));
        self.decisions.extend(more.decisions.into_iter().map(moved));
        self.skipped.extend(more.skipped);
        self.last_id = self.last_id.max(more.last_id);
        self
    }
}

/// In the order of their ids, with one copy of each: a redacted one, else the archive's.
fn ordered<'a>(mut inputs: Vec<Input<'a>>, leaks: &Leaks) -> Vec<Input<'a>> {
    let key = |input: &Input<'a>| input.name.strip_suffix(".md").unwrap_or(input.name);
    inputs.sort_by(|a, b| key(a).cmp(key(b)).then(a.path.cmp(b.path)));
    inputs.dedup_by(|next, kept| {
        let is_copy = next.name == kept.name && id::from_file_name(next.name).is_some();
        let rank = |input: &Input| {
            parse_entry_with(input.name, input.content, leaks).entry.map(|entry| entry.is_redacted())
        };
        if is_copy && rank(next) > rank(kept) {
            std::mem::swap(next, kept);
        }
        is_copy
    });
    inputs
}

impl Segment {
    /// A segment that lives in memory only.
    pub fn of(inputs: Vec<Input>, leaks: &Leaks) -> Segment {
        Segment::build(Header::default(), inputs, Vec::new(), leaks)
    }

    pub(crate) fn build(header: Header, inputs: Vec<Input>, listing: Vec<u8>, leaks: &Leaks) -> Segment {
        let runs = parallel::map_runs(&ordered(inputs, leaks), |inputs| {
            let mut run = Run::default();
            inputs.iter().for_each(|input| run.add(input, leaks));
            run
        });
        let mut all = runs.into_iter().reduce(Run::append).unwrap_or_default();
        all.label_standing();
        let header =
            Header { rows: all.facts.ends.len(), skipped: all.skipped, last_id: all.last_id, ..header };
        let mut sections: [Vec<u8>; SECTIONS] = Default::default();

        let [mut word_rows, mut label_names, mut label_rows] = <[Items; 3]>::default();
        let push_rows = |lists: &mut Items, rows: &[u32]| {
            rows::encode(rows, &mut lists.bytes);
            lists.push(&[]);
        };
        for (word, rows) in &all.words.0 {
            sections[Section::Words as usize].extend(word.bytes().chain([b'\n']));
            push_rows(&mut word_rows, rows);
        }
        let mut labels: Vec<_> = all.labels.0.iter().collect();
        labels.sort_unstable_by_key(|(label, _)| *label);
        for (label, rows) in labels {
            label_names.push(&[label.as_bytes()]);
            push_rows(&mut label_rows, rows);
        }

        all.facts.store(Table::Facts, &mut sections);
        all.records.store(Table::Records, &mut sections);
        word_rows.store(Table::WordRows, &mut sections);
        label_names.store(Table::Labels, &mut sections);
        label_rows.store(Table::LabelRows, &mut sections);
        sections[Section::Spans as usize] = spans_of(&all.stamps);
        sections[Section::Stamps as usize] = all.stamps;
        sections[Section::Listing as usize] = listing;
        Segment::assemble(header, sections)
    }
}
