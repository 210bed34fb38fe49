//! The entries that stay valid from before signatures were required, or before a key was revoked.
//! Stamps can be back-dated, so this is a list and not a date. Each line is an id and the hash of its
//! [`Payload`], and each month has a file, so that a reader opens only those that it needs.

use std::collections::BTreeSet;

use crate::Payload;

/// The folder of the lists.
pub const FOLDER: &str = "board/accepted";
/// A larger list is not read. This holds over 400,000 entries.
pub const LARGEST_BYTES: usize = 32 << 20;

/// The path of the list that would hold the entry with this id.
pub fn path(id: &str) -> String {
    format!("{FOLDER}/{}-{}.txt", id.get(..4).unwrap_or_default(), id.get(4..6).unwrap_or_default())
}

/// One month's list.
#[derive(Debug, Clone, Default)]
pub struct List(BTreeSet<String>);

impl List {
    /// A line that makes no sense accepts nothing.
    pub fn parse(content: &[u8]) -> List {
        let text = String::from_utf8_lossy(content);
        let lines = text.trim_start_matches('\u{FEFF}').lines().map(str::trim);
        List(lines.filter(|line| !line.is_empty()).map(String::from).collect())
    }

    /// Whether it has this entry with this very text.
    pub fn has(&self, id: &str, payload: &Payload) -> bool {
        !self.0.is_empty() && self.0.contains(&line(id, payload))
    }

    /// Gives whether the entry is new to it.
    pub fn add(&mut self, id: &str, payload: &Payload) -> bool {
        self.0.insert(line(id, payload))
    }

    /// Its file.
    pub fn render(&self) -> String {
        self.0.iter().flat_map(|line| [line, "\n"]).collect()
    }
}

fn line(id: &str, payload: &Payload) -> String {
    format!("{id} {}", payload.hash())
}
