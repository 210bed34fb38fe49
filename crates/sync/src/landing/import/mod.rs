//! Bringing entries that were written elsewhere onto the remote's board: from the default branch, from a private
//! board, or from before a rewrite. They land as they were written, with their signatures and blobs.

mod conflicts;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{
    ARTIFACTS, ATTRIBUTES, Action, Cards, blob_path, blob_problems, contract_hashes, contract_path, sha256,
};
use agent_board_core::{Class, Entry, Timestamp, archive, id, layout, parse_entry_with, rewrap_with};
use agent_board_host::{ObjectKind, Oid, Result, counted};
use agent_board_identity::signature_path;
use async_trait::async_trait;
use serde::Serialize;

use super::{Landed, land_with};
use crate::remote::Fetched;
use crate::{Changes, Workspace};
use agent_board_index::{Blobs, Reader, Tree, redaction};

pub enum ImportSource {
    /// Its entries are on the remote already, so none is judged.
    DefaultBranch,
    /// `settled` are the ids on the board that these entries have stood beside before. `only` narrows the entries.
    Folders { roots: Vec<String>, settled: BTreeSet<String>, only: Option<BTreeSet<String>> },
}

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

#[derive(Default)]
pub struct Imported {
    pub ids: Vec<String>,
    pub skipped: Vec<Skipped>,
}

/// Lands the queue too.
pub async fn land<'a>(
    workspace: &'a Workspace<'a>,
    import: Import,
    deadline_ms: i64,
) -> (Landed<'a>, Imported) {
    let landed = land_with(workspace, Some(&import), deadline_ms, &|| false).await;
    let imported = if landed.failure.is_some() { Imported::default() } else { import.latest.take() };
    (landed, imported)
}

pub struct Import {
    source: ImportSource,
    /// The commit's subject for a number of entries.
    subject: fn(usize) -> String,
    /// What the latest try would bring.
    latest: RefCell<Imported>,
}

impl Import {
    pub fn from_default_branch() -> Import {
        let subject = |count| format!("copy {} from the default branch", counted(count, "entry", "entries"));
        Import::new(ImportSource::DefaultBranch, subject)
    }

    pub fn new(source: ImportSource, subject: fn(usize) -> String) -> Import {
        Import { source, subject, latest: RefCell::default() }
    }
}

#[async_trait(?Send)]
impl<'a> super::Action<'a> for Import {
    fn mends(&self) -> bool {
        true
    }

    async fn changes(
        &self,
        workspace: &'a Workspace<'a>,
        tip: &Fetched<'a>,
        reader: &Reader<'a>,
    ) -> Result<Changes> {
        let mut plan = Plan {
            reader,
            board: tip.tree(),
            now: workspace.now(),
            entries: BTreeMap::new(),
            blobs: Blobs::new(),
            skipped: Vec::new(),
        };
        match &self.source {
            ImportSource::DefaultBranch => {
                let home = tip.home.clone();
                plan.gather(home.map(|(store, commit)| Tree::Commit(store, commit)).as_slice(), None).await?;
                plan.skipped.clear();
            }
            ImportSource::Folders { roots, settled, only } => {
                let trees: Vec<Tree> =
                    roots.iter().map(|root| Tree::Folder(workspace.folder_at(root))).collect();
                plan.gather(&trees, only.as_ref()).await?;
                plan.skip_conflicts(settled).await?;
            }
        }
        let files = Vec::from_iter(plan.files().await?);
        let renders = !files.is_empty() || reader.search(&Default::default(), 0)?.1 > 0;
        let subject = Some(if plan.entries.is_empty() {
            "render".to_owned()
        } else {
            (self.subject)(plan.entries.len())
        });
        self.latest.replace(Imported { ids: plan.entries.into_keys().collect(), skipped: plan.skipped });
        Ok(Changes { files, subject, renders, ..Changes::default() })
    }
}

pub(super) struct Candidate {
    entry: Entry,
    content: Vec<u8>,
    signature: Option<Vec<u8>>,
}

pub(super) struct Plan<'r, 'a> {
    reader: &'r Reader<'a>,
    board: Tree<'a>,
    now: Timestamp,
    /// What is to land, by id.
    entries: BTreeMap<String, Candidate>,
    /// The blobs that those entries name.
    blobs: Blobs,
    skipped: Vec<Skipped>,
}

impl Plan<'_, '_> {
    fn skip(&mut self, id: &str, reason: impl Into<String>) {
        self.entries.remove(id);
        self.skipped.retain(|earlier| earlier.id != id);
        self.skipped.push(Skipped { id: id.to_owned(), reason: reason.into(), may_land_later: false });
    }

    /// Finds the entries and redactions that the board lacks, and that pass its checks.
    async fn gather(&mut self, trees: &[Tree<'_>], only: Option<&BTreeSet<String>>) -> Result {
        let (reader, leaks) = (self.reader, self.reader.leaks());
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

    fn actions(&self) -> impl Iterator<Item = Action> {
        self.entries.values().filter_map(|candidate| Action::read(&candidate.entry).ok())
    }

    /// The hashes of the blobs that the entries name.
    fn hashes(&self) -> BTreeSet<String> {
        self.actions().flat_map(|action| [action.fields.contract, action.fields.sha256]).flatten().collect()
    }

    /// The cards as they would be, with their contracts.
    async fn cards(&self) -> Result<(Cards, Blobs)> {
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
