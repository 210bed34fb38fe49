//! When a work item changes hands: what its next agent needs to know, and what its last one must be told.

use super::fold::{TURNS, distinct};
use super::log::{by_agent, on_items};
use super::{Actor, Header, Item, Log, Mark, WorkItems};
use crate::state::Logged;
use crate::{Entry, Kind, Query};

/// How far back an agent's notes are searched for its branch and its last word.
const MOST_NOTES: usize = 20;

/// The agent that had a work item before.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Predecessor {
    /// Its slug.
    pub agent: String,
    /// The branch that its work is on.
    pub branch: Option<String>,
    /// Its own handoff, or else its last word on the item.
    pub note: Option<Entry>,
}

impl<L: Log> WorkItems<'_, L> {
    /// Who left an unfinished work item to its present holder, or to the next.
    pub fn predecessor(&self, item: &Item) -> Result<Option<Predecessor>, L::Error> {
        let stopped = item.holders.iter().find(|holder| holder.left_with.is_some());
        let of_card = stopped
            .map(|holder| &*holder.actor.agent)
            .or(item.card.and_then(|card| Some(card.predecessor()?.0)));
        let agent = match of_card {
            _ if item.finished_by.is_some() => None,
            Some(agent) => Some(agent.to_owned()),
            None => {
                let turns = self.log.newest(&on_items(&[&item.package], &TURNS), MOST_NOTES)?;
                let mut unfinished = turns.into_iter().take_while(|note| note.kind != Kind::Done);
                let has_left =
                    |note: &Header| note.kind == Kind::Handoff || item.held_by(&note.agent).is_none();
                unfinished.find(|note| !note.is_action && has_left(note)).map(|note| note.agent)
            }
        };
        let Some(agent) = agent else { return Ok(None) };

        let own = by_agent(&agent, self.now);
        let mut notes =
            self.log.newest(&Query { packages: vec![item.package.clone()], ..own.clone() }, MOST_NOTES)?;
        // Where one name follows itself, the present holder's notes are not the predecessor's.
        let present = item.held_by(&agent).filter(|holder| holder.left_with.is_none());
        notes.retain(|note| present.is_none_or(|holder| note.ts < holder.since));
        let since = notes.iter().find(|note| note.kind == Kind::Start).map(|start| start.ts);
        let handoffs = self.log.newest(&Query { kinds: vec![Kind::Handoff], since, ..own }, MOST_NOTES)?;
        // The words of a take-over or a release stand in for the agent's own only where it has none.
        let is_own_words = |note: &&Header| !note.is_on_behalf();
        let handoffs = || handoffs.iter().filter(is_own_words).filter(|note| note.lets_go_of(&item.package));
        let said = (handoffs().find(|note| !note.is_action))
            .or_else(|| handoffs().next())
            .or_else(|| notes.iter().find(is_own_words));
        let note = said.map_or(Ok(None), |said| self.log.entry(&said.id))?;
        let of_trail = item.card.and_then(|card| {
            card.actions()
                .rev()
                .filter(|action| action.fields.implementer.as_ref() == Some(&agent))
                .find_map(|action| action.branch.clone())
        });
        let entries = note.iter().cloned().chain(self.log.whole(&notes)?);
        let branch = entries.into_iter().find_map(|entry| entry.branch).or(of_trail);
        Ok(Some(Predecessor { agent, branch, note }))
    }

    /// What an actor must be told of the holds that it has lost: each that it lost since its last entry, and each
    /// of `packages` that another has now. `posted` are the entries of the command that asks, which do not count.
    pub fn losses(
        &self,
        actor: &Actor,
        packages: &[String],
        posted: &[Entry],
    ) -> Result<Vec<String>, L::Error> {
        let mut own = self.log.newest(&by_agent(&actor.agent, self.now), MOST_NOTES)?;
        own.retain(|note| posted.iter().all(|entry| entry.id != note.id));
        let is_own_words = |note: &Header| {
            !note.is_on_behalf() && Actor::new(&note.agent, note.session.as_deref()).is(actor)
        };
        let last = own.iter().position(is_own_words);
        let heard = last.map(|place| own[place].ts);
        own.truncate(last.map_or(own.len(), |place| place + 1));
        let swept: Vec<&Header> = own.iter().filter(|note| note.is_on_behalf() && !note.is_action).collect();

        let mut take_overs = self.log.marked(Mark::Resolving)?;
        take_overs.retain(|note| note.kind == Kind::Start && Some(note.ts) >= heard);
        let had_cards = self.cards.iter().filter(|card| {
            card.predecessor().is_some_and(|(agent, action)| agent == actor.agent && Some(action.ts) > heard)
        });
        let named = own.iter().chain(&take_overs).flat_map(Logged::packages);
        let candidates =
            distinct(packages.iter().map(String::as_str).chain(named).chain(had_cards.map(|card| card.id())));

        let is_started = |package: &str| {
            posted.iter().any(|entry| entry.kind == Kind::Start && entry.has_package(package))
        };
        let (mut told, mut is_explained) = (Vec::new(), false);
        for item in self.get(&candidates)? {
            let is_named = packages.iter().any(|package| package.eq_ignore_ascii_case(&item.package));
            let Some(loss) = item.losses.iter().find(|loss| loss.actor.is(actor)) else { continue };
            let Some(by) = loss.by.as_ref().or(item.holders.first().map(|holder| &holder.actor.agent)) else {
                continue;
            };
            let is_news = Some(loss.ts) > heard && (is_named || !is_started(&item.package));
            if is_news || (is_named && !item.holders.is_empty()) {
                let by = if *by == actor.agent { format!("another session of {by}") } else { by.clone() };
                told.push(format!(
                    "{} has lost {} to {by} ({}): stop working on it",
                    actor.agent, item.package, loss.entry
                ));
                is_explained |=
                    loss.by.is_some() && swept.first().is_some_and(|note| note.names(&item.package));
            }
        }
        let takes_it_back = |note: &Header| {
            posted.iter().any(|entry| entry.kind == Kind::Start) && note.packages().all(is_started)
        };
        if let Some(note) = swept.first().filter(|note| !is_explained && !takes_it_back(note)) {
            let lost = Some(note.packages().collect::<Vec<_>>().join(", ")).filter(|lost| !lost.is_empty());
            told.push(format!(
                "a sweep took {} for dead and handed off {} ({}). Another agent may have it now: take it back with a `start` and --exclusive",
                actor.agent,
                lost.as_deref().unwrap_or("its work"),
                note.id
            ));
        }
        Ok(told)
    }
}
