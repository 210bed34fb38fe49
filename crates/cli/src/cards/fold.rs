//! From a view to its cards.

use std::collections::BTreeMap;

use agent_board_core::Entry;
use agent_board_core::cards::{ACTION_LABEL, Cards, contract_hashes};
use serde::{Deserialize, Serialize};

use super::shelf::{Blobs, Shelf};
use crate::remote::{Fetched, Setup};
use crate::view::{self, Freshness, View};
use crate::{Context, Result};

/// The board's cards, and the configuration in force.
pub async fn read(context: &Context<'_>, freshness: Freshness) -> Result<(Cards, Setup)> {
    let counted = view::read(context, freshness, Counted::of).await?;
    Ok((counted.fold(context, freshness).await?, counted.setup))
}

/// The cards of the commit that an action would land on.
pub async fn at_tip(context: &Context<'_>, tip: &Fetched<'_>, view: &View<'_>) -> Result<Cards> {
    let actions = actions_in(view)?;
    let hashes = contract_hashes(&actions);
    let at_hand = if hashes.is_empty() { Blobs::new() } else { Contracts::saved(context).blobs() };
    let blobs = Shelf::at_tip(tip).read(context, &hashes, &at_hand).await?;
    if blobs != at_hand {
        Contracts::save(context, "", &blobs);
    }
    Ok(Cards::fold(&actions, |hash| blobs.get(hash), view.leaks()))
}

/// Whether the board has any card actions. It reads none of them.
pub fn exist(view: &View, setup: &Setup) -> Result<bool> {
    Ok(!counting(view, setup)?.labelled(&[ACTION_LABEL])?.is_empty())
}

/// Where there is a remote, only what has landed counts.
pub(super) fn counting<'a>(view: &View<'a>, setup: &Setup) -> Result<View<'a>> {
    if setup.is_local_only() { Ok(view.clone()) } else { view.landed() }
}

fn actions_in(view: &View) -> Result<Vec<Entry>> {
    view.trusted_entries(&view.labelled(&[ACTION_LABEL])?)
}

/// The actions that count. A question to a view cannot wait for git, so a caller that asks it other
/// things too takes these there, and folds them afterwards.
pub struct Counted {
    pub actions: Vec<Entry>,
    pub setup: Setup,
    version: String,
}

impl Counted {
    pub fn of(view: &View, setup: &Setup) -> Result<Counted> {
        let view = counting(view, setup)?;
        Ok(Counted { actions: actions_in(&view)?, setup: setup.clone(), version: view.version() })
    }

    /// `freshness` is the one that the view was read with.
    pub async fn fold(&self, context: &Context<'_>, freshness: Freshness) -> Result<Cards> {
        Ok(self.fold_as_far_as_known(context, freshness).await?.0)
    }

    /// Also gives whether every contract that the board has could be had.
    pub(super) async fn fold_as_far_as_known(
        &self,
        context: &Context<'_>,
        freshness: Freshness,
    ) -> Result<(Cards, bool)> {
        let hashes = contract_hashes(&self.actions);
        let is_cached = !hashes.is_empty() && !self.setup.is_local_only();
        let saved = if is_cached { Contracts::saved(context) } else { Contracts::default() };
        let (is_stale, mut is_whole) = (saved.version != self.version, true);
        let mut blobs = saved.blobs();
        if is_stale && !hashes.is_empty() {
            let gathered = Shelf::gather(context, (&self.setup, freshness), &hashes, &blobs).await?;
            (blobs, is_whole) = (gathered.blobs, gathered.is_whole);
            if is_whole && is_cached {
                Contracts::save(context, &self.version, &blobs);
            } else if !is_whole && blobs.len() < hashes.len() && freshness != Freshness::Silent {
                context.console.say(
                    "warning: some contracts have not been fetched into this clone, so cards are missing",
                );
            }
        }
        Ok((Cards::fold(&self.actions, |hash| blobs.get(hash), &self.setup.config.leaks), is_whole))
    }
}

/// The remote's contracts as last read, so that a fold of an unchanged board runs no git.
#[derive(Default, Serialize, Deserialize)]
struct Contracts {
    /// That of the view for which they are all there is.
    version: String,
    texts: BTreeMap<String, String>,
}

impl Contracts {
    fn saved(context: &Context) -> Contracts {
        context.host.read_json(&context.state().cache("contracts")).unwrap_or_default()
    }

    fn blobs(self) -> Blobs {
        self.texts.into_iter().map(|(hash, text)| (hash, text.into_bytes())).collect()
    }

    fn save(context: &Context, version: &str, blobs: &Blobs) {
        let texts = blobs
            .iter()
            .filter_map(|(hash, bytes)| Some((hash.clone(), String::from_utf8(bytes.clone()).ok()?)));
        let contracts = Contracts { version: version.to_owned(), texts: texts.collect() };
        context.host.cache_json(&context.state().cache("contracts"), &contracts);
    }
}
