//! Whose keys count, and whether a signature is required.

use std::cell::RefCell;
use std::collections::BTreeMap;

use agent_board_host::{Error, Result};
use agent_board_identity::{Payload, SIGNERS, Signers, accepted};

use super::mirror::{Mirror, size_limit};
use crate::local::Local;
use crate::tree::Tree;

/// Where signers, accepted lists or signatures are read from. Unlike a [`Tree`] it never waits for git,
/// so a verdict can be given in the middle of any question.
pub enum TrustFiles {
    Checkout,
    /// Another worktree, or the clone's own folder.
    Folder(String),
    Mirror(Mirror),
}

impl TrustFiles {
    /// A tree's own, with no cache.
    pub async fn of(local: &Local<'_>, tree: &Tree<'_>) -> Result<TrustFiles> {
        Ok(match tree {
            Tree::Commit(store, commit) => {
                TrustFiles::Mirror(Mirror::of_commit(local, store, *commit).await?)
            }
            _ => TrustFiles::Checkout,
        })
    }

    pub fn read(&self, local: &Local, path: &str) -> Result<Option<Vec<u8>>> {
        let folder = match self {
            TrustFiles::Mirror(mirror) => return mirror.file(local, path),
            TrustFiles::Checkout => local.checkout(),
            TrustFiles::Folder(root) => local.folder_at(root),
        };
        if !folder.find(path).is_some_and(|found| found.is_file) {
            return Ok(None);
        }
        let read = local.host.files.read(&folder.full_path(path), size_limit(path) + 1);
        read.map(Some).map_err(|error| Error::io("read", path, &error))
    }
}

pub struct Policy {
    pub is_required: bool,
    /// Whether the board uses identity at all.
    pub is_on: bool,
    pub signers: Signers,
    /// Where the signers and the accepted lists are.
    pub files: TrustFiles,
    lists: RefCell<BTreeMap<String, accepted::List>>,
}

impl Policy {
    pub fn new(local: &Local, files: TrustFiles, is_required: bool) -> Result<Policy> {
        let signers = files.read(local, SIGNERS)?;
        let is_on = is_required || signers.is_some();
        let signers = Signers::parse(&signers.unwrap_or_default());
        Ok(Policy { is_required, is_on, signers, files, lists: RefCell::default() })
    }

    pub(super) fn accepts(&self, local: &Local, id: &str, payload: &Payload) -> Result<bool> {
        let path = accepted::path(id);
        let mut lists = self.lists.borrow_mut();
        if !lists.contains_key(&path) {
            let list = accepted::List::parse(&self.files.read(local, &path)?.unwrap_or_default());
            lists.insert(path.clone(), list);
        }
        Ok(lists[&path].has(id, payload))
    }
}
