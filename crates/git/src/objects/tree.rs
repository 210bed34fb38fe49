//! Reading and editing tree objects.

use std::borrow::Cow;
use std::collections::BTreeMap;

use agent_board_host::Oid;

const FOLDER: &[u8] = b"40000";
const FILE: &[u8] = b"100644";

/// A path, and its new content or its removal.
pub type Edit = (String, Option<Vec<u8>>);

#[derive(Debug, Clone, Copy)]
pub struct TreeEntry<'a> {
    mode: &'a [u8],
    name: &'a [u8],
    pub oid: Oid,
}

impl<'a> TreeEntry<'a> {
    pub(super) fn new(name: &'a str, oid: Oid, is_folder: bool) -> Self {
        TreeEntry { mode: if is_folder { FOLDER } else { FILE }, name: name.as_bytes(), oid }
    }

    pub fn name(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.name)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name.as_bytes()
    }

    pub fn is_folder(&self) -> bool {
        self.mode.ends_with(FOLDER)
    }

    /// Not a link, a submodule or a folder.
    pub fn is_file(&self) -> bool {
        self.mode.starts_with(b"100")
    }

    /// Git sorts a folder as if its name ended in `/`.
    fn sort_key(&self) -> impl Iterator<Item = u8> {
        self.name.iter().copied().chain(self.is_folder().then_some(b'/'))
    }
}

pub(super) fn entries(mut tree: &[u8], is_sha256: bool) -> impl Iterator<Item = TreeEntry<'_>> {
    std::iter::from_fn(move || {
        let (label, rest) = tree.split_at(memchr::memchr(0, tree)?);
        let (mode, name) = label.split_at(label.iter().position(|byte| *byte == b' ')?);
        let (oid, rest) = rest[1..].split_at_checked(if is_sha256 { 32 } else { 20 })?;
        tree = rest;
        Some(TreeEntry { mode, name: &name[1..], oid: Oid::from_bytes(oid)? })
    })
}

/// The tree with these names replaced, added or removed.
pub(super) fn edited(tree: &[u8], changes: &BTreeMap<&[u8], Option<TreeEntry>>, is_sha256: bool) -> Vec<u8> {
    let mut kept: Vec<TreeEntry> =
        entries(tree, is_sha256).filter(|entry| !changes.contains_key(entry.name)).collect();
    kept.extend(changes.values().flatten());
    // The stable sort finds the two sorted runs, and only merges them.
    kept.sort_by(|a, b| a.sort_key().cmp(b.sort_key()));
    let mut edited = Vec::with_capacity(tree.len() + 100 * changes.len());
    for entry in &kept {
        for part in [entry.mode, b" ", entry.name, b"\0", entry.oid.as_bytes()] {
            edited.extend_from_slice(part);
        }
    }
    edited
}
