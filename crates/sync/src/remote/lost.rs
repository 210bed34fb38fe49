//! What a rewrite took off the board. It is copied out of git before the new tip is recorded, since the old
//! commits may be in a cache or in another clone, and it stays until a person restores or forgets it.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::ARTIFACTS;
use agent_board_core::{archive, id, layout, parse_entry_with};
use agent_board_git::{Edit, ObjectStore};
use agent_board_host::state::Durable;
use agent_board_host::{Oid, Result};
use agent_board_identity::signature_path;
use agent_board_index::{Facts, Folder, Layer, Mirror, Tree, Trust, redaction};
use rustc_hash::FxHashSet;

use super::branches::store_with;
use crate::config::Branch;
use crate::workspace::Workspace;

/// The ids that a person has chosen not to have back, one to a line.
const SETTLED: &str = "settled";
/// The ids that the board had before the rewrite. Whatever else is there has landed since.
const EARLIER: &str = "earlier";

/// A folder that is laid out as a checkout's board is.
pub struct Lost<'a> {
    workspace: &'a Workspace<'a>,
    root: String,
}

impl<'a> Lost<'a> {
    pub fn of(workspace: &'a Workspace<'a>) -> Self {
        Lost { workspace, root: workspace.state().durable(Durable::Lost) }
    }

