//! The entries of one step, which land together or not at all.

use std::borrow::Cow;

use super::event::SWEEP_SESSION;
use super::notes::handoff;
use super::{Actor, Log, WorkItems, known};
use crate::cards::{Acted, Cards, Outside, Request, Verb};
use crate::posting::Known;
use crate::{Draft, Entry, Timestamp};

/// The refusals that an actor has chosen to overrule.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Another agent's hold, or another session's.
    pub take_over: bool,
    /// That the work item is finished.
    pub reopen: bool,
}

/// A step that has been judged.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written<T> {
    /// What the actor is told of: a note, or a card action.
    pub result: T,
    /// What to land. It is empty where the step had been taken before.
    pub entries: Vec<Entry>,
    /// What is doubtful about the step.
    pub warnings: Vec<String>,
}

pub(super) struct Writer<'w, L> {
    items: &'w WorkItems<'w, L>,
    /// With the actions so far.
    pub cards: Cow<'w, Cards>,
    pub entries: Vec<Entry>,
    pub warnings: Vec<String>,
}

impl<L: Log> WorkItems<'_, L> {
    pub(super) fn writer(&self) -> Writer<'_, L> {
        Writer { items: self, cards: Cow::Borrowed(self.cards), entries: Vec::new(), warnings: Vec::new() }
    }

    /// What a card action depends on beyond the cards.
    pub(super) fn outside(&self, request: &Request) -> Result<Outside, L::Error> {
        let agent = Actor::new(&request.agent, None).agent;
        let mut like_it = Draft::new(agent, request.verb.transition().kind, "");
        like_it.packages.push(request.card.clone());
        like_it.resolves.clone_from(&request.resolves);
        Ok(Outside { known: known(self.log, &like_it.stamp(self.now), &[])?, ..self.settings() })
    }

    pub(super) fn settings(&self) -> Outside {
        let (humans, leaks) = (self.config.identity.humans.clone(), self.config.leaks.clone());
        Outside { humans, leaks, ..Outside::at(self.now) }
    }
}

impl<L: Log> Writer<'_, L> {
    pub fn finish<T>(self, result: T) -> Written<T> {
        Written { result, entries: self.entries, warnings: self.warnings }
    }

    pub fn act(&mut self, request: &Request) -> Result<Acted, L::Error> {
        let mut outside = self.items.outside(request)?;
        self.follow_own(&mut outside.known, &request.agent, std::slice::from_ref(&request.card));
        let acted = self.cards.to_mut().act(request, &outside)?;
        self.entries.extend(acted.entry.clone());
        Ok(acted)
    }

    /// Adds a note, stamped after all that it must follow, even where it repeats an earlier one.
    pub fn post(&mut self, draft: &Draft) -> Result<Entry, L::Error> {
        let note = draft.stamp(self.items.now);
        let mut known = known(self.items.log, &note, &[])?;
        self.follow_own(&mut known, &note.agent, &note.packages);
        self.push(known.stamp(&note))
    }

    /// The log lacks this step's own entries.
    fn follow_own(&self, known: &mut Known, agent: &str, packages: &[String]) {
        let agent = Actor::new(agent, None).agent;
        let is_related = |entry: &&Entry| {
            entry.agent == agent || packages.iter().any(|package| entry.has_package(package))
        };
        known.earlier.extend(self.entries.iter().filter(is_related).cloned());
    }

    /// Adds an entry under an id that the board lacks.
    fn push(&mut self, entry: Entry) -> Result<Entry, L::Error> {
        let entry =
            entry.with_free_id(|candidate| match self.entries.iter().any(|own| own.id == candidate.id) {
                true => Ok(true),
                false => self.items.log.is_taken(&candidate.id),
            })?;
        self.entries.push(entry.clone());
        Ok(entry)
    }

    /// A sweep's handoff in the name of the agent whose latest entry is `latest`. It is stamped just after that
    /// entry, so that a note of the agent's own that lands late outranks it, and never before `not_before`.
    pub fn hand_off_for(
        &mut self,
        latest: &Entry,
        not_before: Option<Timestamp>,
        packages: Vec<String>,
        text: &str,
    ) -> Result<Entry, L::Error> {
        let text = format!("sweep: {text}\nLast note: {}\nIts blockers stay open.", latest.id);
        let ts = latest.ts.max(not_before.unwrap_or(latest.ts)).plus(1);
        let mut draft = handoff(&latest.agent, packages, text);
        draft.session = Some(SWEEP_SESSION.to_owned());
        // Where the work is, for whoever takes it over.
        let placed = Draft { branch: latest.branch.clone(), pr: latest.pr, ..draft.clone() };
        let is_fit = placed.problems(ts, &self.items.config.leaks).is_empty();
        self.push(if is_fit { placed } else { draft }.stamp(ts))
    }

    /// Puts a card back in the Backlog for an actor who need be neither its owner nor its implementer.
    pub fn release(&mut self, id: &str, actor: &Actor, why: &str) -> Result<Acted, L::Error> {
        let card = self.cards.find(id)?;
        let implementer = card.implementer.clone().unwrap_or_default();
        let mut request = Request::new(Verb::Release, id, &actor.agent);
        request.text = why.to_owned();
        request.session.clone_from(&actor.session);
        if actor.agent != card.contract.owner && actor.agent != implementer {
            request.fields.implementer = Some(implementer);
        }
        self.act(&request)
    }
}
