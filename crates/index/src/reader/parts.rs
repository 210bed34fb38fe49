//! The board that a command sees: the union, by id, of the remote, the checkout and the queue. With no
//! remote, the clone's other worktrees take its place.

use std::cell::OnceCell;
use std::rc::Rc;

use agent_board_core::config::Config;
use agent_board_core::{Entry, Leaks, Timestamp, layout, parse_entry_with};
use agent_board_host::{FileKind, Result};
use rustc_hash::FxHashMap;

use super::blobs::BlobSource;
use crate::folded::Folded;
use crate::folder::Listed;
use crate::layers::Layer;
use crate::local::Local;
use crate::outdated::outdated;
use crate::segments::{Facts, Input, Rows, Segment};
use crate::signatures::Verifier;
use crate::{label, redaction};

/// Where a copy of an entry is. Of several copies a redacted one wins, else the first in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// In the commit that is being built.
    Landing,
    Remote,
    /// On a branch where the board was before, by its place among those. The next landing copies it.
    Earlier(usize),
    Checkout,
    /// Another folder of a clone with no remote, by its place in [`Scope::other_folders`].
    Worktree(usize),
    Queue,
}

impl Source {
    /// Whether every clone can see it.
    pub(super) fn is_shared(self) -> bool {
        self < Source::Checkout
    }
}

/// An entry, and where it came from.
#[derive(Debug, Clone)]
pub struct Stored {
    /// Safe to show.
    pub entry: Entry,
    pub source: Source,
    /// Of the file that holds it, which may be an archive.
    pub path: String,
    /// Its own exact bytes. They are not safe to show.
    pub content: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct Part {
    pub source: Source,
    pub segment: Rc<Segment>,
    /// Two bases share no id, redactions apart. Any row of another segment may be a second copy.
    pub is_base: bool,
    /// The rows whose copy in another part wins.
    pub hidden: Vec<usize>,
}

impl Part {
    pub fn visible(&self, mut rows: Rows) -> Rows {
        self.hidden.iter().for_each(|row| rows.remove(*row));
        rows
    }
}

/// Which board a reader shows, and by which settings.
pub struct Scope<'a> {
    pub settings: Rc<Config>,
    /// Whether the board has no remote, so that what is in the clone's folders counts for everyone.
    pub is_local_only: bool,
    /// Names the remote's branch, once that is known.
    pub branch_key: Option<String>,
    /// With no remote: the clone's own folder and its other worktrees.
    pub other_folders: Vec<String>,
    /// Where the remote's contracts and artifacts are. Without it, they are read from the folders.
    pub blobs: Option<Box<dyn BlobSource + 'a>>,
    /// Whether to compare what is loaded with the checkout's files.
    pub checks_checkout: bool,
    /// Whether to say so where contracts are missing.
    pub warns: bool,
}

/// One consistent state of the board: its notes, and on demand its work items and verdicts.
#[derive(Clone)]
pub struct Reader<'a> {
    pub(super) local: &'a Local<'a>,
    pub(super) scope: Rc<Scope<'a>>,
    pub(super) parts: Vec<Part>,
    checks_checkout: bool,
    pub(super) verifier: Option<Rc<Verifier>>,
    /// Its cards and work items, once they have been asked for.
    pub(super) folded: OnceCell<Rc<Folded>>,
}

impl<'a> Reader<'a> {
    /// The checkout's layer leaves out what the first of `layers` has. `verifier` is `None` on a board that does not use identity.
    pub fn new(
        local: &'a Local<'a>,
        scope: Scope<'a>,
        layers: &[(Source, Layer)],
        verifier: Option<Verifier>,
    ) -> Result<Self> {
        let mut parts = Vec::new();
        for (source, layer) in layers {
            let part = |segment: &Rc<Segment>, is_base| Part {
                source: *source,
                segment: segment.clone(),
                is_base,
                hidden: Vec::new(),
            };
            parts.push(part(&layer.base, parts.is_empty() || *source == Source::Checkout));
            parts.extend(layer.recent.iter().map(|recent| part(recent, false)));
        }
        let reader = Reader {
            local,
            checks_checkout: scope.checks_checkout,
            scope: Rc::new(scope),
            parts,
            verifier: verifier.map(Rc::new),
            folded: OnceCell::new(),
        };
        reader.hide_second_copies()
    }

    pub fn settings(&self) -> &Config {
        &self.scope.settings
    }

    /// Whether the board has no remote.
    pub fn is_local_only(&self) -> bool {
        self.scope.is_local_only
    }

    /// Adds entry files, given by id and content.
    pub fn with_files(mut self, source: Source, files: &[(&str, &[u8])]) -> Result<Self> {
        if files.is_empty() {
            return Ok(self);
        }
        let paths: Vec<String> = files.iter().map(|(id, _)| layout::entry_path(id)).collect();
        let inputs = paths.iter().zip(files).map(|(path, (_, content))| Input {
            path,
            name: layout::file_name(path),
            content,
        });
        let segment = Rc::new(Segment::of(inputs.collect(), self.leaks()));
        self.parts.push(Part { source, segment, is_base: false, hidden: Vec::new() });
        self.hide_second_copies()
    }

    pub fn with_entries(self, source: Source, entries: &[Entry]) -> Result<Self> {
        let texts: Vec<String> = entries.iter().map(Entry::render).collect();
        let files = entries.iter().zip(&texts).map(|(entry, text)| (entry.id.as_str(), text.as_bytes()));
        self.with_files(source, &files.collect::<Vec<_>>())
    }

