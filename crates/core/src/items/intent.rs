//! Where each agent works, and which files it has said that it will touch.

use super::outline::Outline;
use super::{Item, Log, State, WorkItems};
use crate::cards::{Card, Glob, List};
use crate::{Timestamp, naming};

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
    /// The words in its cards' goals and criteria that may be paths. Those that a checkout bears out belong in `paths`.
    pub named: Vec<String>,
    /// Of two pieces of work that conflict, the one with the lesser of these goes first.
    pub precedence: Precedence,
}

/// Blocked work comes last. Work that is handed in comes before work in progress, and older work before newer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    is_blocked: bool,
    is_in_progress: bool,
    began: Option<Timestamp>,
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
    /// Those of the agents that hold a work item, or have handed in work that is not merged yet.
    pub fn intents(&self) -> Result<Vec<Intent>, L::Error> {
        let is_in_hand = |outline: &Outline| {
            outline.holder_at(self.now).is_some() || outline.rank_at(self.now).state == State::InReview
        };
        let plain = self.select(Some(self.now), |outline| !outline.has_card && is_in_hand(outline))?;
        let mut intents: Vec<Intent> = Vec::new();
        for item in plain.into_iter().map(Ok).chain(self.of_cards(|card| card.list != List::Done)) {
            let item = &item?;
            let holder = item.holder.as_ref().map(|holder| holder.actor.agent.as_str());
            let implementer = match item.card {
                Some(card) => card.implementer.as_deref(),
                None => item.last_agent().filter(|agent| item.is_with(agent)),
            };
            for agent in holder.into_iter().chain(implementer.filter(|agent| Some(*agent) != holder)) {
                let new = intent(item, agent);
                match intents.iter_mut().find(|known| known.agent == new.agent && known.branch == new.branch)
                {
                    Some(known) => {
                        known.packages.extend(new.packages);
                        known.owns.extend(new.owns);
                        known.paths.extend(new.paths);
                        known.named.extend(new.named);
                        known.precedence = known.precedence.min(new.precedence);
                    }
                    None => intents.push(new),
                }
            }
        }
        Ok(intents)
    }

    /// The branches of the cards that were dropped.
    pub fn dropped_branches(&self) -> Vec<String> {
        self.cards.iter().filter(|card| card.is_dropped()).filter_map(|card| card.branch.clone()).collect()
    }
}

/// The words of a card that may be paths.
pub(super) fn named_paths(card: &Card) -> Vec<String> {
    let wording = [&card.contract.goal].into_iter().chain(&card.contract.acceptance);
    wording.flat_map(|text| naming::paths(text)).collect()
}

fn intent(item: &Item, agent: &str) -> Intent {
    let holder = item.held_by(agent);
    let card = item.card.filter(|card| card.implementer.as_deref() == Some(agent));
    let began = card.and_then(|card| card.started).or(holder.map(|holder| holder.since));
    Intent {
        agent: agent.to_owned(),
        packages: vec![item.package.clone()],
        branch: item.branch_of(agent).or(card.and_then(|card| card.branch.as_deref())).map(str::to_owned),
        owns: card.map(|card| card.contract.owns.clone()).unwrap_or_default(),
        paths: holder.map(|holder| holder.paths.clone()).unwrap_or_default(),
        named: card.map(named_paths).unwrap_or_default(),
        precedence: Precedence {
            is_blocked: matches!(item.state, State::Blocked | State::NeedsHuman),
            is_in_progress: holder.is_some(),
            began,
        },
    }
}
