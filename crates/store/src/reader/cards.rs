//! A reader's card actions, and the blobs that they name.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{ACTION_LABEL, ARTIFACTS, blob_path};
use agent_board_core::{Entry, layout};
use agent_board_host::{ObjectKind, Oid, Result};
use serde::{Deserialize, Serialize};

use crate::{Freshness, Reader, Tree, Workspace};

/// Contents by hash. Nothing here checks them against it: the core does.
pub type Blobs = BTreeMap<String, Vec<u8>>;

pub struct Gathered {
    pub blobs: Blobs,
    /// Whether they are all that the board has of those wanted, as against all that could be had.
    pub is_whole: bool,
}

impl Reader<'_> {
    /// Whether the board has any card actions. It reads none of them.
    pub fn has_cards(&self) -> Result<bool> {
        Ok(!self.shared()?.labelled(&[ACTION_LABEL])?.is_empty())
    }

    /// The entries that move cards.
    pub fn card_actions(&self) -> Result<Vec<Entry>> {
        let shared = self.shared()?;
        shared.trusted_entries(&shared.labelled(&[ACTION_LABEL])?)
    }

    pub(super) async fn contracts(&self, hashes: &BTreeSet<String>) -> Result<Gathered> {
        if hashes.is_empty() || self.config.is_local_only() {
            return self.blobs(hashes, &Blobs::new()).await;
        }
        let state = self.contracts_state();
        let saved = Contracts::saved(self.workspace);
        let is_current = saved.state == state;
        let mut at_hand = saved.blobs();
        if is_current && hashes.iter().all(|hash| at_hand.contains_key(hash)) {
            return Ok(Gathered { blobs: at_hand, is_whole: true });
        }
        let gathered = self.blobs(hashes, &at_hand).await?;
        if gathered.is_whole {
            at_hand.retain(|_, _| is_current);
            at_hand.extend(gathered.blobs.clone());
            Contracts::save(self.workspace, &state, &at_hand);
        } else if gathered.blobs.len() < hashes.len() && self.freshness != Freshness::Silent {
            self.workspace
                .messages
                .say("warning: some contracts have not been fetched into this clone, so cards are missing");
        }
        Ok(gathered)
    }

    /// Those of the blobs that are there. A copy in `at_hand` saves reading one from git. Clones on one
    /// machine share the index but not their objects, so a reader can be ahead of this clone, which then fetches.
    pub async fn blobs(&self, hashes: &BTreeSet<String>, at_hand: &Blobs) -> Result<Gathered> {
        let workspace = self.workspace;
        let read = async |tree: Tree<'_>| read_blobs(&tree, hashes, at_hand).await;
        let whole = |blobs| Ok(Gathered { blobs, is_whole: true });
        match &self.tip {
            _ if hashes.is_empty() => return whole(Blobs::new()),
            Some(tip) => return whole(read(tip.tree()).await?),
            None if self.config.is_local_only() => {
                let mut found = read(workspace.tree()).await?;
                for root in self.other_folders.iter() {
                    let missing = hashes.iter().filter(|hash| !found.contains_key(*hash)).cloned().collect();
                    found.extend(
                        read_blobs(&Tree::Folder(workspace.folder_at(root)), &missing, at_hand).await?,
                    );
                }
                return whole(found);
            }
            None => {}
        }
        let blobs = read(workspace.last_fetched().await).await.unwrap_or_default();
        if blobs.len() == hashes.len() {
            return whole(blobs);
        }
        let may_fetch = !matches!(self.freshness, Freshness::Silent | Freshness::Offline);
        if may_fetch && workspace.freshen(Freshness::Required).await.is_ok() {
            return whole(read(workspace.last_fetched().await).await?);
        }
        let mut found = read(workspace.tree()).await?;
        found.extend(hashes.iter().filter_map(|hash| Some((hash.clone(), at_hand.get(hash)?.clone()))));
        found.extend(blobs);
        Ok(Gathered { blobs: found, is_whole: false })
    }
}

async fn read_blobs(tree: &Tree<'_>, hashes: &BTreeSet<String>, at_hand: &Blobs) -> Result<Blobs> {
    if let Tree::Folder(folder) = tree {
        return Ok(hashes
            .iter()
            .filter_map(|hash| Some((hash.clone(), folder.file(&blob_path(hash))?.ok()?)))
            .collect());
    }
    let (mut blobs, mut unread) = (Blobs::new(), Vec::new());
    for listed in tree.list(ARTIFACTS).await? {
        let Some((hash, oid)) = hashes.get(layout::file_name(&listed.path)).zip(listed.oid) else { continue };
        match at_hand.get(hash).filter(|copy| Oid::of(ObjectKind::Blob, copy, oid.is_sha256()) == oid) {
            Some(copy) => drop(blobs.insert(hash.clone(), copy.clone())),
            None => unread.push(listed),
        }
    }
    let read = unread.iter().zip(tree.read(&unread).await?);
    blobs.extend(
        read.filter_map(|(listed, content)| {
            Some((layout::file_name(&listed.path).to_owned(), content.ok()?))
        }),
    );
    Ok(blobs)
}

/// The remote's contracts as last read, so that folding a card again runs no git.
#[derive(Default, Serialize, Deserialize)]
struct Contracts {
    /// That of the folder which has them all.
    state: String,
    texts: BTreeMap<String, String>,
}

impl Contracts {
    fn saved(workspace: &Workspace) -> Contracts {
        workspace.host.read_json(&workspace.state().cache("contracts")).unwrap_or_default()
    }

    fn blobs(self) -> Blobs {
        self.texts.into_iter().map(|(hash, text)| (hash, text.into_bytes())).collect()
    }

    fn save(workspace: &Workspace, state: &str, blobs: &Blobs) {
        let texts = blobs
            .iter()
            .filter_map(|(hash, bytes)| Some((hash.clone(), String::from_utf8(bytes.clone()).ok()?)));
        let contracts = Contracts { state: state.to_owned(), texts: texts.collect() };
        workspace.host.cache_json(&workspace.state().cache("contracts"), &contracts);
    }
}
