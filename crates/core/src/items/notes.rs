//! The notes that are not judged as they land, since they may wait in the queue: which of them are refused,
//! and what follows from it.

use super::log::by_agent;
use super::start::{returns_on_handoff, second_session};
use super::{Actor, Holder, Item, Log, Overrides, WorkItems};
use crate::cards::{Card, List, Refusal, Request, Verb};
use crate::state::{Logged, active_since};
use crate::{Draft, Entry, Kind, Query};

/// Any more, and a note's front matter could leave no room for its text.
const MOST_PACKAGE_BYTES: usize = 1000;

/// A handoff that ends an agent's holds on these work items. One that names none ends them all.
pub fn handoff(agent: &str, packages: Vec<String>, text: String) -> Draft {
    let mut draft = Draft::new(agent, Kind::Handoff, text);
    if packages.iter().map(|package| package.len() + 2).sum::<usize>() <= MOST_PACKAGE_BYTES {
        draft.packages = packages;
    }
    draft
}

const HANDED_OFF: &str = "Handed off in ";

/// The id of the handoff for which this entry released a card.
pub fn handoff_behind(entry: &Entry) -> Option<String> {
    let release = crate::cards::Action::read(entry).ok().filter(|action| action.verb == Verb::Release)?;
    release.text.strip_prefix(HANDED_OFF)?.strip_suffix('.').map(str::to_owned)
}

/// Whether a `done` finishes a task for good. One that names no work item does so only where it can mean no other
/// card, and the agent has acted on this one, as against being given it.
fn finishes(card: &Card, actor: &Actor, packages: &[String], turned: &[Item]) -> bool {
    let is_only = turned.iter().filter(|item| item.card.is_some()).count() == 1;
    card.may_finish(&actor.agent)
        && (!packages.is_empty() || (is_only && card.actions().any(|action| action.agent == actor.agent)))
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// Refuses a plain note that would end or share another's hold, and otherwise gives its warnings.
    pub fn check_note(&self, draft: &Draft, overrides: Overrides) -> Result<Vec<String>, L::Error> {
        let actor = Actor::new(&draft.agent, draft.session.as_deref());
        let items = self.turned_by(draft.kind, &actor, &draft.packages)?;
        let mut warnings = Vec::new();
        for item in &items {
            if !overrides.take_over {
                self.check_others_work(item, &actor, draft)?;
            }
            let Some(card) = item.card.filter(|card| draft.kind == Kind::Done && card.list != List::Done)
            else {
                continue;
            };
            if !finishes(card, &actor, &draft.packages, &items) {
                let next = card.next_command().unwrap_or_default();
                warnings.push(format!(
                    "this note does not finish the card {}; its next step is `{next}`",
                    card.id()
                ));
            }
        }
        Ok(warnings)
    }

    /// Refuses a `done` on another agent's work, and a turn by a second session under the holder's name.
    fn check_others_work(&self, item: &Item, actor: &Actor, draft: &Draft) -> Result<(), Refusal> {
        let hint = "nothing was posted: end your own part with `--kind handoff`, or add --take-over to close it for everyone";
        let is_done = draft.kind == Kind::Done;
        for rival in item.rivals(actor) {
            let message = self.held(item, rival, actor);
            if is_done && !draft.packages.is_empty() {
                let effect = if rival.has_card {
                    "closes its blockers"
                } else {
                    "ends that hold and closes its blockers"
                };
                return Err(Refusal::new("held", format!("{message}, and a `done` {effect}"), hint));
            }
            if rival.actor.agent == actor.agent {
                return Err(second_session(message));
            }
        }
        let Some(card) = item.card else { return Ok(()) };
        let is_anothers = card.implementer.as_ref().is_some_and(|implementer| *implementer != actor.agent);
        let is_handed_in = card.holder().is_none() && card.list != List::Done;
        if is_done && is_anothers && is_handed_in && !item.blockers.is_empty() {
            let message =
                format!("the card {} is in {}, and a `done` closes its blockers", card.id(), card.list);
            return Err(Refusal::new("held", message, hint));
        }
        Ok(())
    }

    /// The card actions that a plain note stands for: its implementer's `done` finishes a card that needs no
    /// review, and a `handoff` gives some cards back.
    pub fn actions_after(&self, note: &Entry) -> Result<Vec<Request>, L::Error> {
        let (actor, mut requests) = (Actor::new(&note.agent, note.session.as_deref()), Vec::new());
        let items = self.turned_by(note.kind, &actor, &note.packages)?;
        for item in &items {
            let is_own = item.holders.iter().any(|holder| holder.has_card && holder.actor.is(&actor));
            let Some(card) = item.card.filter(|_| is_own) else { continue };
            let (verb, text) = match note.kind {
                Kind::Done if finishes(card, &actor, &note.packages, &items) => {
                    (Verb::Done, note.summary().into_owned())
                }
                Kind::Handoff if returns_on_handoff(card) => {
                    (Verb::Release, format!("{HANDED_OFF}{}.", note.id))
                }
                _ => continue,
            };
            let request = Request::new(verb, card.id(), &actor.agent);
            requests.push(Request { text, session: note.session.clone(), pr: note.pr, ..request });
        }
        Ok(requests)
    }

    /// The work items whose holds a note would begin or end.
    fn turned_by(&self, kind: Kind, actor: &Actor, packages: &[String]) -> Result<Vec<Item<'a>>, L::Error> {
        match kind {
            _ if kind.is_closing() && packages.is_empty() => self.held_by(std::slice::from_ref(&actor.agent)),
            Kind::Start | Kind::Handoff | Kind::Done => self.get(packages),
            _ => Ok(Vec::new()),
        }
    }

    /// The work items that an actor has not closed, or `None` where it has closed its work. A finding after its
    /// last closing note reopens nothing. Another session's work is not this one's to close, and nor is work
    /// that has been taken from it.
    pub fn left_open(&self, actor: &Actor) -> Result<Option<Vec<String>>, L::Error> {
        let is_at_work =
            |holder: &Holder| holder.actor.is(actor) && holder.latest.is_some() && holder.left_with.is_none();
        let (own, others): (Vec<Item>, Vec<Item>) = (self.held_by(std::slice::from_ref(&actor.agent))?)
            .into_iter()
            .partition(|item| item.holders.iter().any(is_at_work));
        if !own.is_empty() {
            return Ok(Some(own.into_iter().map(|item| item.package).collect()));
        }
        if others
            .iter()
            .flat_map(|item| &item.holders)
            .any(|holder| holder.actor.agent == actor.agent && !holder.actor.is(actor))
        {
            return Ok(None);
        }
        let recent = self
            .log
            .all(&Query { since: Some(active_since(self.now)), ..by_agent(&actor.agent, self.now) })?;
        let last = recent.iter().find(|note| note.kind != Kind::Finding).or(recent.first());
        let Some(last) = last.filter(|note| !note.kind.is_closing()) else { return Ok(None) };
        let mut named = self.get(&last.packages().collect::<Vec<_>>())?;
        named.retain(|item| item.losses.iter().all(|loss| !loss.actor.is(actor)));
        Ok(Some(named.into_iter().map(|item| item.package).collect()))
    }
}
