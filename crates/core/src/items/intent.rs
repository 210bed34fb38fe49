//! Where each agent works, and which files it has said that it will touch.

use serde::{Deserialize, Serialize};

use super::log::by_agent;
use super::{Item, Log, WorkItems};
use crate::Query;
use crate::cards::{Glob, List};

/// How far back an agent's notes are searched for its branch.
const MOST_NOTES: usize = 8;

/// One agent's unfinished work on one branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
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
        let mut items = self.held_by(&self.recent_agents()?)?;
        let in_hand = self.cards.iter().filter(|card| card.implementer.is_some() && card.list != List::Done);
        let others: Vec<&str> =
            in_hand.map(|card| card.id()).filter(|id| items.iter().all(|item| item.package != *id)).collect();
        items.extend(self.get(&others)?);
        let mut intents: Vec<Intent> = Vec::new();
        for item in &items {
            let mut agents: Vec<&String> = item.holders.iter().map(|holder| &holder.actor.agent).collect();
            agents.extend(
                item.card.and_then(|card| card.implementer.as_ref()).filter(|agent| !agents.contains(agent)),
            );
            for agent in agents {
                let new = self.intent(item, agent)?;
                match intents.iter_mut().find(|known| known.agent == new.agent && known.branch == new.branch)
                {
                    Some(known) => {
                        known.packages.extend(
                            new.packages.into_iter().find(|package| !known.packages.contains(package)),
                        );
                        known.owns.extend(new.owns);
                        known.paths.extend(new.paths);
                    }
                    None => intents.push(new),
                }
            }
        }
        Ok(intents)
    }

    fn intent(&self, item: &Item, agent: &str) -> Result<Intent, L::Error> {
        let holder = item.held_by(agent);
        let on_it = Query {
            packages: vec![item.package.clone()],
            since: holder.map(|holder| holder.since),
            ..by_agent(agent, self.now)
        };
        let notes = self.log.whole(&self.log.newest(&on_it, MOST_NOTES)?)?;
        let start = self.log.whole(holder.and_then(|holder| holder.start.as_ref()))?;
        let card = item.card.filter(|card| card.implementer.as_deref() == Some(agent));
        let noted = notes.iter().chain(&start).find_map(|note| note.branch.clone());
        let starts = notes.iter().filter(|note| note.kind == crate::Kind::Start).chain(&start);
        Ok(Intent {
            agent: agent.to_owned(),
            packages: vec![item.package.clone()],
            branch: noted.or_else(|| Some(card?.branches().first()?.to_string())),
            owns: card.map(|card| card.contract.owns.clone()).unwrap_or_default(),
            paths: starts
                .flat_map(|note| &note.links)
                .filter_map(|link| crate::fields::linked_path(link))
                .collect(),
        })
    }
}
