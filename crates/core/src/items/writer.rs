//! The entries of one step, which land together or not at all.

use std::borrow::Cow;

use super::{Actor, Holder, Item, Log, WorkItems, handoff, known};
use crate::cards::{Acted, Cards, Outside, Refusal, Request, Verb};
use crate::holds::ON_BEHALF;
use crate::limits::OWN_NAME_VERSION;
use crate::posting::{self, Known, Plan};
use crate::{Draft, Entry};

/// How the text of a note that was written for an agent begins. Older programs know it by this.
pub(super) const MARK: &str = "sweep: ";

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
        Ok(Outside { known: known(self.log, &like_it.stamp(self.now))?, ..self.settings() })
    }

    pub(super) fn settings(&self) -> Outside {
        let (humans, leaks) = (self.config.humans.clone(), self.config.leaks.clone());
        Outside { humans, leaks, version: self.config.version, ..Outside::at(self.now) }
    }

    /// Whether older programs may be reading, so that a step needs entries in other names than the actor's.
    pub(super) fn is_for_older_programs(&self) -> bool {
        self.config.version < OWN_NAME_VERSION
    }

    /// Whether a step that needs such entries cannot be taken, as nobody could sign them.
    pub(super) fn lacks_version(&self) -> bool {
        self.is_for_older_programs() && self.config.requires_signatures
    }

    pub(super) fn require_version(&self, step: &str) -> Result<(), Refusal> {
        let why = format!(
            "this board requires signatures, so {step} cannot be written in a form that older programs read"
        );
        if self.lacks_version() { Err(Refusal::needs_version(&why)) } else { Ok(()) }
    }
}

impl<L: Log> Writer<'_, L> {
    pub fn finish<T>(self, result: T) -> Written<T> {
        Written { result, entries: self.entries, warnings: self.warnings }
    }

    /// A refusal on a strict board, and a warning on any other.
    pub fn doubt(&mut self, refusal: Refusal) -> Result<(), Refusal> {
        if self.items.config.strict {
            return Err(refusal);
        }
        self.warnings.push(refusal.message);
        Ok(())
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
        let mut known = known(self.items.log, &note)?;
        known.resolved.extend(known.latest_own.take());
        self.follow_own(&mut known, &note.agent, &note.packages);
        let (Plan::New(entry) | Plan::Retry(entry)) = posting::plan(&note, &known);
        self.push(entry)
    }

    /// The log lacks this step's own entries.
    fn follow_own(&self, known: &mut Known, agent: &str, packages: &[String]) {
        let agent = Actor::new(agent, None).agent;
        let is_related = |entry: &&Entry| {
            entry.agent == agent || packages.iter().any(|package| entry.has_package(package))
        };
        known.resolved.extend(self.entries.iter().filter(is_related).cloned());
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

    /// A handoff in the name of the agent whose latest entry is `latest`. It is stamped just after that
    /// entry, so that a note of the agent's own that lands late outranks it.
    pub fn hand_off_for(
        &mut self,
        latest: &Entry,
        packages: Vec<String>,
        text: &str,
    ) -> Result<Entry, L::Error> {
        let text = format!("{MARK}{text}\nLast note: {}\nIts blockers stay open.", latest.id);
        let (mut draft, ts) = (handoff(&latest.agent, packages, text), latest.ts.plus(1));
        draft.session = Some(ON_BEHALF.to_owned());
        // Where the work is, for whoever takes it over.
        let placed = Draft { branch: latest.branch.clone(), pr: latest.pr, ..draft.clone() };
        let is_fit = placed.problems(ts, &self.items.config.leaks).is_empty();
        self.push(if is_fit { placed } else { draft }.stamp(ts))
    }

    /// Ends a hold that rests on a plain `start`, and gives the id that the actor's own entry must resolve.
    /// Older programs do not take that for the end of a hold, so they are also given a handoff.
    pub fn end_hold(
        &mut self,
        item: &Item,
        holder: &Holder,
        actor: &Actor,
        why: &str,
    ) -> Result<Option<String>, L::Error> {
        let Some(start) = &holder.start else { return Ok(None) };
        let (items, packages) = (self.items, vec![item.package.clone()]);
        if !items.is_for_older_programs() {
            return Ok(Some(start.id.clone()));
        }
        if holder.actor.agent == actor.agent {
            let draft = handoff(&actor.agent, packages, format!("{}: {why}", item.package));
            self.post(&Draft { session: holder.actor.session.clone(), ..draft })?;
        } else if !items.lacks_version()
            && let Some(latest) = items.log.entry(&holder.latest.as_ref().unwrap_or(start).id)?
        {
            self.hand_off_for(&latest, packages, why)?;
        }
        Ok(Some(start.id.clone()))
    }

    /// Puts a card back in the Backlog for an actor who need be neither its owner nor its implementer.
    pub fn release(&mut self, id: &str, actor: &Actor, why: &str) -> Result<Acted, L::Error> {
        let card = self.cards.find(id)?;
        let implementer = card.implementer.clone().unwrap_or_default();
        let mut request = Request::new(Verb::Release, id, &actor.agent);
        request.text = why.to_owned();
        if actor.agent == card.contract.owner || actor.agent == implementer {
            request.session.clone_from(&actor.session);
        } else if self.items.is_for_older_programs() {
            self.items.require_version("a take-over")?;
            request.agent = implementer;
            request.session = Some(ON_BEHALF.to_owned());
            request.text = format!("{MARK}{why}");
        } else {
            request.session.clone_from(&actor.session);
            request.fields.implementer = Some(implementer);
        }
        self.act(&request)
    }
}
