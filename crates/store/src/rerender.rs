//! Healing and rendering the remote's board, with the entries that reached the default branch.

use std::collections::BTreeMap;

use agent_board_core::{Class, archive, id, layout, parse_entry_with, rewrap_with};
use agent_board_host::{ObjectKind, Oid, Result, counted};
use async_trait::async_trait;

use crate::landing::{self, Action, Landed};
use crate::{Changes, Reader, Tree, Workspace, redaction};

/// Lands the queue too, and tells what became of that.
pub async fn land<'a>(workspace: &'a Workspace<'a>, deadline_ms: i64) -> Landed<'a> {
    landing::land_with(workspace, Some(&Rerender), deadline_ms, &|| false).await
}

struct Rerender;

#[async_trait(?Send)]
impl<'a> Action<'a> for Rerender {
    async fn changes(&self, reader: &Reader<'a>) -> Result<Changes> {
        let (files, copied) = match reader.tip().and_then(|tip| Some((tip.home.clone()?, tip.tree()))) {
            Some(((store, commit), board)) => copies(&Tree::Commit(store, commit), &board, reader).await?,
            None => Default::default(),
        };
        let subject = match copied {
            0 => "render".to_owned(),
            count => format!("copy {} from the default branch", counted(count, "entry", "entries")),
        };
        let is_empty = files.is_empty() && reader.search(&Default::default(), 0)?.1 == 0;
        let files = files.into_iter().collect();
        Ok(Changes { files, subject: Some(subject), renders: !is_empty, ..Changes::default() })
    }
}

/// The files to write for the entries and redactions of `source` that the board lacks, and how many those are.
async fn copies(
    source: &Tree<'_>,
    board: &Tree<'_>,
    reader: &Reader<'_>,
) -> Result<(BTreeMap<String, Option<Vec<u8>>>, usize)> {
    let mut unseen = Vec::new();
    for listed in source.notes().await? {
        let facts = id::from_file_name(layout::file_name(&listed.path))
            .map(|id| reader.find(id))
            .transpose()?
            .flatten();
        let there = facts.map(|facts| reader.bytes(&facts)).transpose()?.zip(listed.oid);
        if there.is_none_or(|((_, content), oid)| Oid::of(ObjectKind::Blob, &content, oid.is_sha256()) != oid)
        {
            unseen.push(listed);
        }
    }
    let (mut files, mut count, leaks) = (BTreeMap::new(), 0, reader.leaks());
    for (listed, content) in unseen.iter().zip(source.read(&unseen).await?) {
        for note in archive::notes_in(&listed.path, &content.unwrap_or_default()) {
            let parsed = parse_entry_with(note.name(), &note.content, leaks);
            let Some(entry) = parsed.entry.as_ref().filter(|_| !parsed.has(Class::Content)) else { continue };
            let own_path = layout::entry_path(&entry.id);
            match reader.get(&entry.id)? {
                None if reader.is_taken(&entry.id)?
                    || (files.contains_key(&own_path) && !entry.is_redacted()) =>
                {
                    continue;
                }
                None => {
                    let healed = rewrap_with(note.name(), &note.content, leaks);
                    files.insert(own_path, Some(healed.map_or(note.content.to_vec(), String::into_bytes)));
                }
                Some(there) if entry.redacts(&there.entry) && !there.entry.is_redacted() => {
                    redaction::replace_copies(board, entry, leaks, &mut files).await?
                }
                Some(_) => continue,
            }
            let signature = agent_board_identity::signature_path(&entry.id);
            files.extend(source.bytes(&signature).await?.map(|signed| (signature, Some(signed))));
            count += 1;
        }
    }
    Ok((files, count))
}
