//! Finding and replacing the copies of a note that has been redacted.

use std::collections::BTreeMap;

use agent_board_core::{Entry, Leaks, archive, layout, parse_entry_with, text};
use agent_board_host::Result;

use crate::tree::Tree;

/// Whether a note's bytes are those of a redacted copy.
pub fn is_redacted(name: &str, content: &[u8], leaks: &Leaks) -> bool {
    memchr::memmem::find(content, text::REDACTED.as_bytes()).is_some()
        && parse_entry_with(name, content, leaks).entry.is_some_and(|entry| entry.is_redacted())
}

/// Adds to `files` each file of the tree that still holds the text, rewritten. A stale branch can bring
/// a copy back beside a redacted one, so there may be several. Where the tree has no copy at all, the
/// entry gets a file, since a redacted copy wins over one that is elsewhere.
pub async fn replace_copies(
    tree: &Tree<'_>,
    redacted: &Entry,
    leaks: &Leaks,
    files: &mut BTreeMap<String, Option<Vec<u8>>>,
) -> Result {
    let name = redacted.file_name();
    let own_path = layout::entry_path(&redacted.id);
    let archives = tree.list(layout::ARCHIVE).await?.into_iter().map(|listed| listed.path);
    let mut has_copy = false;
    for path in archives.chain([own_path.clone()]) {
        let content = match files.get(&path) {
            Some(edited) => edited.clone(),
            None => tree.bytes(&path).await?,
        };
        let Some(content) = content else { continue };
        let mut copies = archive::notes_in(&path, &content);
        copies.retain(|note| note.name() == name);
        has_copy |= !copies.is_empty();
        if copies.iter().any(|note| !is_redacted(&name, &note.content, leaks)) {
            let rewritten = archive::with_entry(&path, &content, &redacted.id, &redacted.render());
            files.insert(path.clone(), Some(rewritten));
        }
    }
    if !has_copy {
        files.insert(own_path, Some(redacted.render().into_bytes()));
    }
    Ok(())
}
