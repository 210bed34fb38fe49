//! What concerns an agent. It goes by the ids that the agent has heard of, and not by time, so that a note
//! which lands late is still news.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::event::{is_by_sweep, is_overtaken};
use super::log::{by_agent, on_items};
use super::stamps::note_behind;
use super::{Actor, Header, Item, Log, Standing, State, WorkItems, distinct};
use crate::cards::List;
use crate::limits::DAY;
use crate::state::Logged;
use crate::{Kind, Name, Query, Timestamp, fields, naming};

/// Only so many of the newest notes that name an agent, or a work item, are read.
const MOST_MENTIONS: usize = 100;
/// The same for the decisions that stand, and for the notes that resolve another.
const MOST_DECISIONS: usize = 100;
const MOST_RESOLVING: usize = 1000;
/// A new agent hears so many of the decisions that stand, and a count of the rest.
const FIRST_DECISIONS: usize = 3;
/// A hold that was lost on an item of so many of an agent's latest notes is news.
const RECENT_NOTES: usize = 10;

/// Why something concerns an agent, from the most urgent to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// Its hold was taken away.
    Lost,
    /// Its start took nothing, as another agent had the work item.
    Refused,
    /// Its own note waited in the queue, was overtaken, and has changed nothing.
    Overtaken,
    /// Its own `done` has closed a blocker that it had not seen.
    ClosedUnread,
    /// Another agent's blocker is open on its work item.
    Blocker,
    /// A note has its `@name`, or the id of a work item that it holds.
    Mention,
    /// Its work and another's no longer merge.
    Conflict,
    /// A work item that it waits for has ended.
    Finished,
    /// Another agent wrote on its work item, or closed its blocker.
    Note,
    /// The default branch has gained changes to files that it changes, or that its card names.
    Landed,
    /// A decision was made, replaced or withdrawn.
    Decision,
}

impl Reason {
    /// Whether such a note was written for the agent, which therefore gets all of its text.
    pub fn is_addressed(self) -> bool {
        matches!(self, Reason::Blocker | Reason::Mention | Reason::Note)
    }
}

/// An entry that an agent has yet to hear of.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// Why it concerns the agent.
    pub reason: Reason,
    /// The entry's id.
    pub id: String,
    /// The work item that it is about, where that is the reason.
    pub package: Option<String>,
}

/// What is remembered for one agent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Heard {
    /// What it has been shown, and what was there before it concerned the agent.
    pub ids: BTreeSet<String>,
    /// The work items that are followed for it, in lower case.
    items: BTreeSet<String>,
    /// How many standing decisions were passed over when it was new. The caller says so once, and sets this to 0.
    #[serde(default)]
    pub older_decisions: usize,
    /// The id of the oldest decision that was read then, where there were more. None before it is news.
    #[serde(default)]
    oldest_decision: Option<String>,
}

/// The agent that listens, and what it is doing.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Listener {
    /// Who it is.
    pub actor: Actor,
    /// The work items that are its own whether or not it holds them.
    pub packages: Vec<String>,
    /// The ids of the entries that it has just posted.
    pub posted: Vec<String>,
}

impl Listener {
    /// One that has posted nothing just now.
    pub fn new(actor: Actor, packages: &[String]) -> Listener {
        Listener { actor, packages: packages.to_vec(), posted: Vec::new() }
    }
}

struct Gathering<'g, 'a, L> {
    work: &'g WorkItems<'a, L>,
    listener: &'g Listener,
    heard: Heard,
    /// Whether nothing was remembered, so that only what still stands is news.
    is_first: bool,
    /// When the agent last posted before this command.
    last_posted: Option<Timestamp>,
    found: Vec<Notice>,
}

impl<L: Log> WorkItems<'_, L> {
    /// What an agent has yet to hear, the most urgent first, and the memory to keep. The caller adds to that the
    /// ids that it shows.
    pub fn news(&self, listener: &Listener, heard: Option<Heard>) -> Result<(Vec<Notice>, Heard), L::Error> {
        let mut own = self.log.newest(&by_agent(&listener.actor.agent, self.now), RECENT_NOTES)?;
        own.retain(|note| !listener.posted.contains(&note.id));
        let mut posted = Vec::new();
        for id in &listener.posted {
            posted.extend(self.log.entry(id)?.as_ref().map(Header::of));
        }
        let mut news = Gathering {
            work: self,
            listener,
            is_first: heard.is_none(),
            heard: heard.unwrap_or_default(),
            last_posted: own.iter().find(|note| !is_by_sweep(*note)).map(|note| note.ts),
            found: Vec::new(),
        };
        // What stands comes first, so that it is never taken for the past of a work item.
        for note in own.iter().filter(|note| is_overtaken(note)) {
            news.add(Reason::Overtaken, &note.id, None);
        }
        news.mentions()?;
        news.decisions()?;
        news.awaited()?;
        news.items(&own, &posted)?;
        let Gathering { mut found, mut heard, .. } = news;
        found.sort_by(|a, b| (a.reason, &b.id).cmp(&(b.reason, &a.id)));
        let mut seen = BTreeSet::new();
        found.retain(|notice| seen.insert(notice.id.clone()));
        heard.ids.retain(|id| !seen.contains(id));
        Ok((found, heard))
    }
}