    pub fn folder(&self) -> Folder<'_> {
        self.workspace.folder_at(&self.root)
    }

    fn lines(&self, name: &str) -> BTreeSet<String> {
        let text = self.workspace.host.read_text(&self.folder().full_path(name)).unwrap_or_default();
        text.lines().map(String::from).collect()
    }

    pub fn earlier(&self) -> BTreeSet<String> {
        self.lines(EARLIER)
    }

    fn ids(&self) -> Vec<String> {
        let names = self.workspace.host.names_in(&self.folder().full_path(layout::ENTRIES));
        names.iter().filter_map(|name| id::from_file_name(name)).map(String::from).collect()
    }

    /// Whether the board, on which `there` has this id, still lacks the kept entry or its redaction.
    fn is_missing(&self, id: &str, there: Option<Facts>) -> bool {
        let is_redacted =
            || self.folder().entry(id, &Default::default()).is_some_and(|kept| kept.is_redacted());
        there.is_none_or(|there| !there.is_redacted() && is_redacted())
    }

    /// The ids that wait for a person's choice. `find` looks on the remote's board.
    pub fn missing(&self, find: impl Fn(&str) -> Result<Option<Facts>>) -> Result<Vec<String>> {
        let ids = self.ids();
        let mut missing = Vec::new();
        let settled = if ids.is_empty() { BTreeSet::new() } else { self.lines(SETTLED) };
        for id in ids.into_iter().filter(|id| !settled.contains(id)) {
            missing.extend(self.is_missing(&id, find(&id)?).then_some(id));
        }
        Ok(missing)
    }

    /// Lets go of what is back on the board, or a later redaction would leave its text here. The caller holds
    /// the fetch lock.
    pub fn drop_those_in(&self, layer: &Layer) {
        let host = self.workspace.host;
        let ids = self.ids();
        for id in ids.iter().filter(|id| layer.find(id).is_ok_and(|there| !self.is_missing(id, there))) {
            let _ = self.folder().apply(host, &[(layout::entry_path(id), None), (signature_path(id), None)]);
        }
        if !ids.is_empty() && self.ids().is_empty() {
            self.clear();
        }
    }

    pub fn settle(&self, ids: impl IntoIterator<Item = String>) -> Result {
        let mut settled = self.lines(SETTLED);
        settled.extend(ids);
        self.folder().apply(self.workspace.host, &[lines_file(SETTLED, settled)])
    }

    pub fn forget(&self) -> Result {
        self.settle(self.ids()).map(|()| self.clear())
    }

    fn clear(&self) {
        self.workspace.host.remove_tree(&self.folder().full_path(layout::BOARD));
        let _ = self.workspace.host.files.remove_file(&self.folder().full_path(EARLIER));
    }

    /// Keeps what the branch had at `earlier` and lacks at `tip`, unless ordinary commits lead from one to the other.
    pub async fn keep(
        &self,
        store: &ObjectStore<'_>,
        branch: &Branch,
        earlier: Oid,
        tip: Option<Oid>,
    ) -> Result {
        if let Some(tip) = tip
            && (tip == earlier
                || store.commit_field(tip, "parent").await?.contains(&earlier)
                || store.reaches(tip, earlier).await == Some(true))
        {
            return Ok(());
        }
        let workspace = self.workspace;
        let config = self.workspace.config().await;
        let leaks = &config.settings.leaks;
        let after = tip.map_or(Tree::Empty, |tip| Tree::Commit(store.clone(), tip));
        let before = store_with(workspace, branch, earlier)
            .await
            .map_or(Tree::Empty, |store| Tree::Commit(store, earlier));
        let mut gone = match before {
            Tree::Empty => {
                let saved = Layer::saved_of(workspace, &branch.key(), leaks, Trust::Full);
                saved.and_then(|(layer, _)| layer.entries().ok()).unwrap_or_default()
            }
            _ => notes_changed(&before, &after).await?,
        };
        let mut had: Vec<String> = before
            .names()
            .await?
            .iter()
            .filter_map(|name| id::from_file_name(name))
            .map(String::from)
            .collect();
        had.extend(gone.iter().map(|(id, _)| id.clone()));
        let names = after.names().await?;
        let settled = self.lines(SETTLED);
        gone.retain(|(id, content)| {
            let name = format!("{id}.md");
            (!names.contains(&name) || redaction::is_redacted(&name, content, leaks))
                && !settled.contains(id)
                && parse_entry_with(&name, content, leaks).entry.is_some()
                && !self.folder().entry(id, leaks).is_some_and(|kept| kept.is_redacted())
        });
        if gone.is_empty() {
            return Ok(());
        }

        let mut edits = BTreeMap::new();
        let mirror = Mirror::saved(workspace, &branch.key());
        let left: FxHashSet<String> =
            after.list(ARTIFACTS).await?.into_iter().map(|listed| listed.path).collect();
        let mut others = before.list(ARTIFACTS).await?;
        others.retain(|listed| !left.contains(&listed.path));
        let signatures: FxHashSet<String> = gone.iter().map(|(id, _)| signature_path(id)).collect();
        edits.extend(
            signatures
                .iter()
                .filter_map(|path| Some((path.clone(), Some(mirror.file(workspace, path).ok()??)))),
        );
        others.extend(
            before
                .list(agent_board_identity::SIGNATURES)
                .await?
                .into_iter()
                .filter(|listed| signatures.contains(&listed.path)),
        );
        let read = before.read(&others).await?;
        edits.extend(
            others
                .into_iter()
                .zip(read)
                .filter_map(|(listed, content)| Some((listed.path, Some(content.ok()?)))),
        );
        let mut edits = Vec::from_iter(edits);
        edits.push(lines_file(EARLIER, self.earlier().into_iter().chain(had).collect::<BTreeSet<_>>()));
        edits.extend(gone.into_iter().map(|(id, content)| (layout::entry_path(&id), Some(content))));
        self.folder().apply(workspace.host, &edits)
    }
}

fn lines_file(name: &str, lines: impl IntoIterator<Item = String>) -> Edit {
    (name.to_owned(), Some(lines.into_iter().map(|line| line + "\n").collect::<String>().into_bytes()))
}

/// The id and bytes of each note in a file of `before` that `after` does not have as it was.
async fn notes_changed(before: &Tree<'_>, after: &Tree<'_>) -> Result<Vec<(String, Vec<u8>)>> {
    let same: FxHashSet<_> =
        after.notes().await?.into_iter().map(|listed| (listed.path, listed.oid)).collect();
    let mut files = before.notes().await?;
    files.retain(|listed| !same.contains(&(listed.path.clone(), listed.oid)));
    let mut notes = Vec::new();
    for (listed, content) in files.iter().zip(before.read(&files).await?) {
        for note in archive::notes_in(&listed.path, &content.unwrap_or_default()) {
            notes.extend(id::from_file_name(note.name()).map(|id| (id.to_owned(), note.content.to_vec())));
        }
    }
    Ok(notes)
}
