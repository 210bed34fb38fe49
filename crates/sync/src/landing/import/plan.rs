//! Finding what the board lacks among the files of other trees.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{
    ARTIFACTS, ATTRIBUTES, Action, Cards, blob_path, blob_problems, contract_hashes, contract_path, sha256,
};
use agent_board_core::{Class, Entry, archive, id, layout, parse_entry_with, rewrap_with};
use agent_board_host::{ObjectKind, Oid, Result, counted};
use agent_board_identity::signature_path;
use agent_board_index::{Blobs, Reader, Tree, redaction};
use serde::Serialize;

use crate::changes::Changes;

/// An entry that was left out.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Skipped {
    pub id: String,
    pub reason: String,
    /// Whether another clone on this machine may have what it lacks.
    #[serde(skip)]
    pub may_land_later: bool,
}

pub(super) struct Candidate {
    pub entry: Entry,
    pub content: Vec<u8>,
    signature: Option<Vec<u8>>,
}

/// The entries that are to be brought onto the board, as they were written, with their signatures and blobs.
pub(crate) struct Plan<'r, 'a> {
    pub(super) reader: &'r Reader<'a>,
    /// The files of the board that `reader` shows.
    board: Tree<'a>,
    /// What is to land, by id.
    pub(super) entries: BTreeMap<String, Candidate>,
    /// The blobs that those entries name.
    pub(super) blobs: Blobs,
    pub(super) skipped: Vec<Skipped>,
}

