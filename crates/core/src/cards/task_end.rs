//! Reads the end of a task as boards below version 3 stored it: the implementer's `report qa`, and then a
//! `review approve` and a `done` in the name `no-review`. No such agent exists, and nothing was reviewed, so
//! all three stand for one `done` by the implementer.

use super::{Action, Card, Cards, Verb};
use crate::state::Logged;
use crate::{Entry, Kind};

const MADE_UP_AGENT: &str = "no-review";

impl Card {
    /// Where the trail ends in those three actions, puts the one `done` in their place. It keeps the number and the
    /// id of the last, since later actions depend on both.
    pub(super) fn simplify_task_end(&mut self) {
        let [.., report, approval, done] = self.trail.as_slice() else { return };
        let is_made_up = |action: &Action, verb| action.verb == verb && action.agent == MADE_UP_AGENT;
        if report.action.verb != Verb::ReportQa
            || !is_made_up(&approval.action, Verb::ReviewApprove)
            || !is_made_up(&done.action, Verb::Done)
        {
            return;
        }
        let Action { agent, session, number, .. } = report.action.clone();
        let Ok(mut card) = self.at(number - 1) else { return };
        if card.may_finish(&agent) {
            card.apply(Action { agent, session, ..done.action.clone() }, self.contract.clone());
            *self = card;
        }
    }
}

impl Cards {
    /// The slug of the agent whom views name as an entry's author, or `None` for an entry that they leave out.
    /// Only the listings of raw entries go by the stored name.
    pub(crate) fn author_of<'a, 'c>(&'c self, entry: impl Logged<'a>) -> Option<String> {
        let stored = entry.agent_slug();
        if stored != MADE_UP_AGENT {
            return Some(stored.into_owned());
        }
        let card = entry.packages().next().and_then(|id| self.get(id));
        // A task that was reopened has later ends too.
        let first_end = |card: &'c Card| card.actions().find(|action| action.verb == Verb::Done);
        let task_end = card.filter(|card| !card.needs_review()).and_then(first_end);
        match task_end {
            None => Some(stored.into_owned()),
            Some(done) if entry.kind() == Kind::Done => Some(done.agent.clone()),
            Some(_) => None,
        }
    }

    /// An entry under the name that views give its author, or `None` for one that they leave out.
    pub fn attributed(&self, mut entry: Entry) -> Option<Entry> {
        if entry.agent == MADE_UP_AGENT {
            entry.agent = self.author_of(&entry)?;
        }
        Some(entry)
    }
}
