//! Bringing a layer up to date from a listing of files, reading only those that changed.

use std::rc::Rc;

use agent_board_core::limits::DAY;
use agent_board_core::{Leaks, archive, layout};
use agent_board_host::state::Cache;
use agent_board_host::{Result, short_hash};
use rustc_hash::FxHashMap;

use crate::local::Local;
use crate::outdated::{Trust, outdated};
use crate::segments::{FORMAT, Facts, Header, Input, Origin, Section, Segment};
use crate::{label, redaction};

/// Every read loads all recent rows, so there comes a point where rebuilding the base is cheaper.
const MOST_RECENT_FILES: usize = 1000;
const UNUSED_MS: i64 = 30 * DAY * 1000;

/// A file, with a token that changes when its content does. An empty token matches nothing.
pub(super) struct File {
    pub path: String,
    pub token: String,
    /// Given where an equal size is reason enough to take it for the covering segment's copy.
    pub size: Option<usize>,
}

/// A file as a segment lists it.
pub(super) struct Known<'a> {
    pub path: &'a str,
    pub token: &'a str,
    /// Whether all its entries were left out, as another segment has them.
    is_left_out: bool,
}

impl Known<'_> {
    fn is_same(&self, file: &File) -> bool {
        !self.token.is_empty() && self.token == file.token
    }
}

pub(super) fn listing_text(segment: &Segment) -> Result<String> {
    String::from_utf8(segment.section(Section::Listing)?.into_owned()).map_err(|_| outdated())
}

/// In the order of their paths.
pub(super) fn known_files(listing: &str) -> impl Iterator<Item = Known<'_>> {
    let mut fields = listing.split_terminator('\0');
    std::iter::from_fn(move || {
        let (path, (mark, token)) = (fields.next()?, fields.next()?.split_at_checked(1)?);
        Some(Known { path, token, is_left_out: mark == "-" })
    })
}

/// The index of one commit or folder: a large segment, and a small one with the files that have come since.
#[derive(Clone)]
pub struct Layer {
    pub(crate) base: Rc<Segment>,
    pub(crate) recent: Option<Rc<Segment>>,
}

/// One layer's place on the disk, and what it is being brought up to.
pub(super) struct Update<'a> {
    local: &'a Local<'a>,
    leaks: &'a Leaks,
    path: String,
    /// Entries that this segment has are left out, unless they are redacted.
    covering: Option<&'a Segment>,
    pub saved: Option<Layer>,
}

impl Layer {
    pub(super) fn segments(&self) -> impl DoubleEndedIterator<Item = &Segment> {
        [&self.base].into_iter().chain(&self.recent).map(Rc::as_ref)
    }

    pub fn find(&self, id: &str) -> Result<Option<Facts>> {
        self.segments().find_map(|segment| segment.find(id).transpose()).transpose()
    }