impl<'r, 'a> Plan<'r, 'a> {
    /// `only` narrows the entries to these ids.
    pub async fn new(
        reader: &'r Reader<'a>,
        board: Tree<'a>,
        from: &[Tree<'_>],
        only: Option<&BTreeSet<String>>,
    ) -> Result<Self> {
        let mut plan =
            Plan { reader, board, entries: BTreeMap::new(), blobs: Blobs::new(), skipped: Vec::new() };
        plan.gather(from, only).await?;
        Ok(plan)
    }

    /// `subject` makes the commit's subject from words such as `3 entries`. `None` where there is nothing to bring.
    pub async fn changes(&self, subject: impl Fn(&str) -> String) -> Result<Option<Changes>> {
        if self.entries.is_empty() {
            return Ok(None);
        }
        let subject = Some(subject(&counted(self.entries.len(), "entry", "entries")));
        Ok(Some(Changes { subject, ..Changes::of_files(Vec::from_iter(self.files().await?)) }))
    }

    pub(super) fn skip(&mut self, id: &str, reason: impl Into<String>) {
        self.entries.remove(id);
        self.skipped.retain(|earlier| earlier.id != id);
        self.skipped.push(Skipped { id: id.to_owned(), reason: reason.into(), may_land_later: false });
    }

    /// Finds the entries and redactions that the board lacks, and that pass its checks.
    async fn gather(&mut self, trees: &[Tree<'_>], only: Option<&BTreeSet<String>>) -> Result {
        let reader = self.reader;
        let leaks = reader.leaks();
        for tree in trees {
            let mut unseen = Vec::new();
            for listed in tree.notes().await? {
                let id = id::from_file_name(layout::file_name(&listed.path));
                let facts = id.map(|id| reader.find(id)).transpose()?.flatten();
                let there = facts.map(|facts| reader.bytes(&facts)).transpose()?.zip(listed.oid);
                if there.is_none_or(|((_, content), oid)| {
                    Oid::of(ObjectKind::Blob, &content, oid.is_sha256()) != oid
                }) {
                    unseen.push(listed);
                }
            }
            for (listed, content) in unseen.iter().zip(tree.read(&unseen).await?) {
                for note in archive::notes_in(&listed.path, &content.unwrap_or_default()) {
                    let parsed = parse_entry_with(note.name(), &note.content, leaks);
                    let is_sound = !parsed.has(Class::Content);
                    if parsed.entry.is_none() && only.is_none() {
                        self.skip(note.name(), "it does not parse");
                    }
                    let Some(entry) =
                        parsed.entry.filter(|entry| only.is_none_or(|only| only.contains(&entry.id)))
                    else {
                        continue;
                    };
                    let rival = self.entries.get(&entry.id).map(|earlier| earlier.entry.clone());
                    match rival.or(reader.get(&entry.id)?.map(|there| there.entry)) {
                        Some(rival) if entry.redacts(&rival) && !rival.is_redacted() => {}
                        Some(rival) if rival.is_copy_of(&entry) => continue,
                        None if !reader.is_taken(&entry.id)? => {}
                        _ if self.entries.contains_key(&entry.id) => continue,
                        _ => {
                            self.skip(&entry.id, "another entry has its id");
                            continue;
                        }
                    }
                    if !is_sound || (tree.is_folder() && !leaks.denied(&entry.render()).is_empty()) {
                        self.skip(&entry.id, "it does not pass the board's checks");
                        continue;
                    }
                    self.skipped.retain(|earlier| earlier.id != entry.id);
                    let healed = rewrap_with(note.name(), &note.content, leaks);
                    let content = healed.map_or(note.content.to_vec(), String::into_bytes);
                    let signature = tree.bytes(&signature_path(&entry.id)).await?;
                    self.entries.insert(entry.id.clone(), Candidate { entry, content, signature });
                }
            }
        }
        let hashes = self.hashes();
        for tree in trees {
            let mut files = tree.list(ARTIFACTS).await?;
            files.retain(|listed| hashes.contains(layout::file_name(&listed.path)));
            let contents = tree.read(&files).await?.into_iter().flatten();
            let sound = contents.filter(|blob| blob_problems(blob, leaks, false).is_empty());
            self.blobs.extend(sound.map(|blob| (sha256(&blob), blob)));
        }
        Ok(())
    }

    pub(super) fn actions(&self) -> impl Iterator<Item = Action> {
        self.entries.values().filter_map(|candidate| Action::read(&candidate.entry).ok())
    }

    /// The hashes of the blobs that the entries name.
    fn hashes(&self) -> BTreeSet<String> {
        self.actions().flat_map(|action| [action.fields.contract, action.fields.sha256]).flatten().collect()
    }

    /// The cards as they would be, with their contracts.
    pub(super) async fn cards(&self) -> Result<(Cards, Blobs)> {
        let mut actions = self.reader.card_actions()?;
        actions.retain(|action| !self.entries.contains_key(&action.id));
        actions.extend(self.entries.values().map(|candidate| candidate.entry.clone()));
        let mut blobs = self.reader.blobs(&contract_hashes(&actions), &Blobs::new()).await?.blobs;
        blobs.extend(self.blobs.clone());
        Ok((Cards::fold(&actions, |hash| blobs.get(hash), self.reader.leaks()), blobs))
    }

    async fn files(&self) -> Result<BTreeMap<String, Option<Vec<u8>>>> {
        let mut files = BTreeMap::new();
        for Candidate { entry, content, signature } in self.entries.values() {
            if self.reader.find(&entry.id)?.is_some() {
                redaction::replace_copies(&self.board, entry, self.reader.leaks(), &mut files).await?;
            } else {
                files.insert(layout::entry_path(&entry.id), Some(content.clone()));
            }
            // The signature of the text that was redacted would call the redaction a forgery.
            if signature.is_some() || entry.is_redacted() {
                files.insert(signature_path(&entry.id), signature.clone());
            }
        }
        let hashes = self.hashes();
        if !hashes.is_empty() {
            files.insert(ATTRIBUTES.0.to_owned(), Some(ATTRIBUTES.1.into()));
            files.extend(
                hashes.iter().filter_map(|hash| Some((blob_path(hash), Some(self.blobs.get(hash)?.clone())))),
            );
            let (cards, blobs) = self.cards().await?;
            for card in cards.iter().filter(|card| hashes.contains(&card.contract_hash)) {
                files.extend(
                    blobs.get(&card.contract_hash).map(|text| (contract_path(card.id()), Some(text.clone()))),
                );
            }
        }
        Ok(files)
    }
}
