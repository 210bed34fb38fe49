//! A reader's cards, and the blobs that they name.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{
    ACTION_LABEL, ARTIFACTS, Card, Cards, ContractFile, blob_path, contract_hashes,
};
use agent_board_core::state::Logged;
use agent_board_core::{Entry, Query, fields, layout};
use agent_board_host::{Error, ObjectKind, Oid, Result};
use serde::{Deserialize, Serialize};

use crate::{Freshness, Reader, Tree, Workspace};

/// The work items of so many of an agent's notes count as its own.
const RECENT_NOTES: usize = 10;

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

    /// The board's cards, or none where no card can bear on this agent or these work items. Folding the cards of a
    /// large board takes longer than all the rest of a post.
    pub(crate) async fn cards_near(&self, agent: &str, packages: &[String]) -> Result<Cow<'_, Cards>> {
        if self.is_near_cards(agent, packages)? {
            self.cards().await.map(Cow::Borrowed)
        } else {
            Ok(Cow::Owned(Cards::default()))
        }
    }

    fn is_near_cards(&self, agent: &str, packages: &[String]) -> Result<bool> {
        let (mut own, mut named) = (Query::default(), Query::default());
        own.agents.push(agent.to_owned());
        let own = self.search(&own, usize::MAX)?.0;
        named.packages = own
            .iter()
            .take(RECENT_NOTES)
            .flat_map(Logged::packages)
            .map(String::from)
            .chain(packages.iter().cloned())
            .collect();
        let has_action =
            |query: &Query| Ok::<_, Error>(self.search(query, usize::MAX)?.0.iter().any(Logged::is_action));
        Ok(own.iter().any(Logged::is_action)
            || (!named.packages.is_empty() && has_action(&named)?)
            || has_action(&Query::words(&format!("implementer: {agent}")))?)
    }

    /// The entries that move cards.
    pub fn card_actions(&self) -> Result<Vec<Entry>> {
        let shared = self.shared()?;
        shared.trusted_entries(&shared.labelled(&[ACTION_LABEL])?)
    }

    pub async fn cards(&self) -> Result<&Cards> {
        if let Some((cards, _)) = self.cards.get() {
            return Ok(cards);
        }
        let actions = self.card_actions()?;
        let Gathered { blobs, is_whole } = self.contracts(&contract_hashes(&actions)).await?;
        let fold = || (Cards::fold(&actions, |hash| blobs.get(hash), self.leaks()), is_whole);
        Ok(&self.cards.get_or_init(fold).0)
    }

    pub async fn card(&self, id: &str) -> Result<Card> {
        Ok(self.cards_with(&[fields::package(id).unwrap_or_default()]).await?.find(id)?.clone())
    }

    /// The cards of these work items, and perhaps others. Where the contracts are at hand, only the cards that they
    /// have ever depended on are folded with them.
    pub(crate) async fn cards_with(&self, packages: &[String]) -> Result<Cow<'_, Cards>> {
        let shared = self.shared()?;
        let may_be_saved = self.cards.get().is_none() && !self.config.is_local_only() && self.tip.is_none();
        let saved = may_be_saved.then(|| Contracts::saved(self.workspace));
        let Some(saved) = saved.filter(|saved| saved.version == shared.version()) else {
            return self.cards().await.map(Cow::Borrowed);
        };
        let (mut wanted, mut seen, mut actions) = (packages.to_vec(), BTreeSet::new(), Vec::new());
        while !wanted.is_empty() {
            let mut query = Query::default();
            query.packages = wanted;
            let found = shared.trusted_entries(
                shared.search(&query, usize::MAX)?.0.iter().filter(|facts| facts.is_action()),
            )?;
            let contracts = contract_hashes(&found).into_iter().filter_map(|hash| {
                ContractFile::parse(saved.texts.get(&hash)?.as_bytes(), self.leaks()).contract
            });
            wanted = contracts
                .flat_map(|contract| contract.depends_on)
                .filter(|id| seen.insert(id.to_ascii_lowercase()))
                .collect();
            actions.extend(found);
        }
        Ok(Cow::Owned(Cards::fold(&actions, |hash| saved.texts.get(hash), self.leaks())))
    }

    async fn contracts(&self, hashes: &BTreeSet<String>) -> Result<Gathered> {
        if hashes.is_empty() || self.config.is_local_only() {
            return self.blobs(hashes, &Blobs::new()).await;
        }
        // A reader's version does not cover the entries that are landing.
        let version = if self.tip.is_some() { String::new() } else { self.shared()?.version() };
        let saved = Contracts::saved(self.workspace);
        let (is_current, at_hand) = (self.tip.is_none() && saved.version == version, saved.blobs());
        if is_current {
            return Ok(Gathered { blobs: at_hand, is_whole: true });
        }
        let gathered = self.blobs(hashes, &at_hand).await?;
        if gathered.is_whole && (self.tip.is_none() || gathered.blobs != at_hand) {
            Contracts::save(self.workspace, &version, &gathered.blobs);
        } else if !gathered.is_whole
            && gathered.blobs.len() < hashes.len()
            && self.freshness != Freshness::Silent
        {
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

/// The remote's contracts as last read, so that a fold of an unchanged board runs no git.
#[derive(Default, Serialize, Deserialize)]
struct Contracts {
    /// That of the reader for which they are all there is.
    version: String,
    texts: BTreeMap<String, String>,
}

impl Contracts {
    fn saved(workspace: &Workspace) -> Contracts {
        workspace.host.read_json(&workspace.state().cache("contracts")).unwrap_or_default()
    }

    fn blobs(self) -> Blobs {
        self.texts.into_iter().map(|(hash, text)| (hash, text.into_bytes())).collect()
    }

    fn save(workspace: &Workspace, version: &str, blobs: &Blobs) {
        let texts = blobs
            .iter()
            .filter_map(|(hash, bytes)| Some((hash.clone(), String::from_utf8(bytes.clone()).ok()?)));
        let contracts = Contracts { version: version.to_owned(), texts: texts.collect() };
        workspace.host.cache_json(&workspace.state().cache("contracts"), &contracts);
    }
}
