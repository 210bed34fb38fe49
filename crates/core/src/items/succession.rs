//! When a work item changes hands: what its next agent needs to know, and what its last one must be told.

use super::event::is_by_sweep;
use super::log::by_agent;
use super::record::{End, Former, Record};
use super::stamps::{last_word, note_behind};
use super::{Actor, Ground, Header, Item, Log, WorkItems, distinct};
use crate::state::{Logged, active_since};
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
        if item.finished_by().is_some() {
            return Ok(None);
        }
        let stopped = item.holder.as_ref().and_then(|holder| Some((holder, holder.left_with.as_ref()?)));
        let (agent, handoff) = match (stopped, last_to_leave(item)) {
            (Some((holder, exit)), _) => {
                (&holder.actor.agent, Some(&exit.note).filter(|_| !exit.is_by_sweep))
            }
            (None, Some(Former { actor, end: End::Left(note), .. })) => (&actor.agent, Some(note)),
            (None, Some(former)) => (&former.actor.agent, None),
            (None, None) => return Ok(None),
        };
        let own = Query { packages: vec![item.package.clone()], ..by_agent(agent, self.now) };
        let mut notes = self.log.whole(&self.log.newest(&own, MOST_NOTES)?)?;
        // Where one name follows itself, the present holder's notes are not the predecessor's.
        let present = item.held_by(agent).filter(|holder| holder.left_with.is_none());
        notes.retain(|note| present.is_none_or(|holder| note.ts < holder.since));
        notes.retain(|note| !is_by_sweep(note) && note_behind(note).is_none());
        let handoff = handoff.map_or(Ok(None), |handoff| self.log.entry(&handoff.id))?;
        let held_branch = match stopped {
            Some((holder, _)) => holder.branch.clone(),
            None => last_to_leave(item).and_then(|former| former.branch.clone()),
        };
        let noted_branch = handoff.iter().chain(&notes).find_map(|note| note.branch.clone());
        let note = handoff.or(notes.into_iter().next());
        Ok(Some(Predecessor { agent: agent.clone(), branch: noted_branch.or(held_branch), note }))
    }

    /// An agent's latest entry, apart from the card actions that were taken for its notes.
    pub fn last_word(&self, agent: &str) -> Result<Option<Entry>, L::Error> {
        last_word(self.log, agent, self.now)
    }

    /// The work items that an actor has not closed, or `None` where it has closed its work. A finding after its
    /// last closing note reopens nothing. Another session's work is not this one's to close, and nor is work
    /// that has been taken from it.
    pub fn left_open(&self, actor: &Actor) -> Result<Option<Vec<String>>, L::Error> {
        let held = self.held_by(std::slice::from_ref(&actor.agent))?;
        let is_at_work = |item: &&Item| {
            item.own_hold(actor).is_some_and(|holder| holder.latest.is_some() && holder.left_with.is_none())
        };
        let open: Vec<String> = held.iter().filter(is_at_work).map(|item| item.package.clone()).collect();
        if !open.is_empty() {
            return Ok(Some(open));
        }
        if held.iter().any(|item| item.rival(actor).is_some()) {
            return Ok(None);
        }
        let today = Query { since: Some(active_since(self.now)), ..by_agent(&actor.agent, self.now) };
        let recent = self.log.all(&today)?;
        let last = recent.iter().find(|note| note.kind != Kind::Finding).or(recent.first());
        let Some(last) = last.filter(|note| !note.kind.is_closing()) else { return Ok(None) };
        let mut named = self.get(&last.packages().collect::<Vec<_>>())?;
        named.retain(|item| item.loss_of(actor).is_none());
        Ok(Some(named.into_iter().map(|item| item.package).collect()))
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
        let is_own_words =
            |note: &Header| !is_by_sweep(note) && Actor::new(&note.agent, note.session.as_deref()).is(actor);
        let last = own.iter().position(is_own_words);
        let heard = last.map(|place| own[place].ts);
        own.truncate(last.map_or(own.len(), |place| place + 1));
        let swept = own.iter().find(|note| is_by_sweep(*note) && !note.is_action);

        // An agent that has never posted can have lost only a card that it was given.
        let turned = self.records.select(heard, |outline| match heard {
            Some(heard) => outline.last_turn >= Some(heard),
            None => outline.has_card && outline.last_turn.is_some(),
        })?;
        let was_its_own = |record: &&Record| record.formers.iter().any(|former| former.actor.is(actor));
        let mut turned: Vec<&str> =
            turned.iter().filter(was_its_own).map(|record| &*record.package).collect();
        turned.sort_unstable();
        let named = own.iter().flat_map(Logged::packages);
        let candidates = distinct(packages.iter().map(String::as_str).chain(named).chain(turned));

        let is_started = |package: &str| {
            posted.iter().any(|entry| entry.kind == Kind::Start && entry.has_package(package))
        };
        let mut warnings = Vec::new();
        let mut is_explained = false;
        for item in self.get(&candidates)? {
            let is_named = packages.iter().any(|package| package.eq_ignore_ascii_case(&item.package));
            let Some(loss) = item.loss_of(actor) else { continue };
            let holder = item.holder.as_ref().map(|holder| &holder.actor.agent);
            let Some(by) = loss.by.as_ref().or(holder) else { continue };
            // A start that took nothing is itself the last that was heard of its agent.
            let is_unheard = Some(loss.ts) > heard || (!loss.had_it && Some(loss.ts) == heard);
            let is_news = is_unheard && (is_named || !is_started(&item.package));
            if is_news || (is_named && holder.is_some()) {
                let by = if *by == actor.agent { format!("another session of {by}") } else { by.clone() };
                let (agent, package, entry) = (&actor.agent, &item.package, &loss.entry);
                warnings.push(if loss.had_it {
                    format!("{agent} has lost {package} to {by} ({entry}): stop working on it")
                } else {
                    format!("{by} holds {package} ({entry}), so the start of {agent} took nothing: leave it")
                });
                is_explained |= loss.by.is_some() && swept.is_some_and(|note| note.names(package));
            }
        }
        let takes_it_back = |note: &Header| {
            posted.iter().any(|entry| entry.kind == Kind::Start) && note.packages().all(is_started)
        };
        if let Some(note) = swept.filter(|note| !is_explained && !takes_it_back(note)) {
            let lost = Some(note.packages().collect::<Vec<_>>().join(", ")).filter(|lost| !lost.is_empty());
            warnings.push(format!(
                "a sweep took {} for dead and handed off {} ({}). Another agent may have it now: take it back with a `start` and --exclusive",
                actor.agent,
                lost.as_deref().unwrap_or("its work"),
                note.id
            ));
        }
        Ok(warnings)
    }
}

/// The last hold that ended with the work unfinished. On a card, an implementer's comes before a reviewer's.
fn last_to_leave<'i>(item: &'i Item) -> Option<&'i Former> {
    let unfinished = item.formers.iter().rev().take_while(|former| !matches!(former.end, End::Finished(_)));
    let mut left = unfinished.filter(|former| !matches!(former.end, End::HandedIn(_) | End::Refused));
    left.clone().find(|former| former.ground == Ground::Card).or_else(|| left.next())
}