impl<L: Log> Gathering<'_, '_, L> {
    fn is_unheard(&self, note: &Header) -> bool {
        note.agent != self.listener.actor.agent && !self.heard.ids.contains(&note.id)
    }

    fn add(&mut self, reason: Reason, id: &str, package: Option<&str>) {
        if !self.heard.ids.contains(id) {
            self.found.push(Notice { reason, id: id.to_owned(), package: package.map(String::from) });
        }
    }

    /// Adds a note, unless it belongs to the past. That is remembered as heard, so that it stays there.
    fn add_unless(&mut self, is_past: bool, reason: Reason, id: &str, package: Option<&str>) {
        if is_past {
            self.heard.ids.insert(id.to_owned());
        } else {
            self.add(reason, id, package);
        }
    }

    /// With no memory, an agent is taken to know what came before its own last note.
    fn is_past(&self, ts: Timestamp) -> bool {
        self.is_first && ts < self.last_posted.unwrap_or(self.work.now.plus(-DAY))
    }

    fn decisions(&mut self) -> Result<(), L::Error> {
        let log = self.work.log;
        let (mut decisions, total) = log.standing(Standing::Decisions, &Query::default(), MOST_DECISIONS)?;
        if self.is_first && total > decisions.len() {
            self.heard.older_decisions = total - decisions.len();
            self.heard.oldest_decision = decisions.last().map(|note| note.id.clone());
        }
        decisions.retain(|note| self.heard.oldest_decision.as_ref().is_none_or(|oldest| note.id >= *oldest));
        let unheard: Vec<&Header> = decisions.iter().filter(|note| self.is_unheard(note)).collect();
        for (place, decision) in unheard.into_iter().enumerate() {
            let is_since_own_note = self.last_posted.is_some_and(|posted| posted <= decision.ts);
            let is_older = self.is_first && place >= FIRST_DECISIONS && !is_since_own_note;
            self.heard.older_decisions += usize::from(is_older);
            self.add_unless(is_older, Reason::Decision, &decision.id, None);
        }
        let agent = self.listener.actor.agent.clone();
        let is_own = |id: &str| crate::id::parse(id).is_some_and(|parts| parts.slug == agent);
        for note in log.newest_resolving(MOST_RESOLVING)? {
            let known = note.resolves().find(|id| self.heard.ids.contains(*id) || is_own(id));
            let Some(ended) =
                known.filter(|_| self.is_unheard(&note)).map_or(Ok(None), |id| log.entry(id))?
            else {
                continue;
            };
            if ended.is_decision() {
                self.add_unless(self.is_past(note.ts), Reason::Decision, &note.id, None);
            } else if is_own(&ended.id) && matches!(ended.kind, Kind::Blocker | Kind::Finding) {
                self.add_unless(self.is_past(note.ts), Reason::Note, &note.id, None);
            }
        }
        Ok(())
    }

    fn mentions(&mut self) -> Result<(), L::Error> {
        let name = Name::Agent(self.listener.actor.agent.clone());
        let query = Query { name: Some(name.clone()), ..Query::default() };
        self.add_mentions(&name, self.work.log.newest(&query, MOST_MENTIONS)?)
    }

    /// The notes on other work items whose text has the id of one that the agent holds, or has handed in.
    fn mentions_of(&mut self, item: &Item) -> Result<(), L::Error> {
        if !item.is_with(&self.listener.actor.agent) {
            return Ok(());
        }
        let name = Name::Item(item.package.clone());
        // An id can be an ordinary word, which earlier notes used in its ordinary sense.
        let since = item.card.map(|card| card.added).or(item.holder.as_ref().map(|holder| holder.since));
        let query = Query { name: Some(name.clone()), since: since.or(item.since), ..Query::default() };
        let mut found = self.work.log.all(&query)?;
        found.retain(|note| !note.names(&item.package) && !is_by_sweep(note));
        found.truncate(MOST_MENTIONS);
        self.add_mentions(&name, found)
    }

    fn add_mentions(&mut self, name: &Name, mut found: Vec<Header>) -> Result<(), L::Error> {
        found.retain(|note| self.is_unheard(note));
        // A card action repeats the first line of the note that it was taken for.
        for note in self.work.log.whole(&found)?.into_iter().filter(|note| note_behind(note).is_none()) {
            if name.is_in(&note.body) {
                let is_open =
                    || Ok::<_, L::Error>(note.kind == Kind::Blocker && self.work.ending(&note)?.is_none());
                self.add_unless(self.is_past(note.ts) && !is_open()?, Reason::Mention, &note.id, None);
            }
        }
        Ok(())
    }

