//! Archive files: old entries one after another, each below a line `# <id>`. No valid entry has a
//! line that starts with `#`, so nothing needs escaping. `crlf` and `bom` after the id say how the
//! entry's own file was stored.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use crate::limits::INPUT_BYTES;
use crate::{layout, text};

/// The `version` of a board that has an archive.
pub const VERSION: u32 = 2;
/// A file is closed once it passes this size.
const FULL_BYTES: usize = 2 << 20;
/// A larger archive file is not read.
const LARGEST_BYTES: usize = 4 * FULL_BYTES;
const BOM: &[u8] = "\u{FEFF}".as_bytes();

/// One entry's file, whether it stands alone or in an archive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note<'a> {
    name: Cow<'a, str>,
    /// How many lines of the archive come before it.
    pub lines_before: usize,
    /// The exact bytes of its own file.
    pub content: Cow<'a, [u8]>,
}

impl Note<'_> {
    /// The name of its own file.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// How many bytes a file of the board may have.
pub fn size_limit(path: &str) -> usize {
    if layout::is_archived(path) { LARGEST_BYTES } else { INPUT_BYTES }
}

/// The notes in a file of the board: none in a dot file, many in an archive, else one. Whatever is
/// wrong with an archive gives a note that does not parse.
pub fn notes_in<'a>(path: &'a str, content: &'a [u8]) -> Vec<Note<'a>> {
    let name = layout::file_name(path);
    let body = content.strip_prefix(BOM).unwrap_or(content);
    if layout::is_ignored(name) {
        return Vec::new();
    }
    if !layout::is_archived(path) || !body.starts_with(b"# ") || body.len() > LARGEST_BYTES {
        return vec![Note { name: name.into(), lines_before: 0, content: content.into() }];
    }
    let ends = memchr::memmem::find_iter(body, b"\n# ").map(|line_end| line_end + 1).chain([body.len()]);
    let (mut start, mut lines) = (0, 0);
    let read = |end| {
        let record = &body[std::mem::replace(&mut start, end)..end];
        let lines_before = lines + 1;
        lines += memchr::memchr_iter(b'\n', record).count();
        Note { lines_before, ..read_record(record) }
    };
    ends.map(read).collect()
}

fn read_record(record: &[u8]) -> Note<'_> {
    let (header, stored) = record.split_at(memchr::memchr(b'\n', record).map_or(record.len(), |end| end + 1));
    let header = String::from_utf8_lossy(header);
    let has = |flag| header.split_whitespace().skip(2).any(|word| word == flag);
    let mut content = Cow::Borrowed(stored);
    // The checkout may have changed the archive's own line ends.
    if let (true, Ok(text)) = (has("crlf") || memchr::memchr(b'\r', stored).is_some(), text::decode(stored)) {
        content = text.replace('\n', if has("crlf") { "\r\n" } else { "\n" }).into_bytes().into();
    }
    if has("bom") {
        content = [BOM, &content].concat().into();
    }
    let name = format!("{}.md", header.split_whitespace().nth(1).unwrap_or_default());
    Note { name: name.into(), lines_before: 0, content }
}

/// An entry as an archive holds it, or `None` where its exact bytes could not be restored.
pub fn record(id: &str, content: &[u8]) -> Option<String> {
    let crlf = if content.ends_with(b"\r\n") { " crlf" } else { "" };
    let bom = if content.starts_with(BOM) { " bom" } else { "" };
    let text = text::decode(content).ok().filter(|text| text.ends_with('\n') && !text.contains("\n# "))?;
    let record = format!("# {id}{crlf}{bom}\n{text}");
    (!text.starts_with('#') && read_record(record.as_bytes()).content == content).then_some(record)
}

/// New archive files, as paths and contents, for [records](record) in the order of their ids. Each
/// holds one month, and is named by that and its hash, so that two branches never fight over a name.
pub fn files(records: impl IntoIterator<Item = String>) -> Vec<(String, String)> {
    let month = |record: &str| {
        format!("{}-{}", record.get(2..6).unwrap_or_default(), record.get(6..8).unwrap_or_default())
    };
    let mut files: Vec<String> = Vec::new();
    for record in records {
        match files.last_mut() {
            Some(file) if file.len() < FULL_BYTES && file.get(..8) == record.get(..8) => {
                file.push_str(&record)
            }
            _ => files.push(record),
        }
    }
    let path = |file: &str| {
        let hash: String = Sha256::digest(file)[..5].iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{}/{}-{hash}.txt", layout::ARCHIVE, month(file))
    };
    files.into_iter().map(|file| (path(&file), file)).collect()
}

/// The file at `path` with the entry `id` replaced by `text`. All else in an archive stays byte for byte.
pub fn with_entry(path: &str, content: &[u8], id: &str, text: &str) -> Vec<u8> {
    if !layout::is_archived(path) {
        return text.into();
    }
    let (mut rewritten, mut is_replaced) = (Vec::with_capacity(content.len()), false);
    for line in content.split_inclusive(|byte| *byte == b'\n') {
        if let Some(header) = line.strip_prefix(BOM).unwrap_or(line).strip_prefix(b"# ") {
            is_replaced = header
                .strip_prefix(id.as_bytes())
                .is_some_and(|rest| rest.first().is_some_and(u8::is_ascii_whitespace));
            if is_replaced {
                rewritten.extend(format!("# {id}\n{text}").bytes());
            }
        }
        if !is_replaced {
            rewritten.extend(line);
        }
    }
    rewritten
}
