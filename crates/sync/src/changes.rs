//! What a transaction writes.

use std::collections::BTreeMap;

use agent_board_core::items::Overrides;
use agent_board_core::{Entry, Leaks, Query, layout};
use agent_board_git::Edit;
use agent_board_host::Result;
use agent_board_index::{Reader, Tree, redaction};

/// A commit has all of its changes or none, so a few of its files tell.
const FILES_COMPARED: usize = 8;

#[derive(Debug, Clone, Default)]
pub struct Changes {
    /// New entries under ids that the board lacks, and redacted copies. They are signed as they are written.
    pub entries: Vec<Entry>,
    /// Other files to write or remove. Entry files among them enter the digest.
    pub files: Vec<Edit>,
    /// The commit's first line after `board: `, unless the entries give it.
    pub subject: Option<String>,
    /// Commit even with no entry or file, where healing or the digest changes something.
    pub renders: bool,
    /// For an exclusive start or a claim, which another writer may judge and land: the refusals that it overrules.
    pub contested: Option<Overrides>,
}

impl Changes {
    pub fn of_entries(entries: Vec<Entry>) -> Changes {
        Changes { entries, ..Changes::default() }
    }

    /// No change of its own. An empty board gets no digest.
    pub(crate) fn rendering(reader: &Reader) -> Result<Changes> {
        let has_entries = reader.search(&Query::default(), 0)?.1 > 0;
        Ok(Changes { subject: Some("render".to_owned()), renders: has_entries, ..Changes::default() })
    }

    /// Whether a tree has all of these changes, and there are some.
    pub(crate) async fn are_in(&self, tree: &Tree<'_>) -> Result<bool> {
        let entry_file = |entry: &Entry| (layout::entry_path(&entry.id), Some(entry.render().into_bytes()));
        // Entries never change, so where there are any they tell. Other files may have moved on.
        let edits: Vec<Edit> = if self.entries.is_empty() {
            self.files.iter().take(FILES_COMPARED).cloned().collect()
        } else {
            self.entries.iter().map(entry_file).collect()
        };
        for (path, content) in &edits {
            if tree.bytes(path).await? != *content {
                return Ok(false);
            }
        }
        Ok(!edits.is_empty())
    }

    pub fn of_files(files: Vec<Edit>) -> Changes {
        Changes { files, ..Changes::default() }
    }
}

/// Adds to `files` what putting these entries into a tree takes.
pub(crate) async fn add_entries(
    tree: &Tree<'_>,
    entries: impl IntoIterator<Item = &Entry>,
    leaks: &Leaks,
    files: &mut BTreeMap<String, Option<Vec<u8>>>,
) -> Result {
    for entry in entries {
        if entry.is_redacted() {
            redaction::replace_copies(tree, entry, leaks, files).await?;
        } else {
            files.insert(layout::entry_path(&entry.id), Some(entry.render().into_bytes()));
        }
    }
    Ok(())
}