    /// The work items that its cards depend on, and those that its open blockers name.
    fn awaited(&mut self) -> Result<(), L::Error> {
        let (work, agent) = (self.work, &self.listener.actor.agent);
        let own = Query { agents: vec![agent.clone()], ..Query::default() };
        let (blockers, _) = work.log.standing(Standing::Blockers(work.now), &own, usize::MAX)?;
        let blockers = work.log.whole(&blockers)?;
        let words = blockers.iter().flat_map(|note| naming::item_ids(&note.body));
        let named: Vec<String> = words.filter_map(|word| fields::package(word).ok()).collect();
        let ends =
            if named.is_empty() { Vec::new() } else { work.log.all(&on_items(&named, &[Kind::Done]))? };
        let named = named.iter().filter(|package| {
            work.cards.get(package).is_some() || ends.iter().any(|note| note.names(package))
        });
        for item in work.get(&distinct(named.map(String::as_str)))? {
            if let Some(id) =
                item.finished_by().filter(|_| item.state == State::Done && item.last_agent() != Some(agent))
            {
                self.add(Reason::Finished, id, Some(&item.package));
            }
        }
        let own = work.cards.iter().filter(|card| {
            card.list != List::Done && card.implementer.as_ref().unwrap_or(&card.contract.owner) == agent
        });
        for card in own {
            for awaited in card.contract.depends_on.iter().filter_map(|id| work.cards.get(id)) {
                let Some(end) = Some(&awaited.arrival).filter(|end| {
                    awaited.list == List::Done
                        && end.agent != *agent
                        && awaited.implementer.as_ref() != Some(agent)
                }) else {
                    continue;
                };
                let is_past = self.is_past(end.ts) || card.started.is_some_and(|started| end.ts <= started);
                self.add_unless(is_past, Reason::Finished, &end.id, Some(awaited.id()));
            }
        }
        Ok(())
    }

    /// An item is followed while it is the agent's own, and after that until all of its notes are read.
    fn items(&mut self, recent: &[Header], posted: &[Header]) -> Result<(), L::Error> {
        let (work, actor) = (self.work, &self.listener.actor);
        let held = work.held_by(std::slice::from_ref(&actor.agent))?;
        let mut open = work.left_open(actor)?.unwrap_or_default();
        // A lead's action on a card does not make that card its own work.
        open.retain(|package| recent.iter().chain(posted).any(|note| !note.is_action && note.names(package)));
        let handed_in = work
            .cards
            .iter()
            .filter(|card| card.list != List::Done && card.implementer.as_ref() == Some(&actor.agent));
        let named = held.iter().map(|item| &item.package).chain(&open).chain(&self.listener.packages);
        let own: BTreeSet<String> = named
            .map(String::as_str)
            .chain(handed_in.map(|card| card.id()))
            .map(str::to_ascii_lowercase)
            .collect();
        let followed = std::mem::take(&mut self.heard.items);
        let lately = recent.iter().chain(posted).flat_map(Logged::packages);
        for item in work.get(&distinct(lately.chain(own.iter().chain(&followed).map(String::as_str))))? {
            let (key, before) = (item.package.to_ascii_lowercase(), self.found.len());
            if let Some(loss) = item.loss_of(actor) {
                let is_past = self.is_past(loss.ts) && item.holder.is_none();
                let reason = if loss.had_it { Reason::Lost } else { Reason::Refused };
                self.add_unless(is_past, reason, &loss.entry, Some(&item.package));
            }
            self.mentions_of(&item)?;
            let closing = posted.iter().find(|note| note.kind == Kind::Done && note.names(&key));
            if own.contains(&key) || followed.contains(&key) || closing.is_some() {
                self.thread(&item, followed.contains(&key), closing)?;
                self.heard.items.extend((own.contains(&key) || self.found.len() > before).then_some(key));
            }
        }
        Ok(())
    }

    /// `closing` is the `done` that the agent has just posted on the item.
    fn thread(&mut self, item: &Item, is_followed: bool, closing: Option<&Header>) -> Result<(), L::Error> {
        let (log, agent) = (self.work.log, &self.listener.actor.agent);
        let notes = self.work.thread(&[&item.package])?;
        // The past of an item that is new to the agent is the brief's to tell.
        let last_own =
            notes.iter().find(|note| note.agent == *agent && Some(&note.id) != closing.map(|done| &done.id));
        let given = item.held_by(agent).map(|holder| holder.since.plus(-1));
        let since = last_own.map(|note| note.ts).max(given).filter(|_| !self.is_first);
        for note in notes.iter().filter(|note| self.is_unheard(note)).collect::<Vec<_>>() {
            let is_open = item.blockers.iter().any(|blocker| blocker.note.id == note.id);
            let mut reason = if is_open { Reason::Blocker } else { Reason::Note };
            if let Some(done) =
                closing.filter(|done| note.kind == Kind::Blocker && done.resolves().all(|id| id != note.id))
                && let Some(blocker) = log.entry(&note.id)?
                && self.work.ending(&blocker)?.is_some_and(|ending| ending.by == done.id)
            {
                reason = Reason::ClosedUnread;
            }
            let is_answered =
                notes.iter().any(|own| own.agent == *agent && own.resolves().any(|id| id == note.id));
            let is_past = is_answered
                || (reason == Reason::Note && !is_followed && since.is_none_or(|since| note.ts <= since));
            self.add_unless(is_past, reason, &note.id, Some(&item.package));
        }
        Ok(())
    }
}
