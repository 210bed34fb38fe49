//! Healing and rendering the remote's board, with the entries that reached the default branch.

use std::collections::BTreeMap;

use agent_board_core::{Class, archive, id, layout, parse_entry_with, rewrap_with};
use async_trait::async_trait;

use super::batch::is_taken;
use super::{Action, Changes};
use crate::Result;
use crate::console::counted;
use crate::git::{Kind, Oid, Store};
use crate::remote::{self, Fetched};
use crate::view::View;

pub struct Rerender;

#[async_trait(?Send)]
impl Action for Rerender {
    async fn changes(&self, tip: &Fetched<'_>, view: &View<'_>) -> Result<Changes> {
        let (files, copied) = match &tip.home {
            Some((store, commit)) => copies(store, *commit, tip, view).await?,
            None => Default::default(),
        };
        let subject = match copied {
            0 => "render".to_owned(),
            count => format!("copy {} from the default branch", counted(count, "entry", "entries")),
        };
        let is_empty = files.is_empty() && view.search(&Default::default(), 0)?.1 == 0;
        let files = files.into_iter().map(|(path, content)| (path, Some(content))).collect();
        Ok(Changes { files, subject: Some(subject), renders: !is_empty, ..Changes::default() })
    }
}

/// The files to write for the entries and redactions that the board lacks, and how many those are.
async fn copies(
    home: &Store<'_>,
    commit: Oid,
    tip: &Fetched<'_>,
    view: &View<'_>,
) -> Result<(BTreeMap<String, Vec<u8>>, usize)> {
    let mut unseen = Vec::new();
    for (listed, oid) in remote::list(home, commit).await? {
        let facts = id::from_file_name(layout::file_name(&listed.path))
            .map(|id| view.find(id))
            .transpose()?
            .flatten();
        let there = facts.map(|facts| view.bytes(&facts)).transpose()?;
        if there.is_none_or(|(_, content)| Oid::of(Kind::Blob, &content, oid.is_sha256()) != oid) {
            unseen.push((listed, oid));
        }
    }
    let (mut files, mut count) = (BTreeMap::<String, Vec<u8>>::new(), 0);
    for ((listed, _), content) in unseen.iter().zip(remote::read(home, &unseen).await?) {
        for note in archive::notes_in(&listed.path, &content.unwrap_or_default()) {
            let parsed = parse_entry_with(note.name(), &note.content, view.leaks());
            let Some(entry) = parsed.entry.as_ref().filter(|_| !parsed.has(Class::Content)) else { continue };
            let own_path = layout::entry_path(&entry.id);
            let (path, content) = match view.get(&entry.id)? {
                None if is_taken(tip, view, &entry.id).await? => continue,
                None if files.contains_key(&own_path) && !entry.is_redacted() => continue,
                None => (
                    own_path,
                    rewrap_with(note.name(), &note.content, view.leaks())
                        .map_or(note.content.to_vec(), String::into_bytes),
                ),
                Some(there)
                    if entry.is_redacted()
                        && !there.entry.is_redacted()
                        && entry.is_copy_of(&there.entry) =>
                {
                    let holder = match files.remove(&there.path) {
                        Some(rewritten) => rewritten,
                        None => tip.file(&there.path).await?.unwrap_or_default(),
                    };
                    let content = archive::with_entry(&there.path, &holder, &entry.id, &entry.render());
                    (there.path, content)
                }
                Some(_) => continue,
            };
            files.insert(path, content);
            let signature = agent_board_identity::signature_path(&entry.id);
            let signed = home.file(commit, &signature, remote::mirror::size_limit(&signature)).await?;
            files.extend(signed.map(|signed| (signature, signed)));
            count += 1;
        }
    }
    Ok((files, count))
}
