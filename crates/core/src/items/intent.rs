//! Where each agent works, and which files it has said that it will touch.

use super::outline::Outline;
use super::{Item, Log, WorkItems};
use crate::cards::{Glob, List};

/// One agent's unfinished work on one branch.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Intent {
    /// Its slug.
    pub agent: String,
    /// The work items.
    pub packages: Vec<String>,
    /// The branch, if a note or a card names one.
    pub branch: Option<String>,
    /// The `owns` of its cards.
    pub owns: Vec<Glob>,
    /// The files and folders in the links of its starts.
    pub paths: Vec<String>,
}

impl Intent {
    /// Whether it covers this file, or this folder or something in it.
    pub fn covers(&self, path: &str) -> bool {
        let is_below = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.owns.iter().any(|glob| glob.matches(path) || is_below(glob.as_str(), path))
            || self.paths.iter().any(|own| is_below(path, own) || is_below(own, path))
    }
}

impl<L: Log> WorkItems<'_, L> {
    /// Those of the agents that hold a work item, or whose card is not done.
    pub fn intents(&self) -> Result<Vec<Intent>, L::Error> {
        let is_plain_hold = |outline: &Outline| !outline.has_card && outline.holder_at(self.now).is_some();
        let plain = self.select(Some(self.now), is_plain_hold)?.into_iter().map(Ok);
        let mut intents: Vec<Intent> = Vec::new();
        for item in plain.chain(self.of_cards(|card| card.list != List::Done)) {
            let item = &item?;
            let holder = item.holder.as_ref().map(|holder| holder.actor.agent.as_str());
            let implementer = item.card.and_then(|card| card.implementer.as_deref());
            for agent in holder.into_iter().chain(implementer.filter(|agent| Some(*agent) != holder)) {
                let new = intent(item, agent);
                match intents.iter_mut().find(|known| known.agent == new.agent && known.branch == new.branch)
                {
                    Some(known) => {
                        known.packages.extend(new.packages);
                        known.owns.extend(new.owns);
                        known.paths.extend(new.paths);
                    }
                    None => intents.push(new),
                }
            }
        }
        Ok(intents)
    }
}

fn intent(item: &Item, agent: &str) -> Intent {
    let holder = item.held_by(agent);
    let card = item.card.filter(|card| card.implementer.as_deref() == Some(agent));
    Intent {
        agent: agent.to_owned(),
        packages: vec![item.package.clone()],
        branch: item.branch_of(agent).or(card.and_then(|card| card.branch.as_deref())).map(str::to_owned),
        owns: card.map(|card| card.contract.owns.clone()).unwrap_or_default(),
        paths: holder.map(|holder| holder.paths.clone()).unwrap_or_default(),
    }
}
