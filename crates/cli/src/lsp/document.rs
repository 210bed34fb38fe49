//! An open file, and the board that it belongs to.

use agent_board_core::cards::CONTRACTS;
use agent_board_core::{layout, text};
use agent_board_host::{Host, Result, paths};
use agent_board_index::Reader;
use agent_board_sync::Freshness;
use serde_json::Value;

use super::uri;
use crate::context::Context;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Entry,
    Contract,
    Config,
    Digest,
}

pub struct Document {
    pub uri: String,
    pub role: Role,
    /// The folder that holds `board/`.
    root: String,
    /// From that folder.
    pub path: String,
    pub text: String,
    pub version: Value,
    /// Whether its latest change was typed, as against read from the disk again.
    pub is_edited: bool,
}

impl Document {
    /// `None` for a file that is no part of a board.
    pub fn open(uri: &str, item: &Value) -> Option<Document> {
        let full = uri::to_path(uri).filter(|full| !layout::is_ignored(layout::file_name(full)))?;
        let (role, root, path) = paths::ancestors(&full).skip(1).take(3).find_map(|root| {
            let path = paths::inside(root, &full)?;
            let role = match (path, path.rsplit_once('/')) {
                (layout::DIGEST, _) => Role::Digest,
                (layout::CONFIG, _) => Role::Config,
                (_, Some((layout::ENTRIES, _))) => Role::Entry,
                (_, Some((CONTRACTS, _))) => Role::Contract,
                _ => return None,
            };
            Some((role, root.to_owned(), path.to_owned()))
        })?;
        let (text, version) = (item["text"].as_str()?.to_owned(), item["version"].clone());
        Some(Document { uri: uri.to_owned(), role, root, path, text, version, is_edited: false })
    }

    pub fn change(&mut self, host: Host, params: &Value) {
        let latest = params["contentChanges"].as_array().and_then(|changes| changes.last()?["text"].as_str());
        let Some(latest) = latest else { return };
        self.text = latest.to_owned();
        self.version = params["textDocument"]["version"].clone();
        let saved = host.read_input_file(&self.sibling(&self.path)).unwrap_or_default();
        self.is_edited = text::decode(&saved).ok() != text::decode(latest.as_bytes()).ok();
    }

    /// Where another file of its board is, spelled as the editor would, links and all.
    pub fn sibling(&self, path: &str) -> String {
        paths::join(&self.root, path)
    }

    /// The editor may have several repositories open, so each file finds its own. `None` where the
    /// file's folder is not its repository's board, as with a test's fixture.
    pub async fn home<'a>(&self, server: &Context<'a>) -> Option<Context<'a>> {
        Context::open(server.host, server.console, Some(&self.root))
            .await
            .ok()
            .filter(|home| home.root() == home.folder)
    }

    /// Asks the file's board a question, where it has a board.
    pub async fn ask<T>(
        &self,
        server: &Context<'_>,
        ask: impl Fn(&Reader) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(home) = self.home(server).await else { return Ok(None) };
        home.read(Freshness::Silent, async |reader| ask(reader)).await.map(Some)
    }
}
