//! A reader's card actions, and the blobs that they name.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::Entry;
use agent_board_core::cards::{ACTION_LABEL, ARTIFACTS};
use agent_board_host::Result;
use agent_board_host::state::Cache;
use serde::{Deserialize, Serialize};

use super::blobs::{Blobs, Gathered, read_blobs};
use super::parts::{Reader, Source};
use crate::folder::Folder;
use crate::layers::token;
use crate::local::Local;
use crate::tree::Tree;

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
        if hashes.is_empty() || self.is_local_only() {
            return self.blobs(hashes, &Blobs::new()).await;
        }
        let state = self.contracts_state();
        let saved = Contracts::saved(self.local);
        let is_current = saved.state == state;
        let mut at_hand = saved.blobs();
        if is_current && hashes.iter().all(|hash| at_hand.contains_key(hash)) {
            return Ok(Gathered { blobs: at_hand, is_whole: true });
        }
        let gathered = self.blobs(hashes, &at_hand).await?;
        if gathered.is_whole {
            at_hand.retain(|_, _| is_current);
            at_hand.extend(gathered.blobs.clone());
            Contracts::save(self.local, &state, &at_hand);
        } else if gathered.blobs.len() < hashes.len() && self.scope.warns {
            self.local
                .messages
                .say("warning: some contracts have not been fetched into this clone, so cards are missing");
        }
        Ok(gathered)
    }

    /// Those of the blobs that are there. A copy in `at_hand` saves reading one from git.
    pub async fn blobs(&self, hashes: &BTreeSet<String>, at_hand: &Blobs) -> Result<Gathered> {
        if let Some(source) = &self.scope.blobs
            && !hashes.is_empty()
        {
            return source.gather(hashes, at_hand).await;
        }
        let trees: Vec<Tree> = self.folders().map(Tree::Folder).collect();
        Ok(Gathered { blobs: read_blobs(&trees, hashes, at_hand).await?, is_whole: true })
    }

    /// The checkout, and with no remote the clone's other folders.
    fn folders(&self) -> impl Iterator<Item = Folder<'_>> {
        let others = self.scope.other_folders.iter().map(|root| self.local.folder_at(root));
        [self.local.checkout()].into_iter().chain(others)
    }

    /// Changes whenever a contract could have come or gone. It is empty while that cannot be told.
    pub(super) fn contracts_state(&self) -> String {
        if !self.is_local_only() {
            let on_remote =
                self.parts.iter().filter(|part| matches!(part.source, Source::Remote | Source::Earlier(_)));
            // Of a layer's two parts, the later one counts.
            let states: BTreeMap<Source, &str> =
                on_remote.map(|part| (part.source, part.segment.header.origin.contracts.as_str())).collect();
            return format!("{states:?}");
        }
        let token_of =
            |folder: Folder| token(folder.files, &folder.full_path(ARTIFACTS), self.local.now_ms());
        let tokens: Vec<String> = self.folders().map(token_of).collect();
        if tokens.contains(&String::new()) { String::new() } else { tokens.join(" ") }
    }
}

/// The remote's contracts as last read, so that folding a card again runs no git.
#[derive(Default, Serialize, Deserialize)]
struct Contracts {
    /// That of the folder which has them all.
    state: String,
    texts: BTreeMap<String, String>,
}

impl Contracts {
    fn saved(local: &Local) -> Contracts {
        local.host.read_json(&local.state().cache(Cache::Contracts)).unwrap_or_default()
    }

    fn blobs(self) -> Blobs {
        self.texts.into_iter().map(|(hash, text)| (hash, text.into_bytes())).collect()
    }

    fn save(local: &Local, state: &str, blobs: &Blobs) {
        let texts = blobs
            .iter()
            .filter_map(|(hash, bytes)| Some((hash.clone(), String::from_utf8(bytes.clone()).ok()?)));
        let contracts = Contracts { state: state.to_owned(), texts: texts.collect() };
        local.host.cache_json(&local.state().cache(Cache::Contracts), &contracts);
    }
}