    /// The remote's board alone, as last fetched.
    pub fn landed(&self) -> Result<Self> {
        Reader { checks_checkout: false, ..self.clone() }.keeping(Source::is_shared)
    }

    /// The board without the notes that wait to land.
    pub fn without_queue(&self) -> Result<Self> {
        self.clone().keeping(|source| source != Source::Queue)
    }

    fn keeping(mut self, is_kept: impl Fn(Source) -> bool) -> Result<Self> {
        let loses_rows = self.parts.iter().any(|part| !is_kept(part.source) && part.segment.header.rows > 0);
        self.parts.retain(|part| is_kept(part.source));
        // With the same rows, the work items need not be folded again.
        if loses_rows { self.hide_second_copies() } else { Ok(self) }
    }

    /// What counts for cards. Where there is a remote, that is only what has landed.
    pub fn shared(&self) -> Result<Self> {
        if self.is_local_only() { Ok(self.clone()) } else { self.landed() }
    }

    fn hide_second_copies(mut self) -> Result<Self> {
        self.folded.take();
        let mut copies: FxHashMap<String, Vec<Facts>> = FxHashMap::default();
        for (number, part) in self.parts.iter().enumerate() {
            let suspects = match (part.is_base, part.source) {
                _ if self.parts.len() == 1 => continue,
                (false, _) => Rows::all(part.segment.header.rows),
                (true, Source::Checkout) => part.segment.labelled(&[label::REDACTED])?,
                (true, _) => continue,
            };
            for row in suspects.descending() {
                let facts = self.facts(number, row)?;
                copies.entry(facts.id().to_owned()).or_default().push(facts);
            }
        }
        self.parts.iter_mut().for_each(|part| part.hidden.clear());
        for (id, mut copies) in copies {
            for (number, part) in self.parts.iter().enumerate().filter(|(_, part)| part.is_base) {
                if copies.iter().all(|copy| copy.segment != number) {
                    copies.extend(part.segment.find(&id)?.map(|facts| in_part(facts, number)));
                }
            }
            copies.sort_by_key(|copy| {
                (!copy.is_redacted(), self.parts[copy.segment].source, !copy.is_archived())
            });
            copies[1..].iter().for_each(|copy| self.parts[copy.segment].hidden.push(copy.row));
        }
        Ok(self)
    }

    pub(super) fn facts(&self, part: usize, row: usize) -> Result<Facts> {
        Ok(in_part(self.parts[part].segment.facts(row)?, part))
    }

    pub fn find(&self, id: &str) -> Result<Option<Facts>> {
        for (number, part) in self.parts.iter().enumerate() {
            if let Some(facts) = part.segment.find(id)?.filter(|facts| !part.hidden.contains(&facts.row)) {
                return Ok(Some(in_part(facts, number)));
            }
        }
        Ok(None)
    }

    pub fn get(&self, id: &str) -> Result<Option<Stored>> {
        self.find(id)?.map(|facts| self.load(&facts)).transpose()
    }

    pub fn load(&self, facts: &Facts) -> Result<Stored> {
        let part = &self.parts[facts.segment];
        let (path, content) = part.segment.record(facts.row)?;
        let entry = parse_entry_with(&layout::entry_path(facts.id()), &content, self.leaks())
            .entry
            .ok_or_else(outdated)?;
        let stored = Stored { entry, source: part.source, path, content };
        if self.checks_checkout && !self.agrees_with_checkout(&stored) { Err(outdated()) } else { Ok(stored) }
    }

    /// An entry's own exact bytes, which are not safe to show.
    pub fn bytes(&self, facts: &Facts) -> Result<(Source, Vec<u8>)> {
        let part = &self.parts[facts.segment];
        Ok((part.source, part.segment.record(facts.row)?.1))
    }

    pub fn entries<'f>(&self, facts: impl IntoIterator<Item = &'f Facts>) -> Result<Vec<Entry>> {
        facts.into_iter().map(|facts| Ok(self.load(facts)?.entry)).collect()
    }

    /// The index does not notice an edit in place on a large board, so what is printed is checked here.
    fn agrees_with_checkout(&self, stored: &Stored) -> bool {
        let listed = Listed::new(layout::entry_path(&stored.entry.id), true);
        let is_plain =
            self.local.host.kind_of(&self.local.checkout().full_path(&listed.path)) == Some(FileKind::File);
        let file = is_plain.then(|| self.local.checkout().read(&listed).ok()).flatten();
        if stored.source == Source::Checkout && stored.path == listed.path {
            return file.as_ref() == Some(&stored.content);
        }
        stored.entry.is_redacted()
            || !file.is_some_and(|file| redaction::is_redacted(&listed.path, &file, self.leaks()))
    }

    pub fn now(&self) -> Timestamp {
        self.local.now()
    }

    pub fn leaks(&self) -> &Leaks {
        &self.settings().leaks
    }

    /// Changes whenever the saved index or a verdict does, so that derived data can be cached under it. It does
    /// not cover the queue, or entries that are landing.
    pub fn version(&self) -> String {
        let saved = self.parts.iter().filter(|part| !matches!(part.source, Source::Landing | Source::Queue));
        let identity = self.verifier.iter().map(|verifier| verifier.version());
        saved.map(|part| format!("{:x}-", part.segment.header.id)).chain(identity).collect()
    }
}

fn in_part(mut facts: Facts, part: usize) -> Facts {
    facts.segment = part;
    facts
}