    /// Whether this layer has an entry, or the redaction of one, that `other` lacks.
    pub fn adds_to(&self, other: Option<&Layer>) -> Result<bool> {
        for segment in self.segments() {
            for row in 0..segment.header.rows {
                let facts = segment.facts(row)?;
                let there = other.map(|other| other.find(facts.id())).transpose()?.flatten();
                if there.is_none_or(|there| facts.is_redacted() && !there.is_redacted()) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Every entry's id and bytes.
    pub fn entries(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let rows =
            self.segments().flat_map(|segment| (0..segment.header.rows).map(move |row| (segment, row)));
        rows.map(|(segment, row)| Ok((segment.facts(row)?.id().to_owned(), segment.record(row)?.1))).collect()
    }

    pub(super) fn origin(&self) -> &Origin {
        &self.recent.as_ref().unwrap_or(&self.base).header.origin
    }
}

impl<'a> Update<'a> {
    pub fn open(
        local: &'a Local<'a>,
        name: &str,
        leaks: &'a Leaks,
        covering: Option<&'a Segment>,
        trust: Trust,
    ) -> Self {
        let exceptions: Vec<&str> = leaks.exceptions().collect();
        let key = short_hash(&format!("{FORMAT} {} {name} {exceptions:?}", env!("CARGO_PKG_VERSION")));
        let path = format!("{}/{key}", local.state().cache(Cache::Index));
        let open = |part| Segment::open(local.host, &format!("{path}.{part}")).map(Rc::new);
        let with_recent = |base: Rc<Segment>| Layer {
            recent: open("recent").filter(|recent| recent.header.base == base.header.id),
            base,
        };
        let saved = (trust != Trust::None).then(|| open("base").map(with_recent)).flatten();
        Update { local, leaks, path, covering, saved }
    }

    pub fn covering_id(&self) -> u64 {
        self.covering.map_or(0, |segment| segment.header.id)
    }

    /// `files` are in the order of their paths. `load` gives the contents of those that are needed.
    pub async fn apply(
        &self,
        files: &[File],
        origin: Origin,
        load: impl AsyncFn(&[&File]) -> Result<Vec<Vec<u8>>>,
    ) -> Result<Layer> {
        let host = self.local.host;
        let mut header = Header { origin, id: u64::from(host.clock.random()) << 20 | 1, ..Header::default() };
        let saved = self.saved.as_ref().filter(|saved| saved.origin().leaves_out == self.covering_id());
        if let Some(saved) = saved
            && let Some(added) = additions(&listing_text(&saved.base)?, files)
        {
            let before = saved.recent.as_deref().map(listing_text).transpose()?.unwrap_or_default();
            let before: Vec<Known> = known_files(&before).collect();
            let is_same = |(known, file): (&Known, &&File)| known.path == file.path && known.is_same(file);
            if *saved.origin() == header.origin
                && before.len() == added.len()
                && before.iter().zip(&added).all(is_same)
            {
                return Ok(saved.clone());
            }
            header.base = saved.base.header.id;
            let recent =
                self.build(header, &added, saved.recent.as_deref().into_iter().collect(), &load).await?;
            recent.save(host, &format!("{}.recent", self.path));
            return Ok(Layer { base: saved.base.clone(), recent: Some(Rc::new(recent)) });
        }

        self.local.messages.progress("Indexing the board");
        let earlier = self.saved.iter().flat_map(Layer::segments).collect();
        let base = self.build(header, &files.iter().collect::<Vec<_>>(), earlier, &load).await?;
        base.save(host, &format!("{}.base", self.path));
        let _ = host.files.remove_file(&format!("{}.recent", self.path));
        host.prune(&self.local.state().cache(Cache::Index), UNUSED_MS);
        Ok(Layer { base: Rc::new(base), recent: None })
    }

    async fn build(
        &self,
        header: Header,
        files: &[&File],
        earlier: Vec<&Segment>,
        load: &impl AsyncFn(&[&File]) -> Result<Vec<Vec<u8>>>,
    ) -> Result<Segment> {
        let covered = self.covered_sizes(files)?;
        let covered_size = |name: &str| covered.get(name.strip_suffix(".md")?).copied();
        let listings = earlier.iter().map(|segment| listing_text(segment)).collect::<Result<Vec<_>>>()?;
        let known: FxHashMap<&str, Known> =
            listings.iter().flat_map(|text| known_files(text)).map(|known| (known.path, known)).collect();
        let mut records = FxHashMap::default();
        for segment in earlier {
            for row in 0..segment.header.rows {
                let (path, content) = segment.record(row)?;
                records.extend((!layout::is_archived(&path)).then_some((path, content)));
            }
        }

        let mut contents = Vec::with_capacity(files.len());
        let mut unread = Vec::new();
        for (place, file) in files.iter().enumerate() {
            let known = known.get(file.path.as_str()).filter(|known| known.is_same(file));
            let content = known.and_then(|_| records.remove(&file.path));
            let stays_out = covered_size(layout::file_name(&file.path))
                .is_some_and(|size| file.size == Some(size) || known.is_some_and(|known| known.is_left_out));
            unread.extend((content.is_none() && !stays_out).then_some(place));
            contents.push(content);
        }
        let loaded = load(&unread.iter().map(|place| files[*place]).collect::<Vec<_>>()).await?;
        unread.into_iter().zip(loaded).for_each(|(place, content)| contents[place] = Some(content));
        self.local.messages.progress("Indexing the board");

        let mut notes = Vec::new();
        let mut listing = Vec::new();
        for (file, content) in files.iter().zip(&contents) {
            let mut own =
                content.as_ref().map(|content| archive::notes_in(&file.path, content)).unwrap_or_default();
            own.retain(|note| {
                covered_size(note.name()).is_none()
                    || redaction::is_redacted(note.name(), &note.content, self.leaks)
            });
            for part in [file.path.as_str(), if own.is_empty() { "\0-" } else { "\0+" }, &file.token, "\0"] {
                listing.extend_from_slice(part.as_bytes());
            }
            notes.extend(own.into_iter().map(|note| (&file.path, note)));
        }
        let inputs =
            notes.iter().map(|(path, note)| Input { path, name: note.name(), content: &note.content });
        Ok(Segment::build(Header { files: files.len(), ..header }, inputs.collect(), listing, self.leaks))
    }

    /// The size of each entry that the covering segment has, by id, as far as these files may hold it. Where
    /// an equal size would prove nothing, it is one that no file has.
    fn covered_sizes(&self, files: &[&File]) -> Result<FxHashMap<String, usize>> {
        let Some(segment) = self.covering else { return Ok(FxHashMap::default()) };
        let mut sizes = FxHashMap::default();
        if files.len() > MOST_RECENT_FILES || files.iter().any(|file| layout::is_archived(&file.path)) {
            sizes = segment.sizes()?;
        } else {
            for id in files.iter().filter_map(|file| layout::file_name(&file.path).strip_suffix(".md")) {
                if let Some(facts) = segment.find(id)? {
                    sizes.insert(id.to_owned(), segment.record(facts.row)?.1.len());
                }
            }
        }
        for row in segment.labelled(&[label::KEEPS_SIZE])?.descending() {
            sizes.get_mut(segment.facts(row)?.id()).into_iter().for_each(|size| *size = usize::MAX);
        }
        Ok(sizes)
    }
}

/// The files that a base lacks, or `None` where it has to be rebuilt: one of its rows has changed
/// or gone, or too much has come.
fn additions<'a>(base_listing: &str, files: &'a [File]) -> Option<Vec<&'a File>> {
    let mut known = known_files(base_listing).peekable();
    let mut added = Vec::new();
    for file in files {
        let mut is_there = false;
        while let Some(old) = known.next_if(|old| *old.path <= *file.path) {
            is_there = old.path == file.path && old.is_same(file);
            if !is_there && !old.is_left_out {
                return None;
            }
        }
        added.extend((!is_there).then_some(file));
    }
    let is_small =
        added.len() <= MOST_RECENT_FILES && added.iter().all(|file| !layout::is_archived(&file.path));
    (is_small && known.all(|gone| gone.is_left_out)).then_some(added)
}
