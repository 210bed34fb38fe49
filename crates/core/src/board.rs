use std::sync::OnceLock;

use crate::limits::DIGEST_RECENT;
use crate::{Digest, Entry, Leaks, Query, Timestamp, archive, parse_entry_with, state};

/// A whole board in memory: parse once, ask many times. Every listing runs newest first.
#[derive(Debug, Default)]
pub struct Board {
    /// Ordered by id, one copy of each.
    entries: Vec<Entry>,
    skipped: usize,
    /// Each entry's labels and folded text, made by the first search.
    searchable: OnceLock<Vec<(Vec<String>, String)>>,
}

impl Board {
    /// From `(file name, content)` pairs. Dot files are ignored, and files that do not parse are
    /// counted in [`Board::skipped`]. An archive file is known by its path, `board/archive/…`.
    pub fn from_files<N: AsRef<str>, C: AsRef<[u8]>>(files: impl IntoIterator<Item = (N, C)>) -> Self {
        Self::from_files_with(files, &Leaks::default())
    }

    /// [`Board::from_files`] with a repository's own exceptions to the leak check.
    pub fn from_files_with<N: AsRef<str>, C: AsRef<[u8]>>(
        files: impl IntoIterator<Item = (N, C)>,
        leaks: &Leaks,
    ) -> Self {
        let (mut entries, mut skipped) = (Vec::new(), 0);
        for (name, content) in files {
            for note in archive::notes_in(name.as_ref(), content.as_ref()) {
                match parse_entry_with(note.name(), &note.content, leaks).entry {
                    Some(entry) => entries.push(entry),
                    None => skipped += 1,
                }
            }
        }
        Board { skipped, ..Board::new(entries) }
    }

    /// From entries in any order. Of several copies with one id, a redacted one wins, else the first.
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.id.cmp(&b.id).then_with(|| b.is_redacted().cmp(&a.is_redacted())));
        entries.dedup_by(|next, kept| next.id == kept.id);
        Board { entries, ..Board::default() }
    }

    /// Adds an entry, unless the board has its id.
    #[doc(hidden)]
    pub fn insert(&mut self, entry: Entry) {
        let Err(place) = self.entries.binary_search_by(|known| known.id.cmp(&entry.id)) else { return };
        if let Some(searchable) = self.searchable.get_mut() {
            searchable.insert(place, (entry.labels(), entry.searchable_text()));
        }
        self.entries.insert(place, entry);
    }

    /// Every entry, oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// How many files did not parse.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// The entry with this id.
    pub fn get(&self, id: &str) -> Option<&Entry> {
        self.entries
            .binary_search_by(|entry| entry.id.as_str().cmp(id))
            .ok()
            .map(|place| &self.entries[place])
    }

    /// Each active agent's latest entry.
    pub fn active(&self, now: Timestamp) -> Vec<&Entry> {
        state::active(&self.entries, now)
    }

    /// The blockers that nothing has closed.
    pub fn open_blockers(&self) -> Vec<&Entry> {
        state::open_blockers(&self.entries)
    }

    /// Every entry that matches.
    pub fn search(&self, query: &Query) -> Vec<&Entry> {
        let searchable = self.searchable.get_or_init(|| {
            self.entries.iter().map(|entry| (entry.labels(), entry.searchable_text())).collect()
        });
        let (words, groups) = (query.folded_words(), query.label_groups());
        let matches = |(entry, (labels, text)): &(&Entry, &(Vec<String>, String))| {
            query.covers(entry.ts)
                && groups.iter().all(|group| group.iter().any(|label| labels.contains(label)))
                && words.iter().all(|word| text.contains(word.as_str()))
        };
        self.entries.iter().zip(searchable).rev().filter(matches).map(|(entry, _)| entry).collect()
    }

    /// The digest as of the newest entry.
    pub fn digest(&self) -> Digest<'_> {
        let recent = self.entries.iter().rev().take(DIGEST_RECENT).collect();
        let active = self.entries.last().map(|newest| self.active(newest.ts)).unwrap_or_default();
        Digest::new(self.entries.len(), recent, active, self.open_blockers())
    }
}
