//! Which branches a work item's work is on, and which work items a branch has.

use super::event::{commit_in, origin_in};
use super::outline::Outline;
use super::record::End;
use super::{Actor, Item, Log, State, WorkItems};
use crate::cards::{Card, List, Request, Verb};

impl Item<'_> {
    /// The branches that its present or last worker has named, the latest first.
    pub fn branches(&self) -> Vec<&str> {
        if let Some(card) = self.card.filter(|card| card.implementer.is_some()) {
            return card.branches();
        }
        let last = self.formers.iter().rfind(|former| former.end != End::Refused);
        let worker = self.holder.as_ref().map(|holder| &holder.actor).or(last.map(|former| &former.actor));
        Vec::from_iter(worker.and_then(|worker| self.branch_of(&worker.agent)))
    }

    /// Whether this agent holds it, or has handed it in.
    pub fn is_with(&self, agent: &str) -> bool {
        let is_handed_in = self.is_handed_in() && self.last_agent() == Some(agent);
        self.held_by(agent).is_some() || is_handed_in
    }

    /// Whether anyone does.
    pub fn is_in_hand(&self) -> bool {
        self.holder.is_some() || self.is_handed_in()
    }

    fn is_handed_in(&self) -> bool {
        match self.card {
            Some(card) => card.implementer.is_some() && card.list != List::Done && self.holder.is_none(),
            None => self.proposed_in().is_some(),
        }
    }

    /// Whether its work may not reach the default branch yet, as a part of any merge: it is blocked, or is not approved.
    pub fn is_withheld(&self) -> bool {
        !self.blockers.is_empty() || self.card.is_some_and(Card::awaits_review)
    }

    /// Whether it was claimed in another clone than the one that this link of a claim would name.
    pub fn is_claimed_elsewhere(&self, own_link: &str) -> bool {
        let origin = self.holder.as_ref().and_then(|holder| holder.actor.origin.as_deref());
        origin.is_some_and(|origin| Some(origin) != origin_in(own_link))
    }

    /// The commit that its latest `report qa` handed in.
    pub fn handed_in_commit(&self) -> Option<&str> {
        commit_in(&self.card?.qa_report()?.links)
    }

    /// The report that says where a task's work really is, unless its card names that branch already.
    pub fn move_to_branch(&self, actor: &Actor, branch: &str) -> Option<Request> {
        let card = self.card.filter(|card| card.may_finish(&actor.agent))?;
        if card.branches().contains(&branch) {
            return None;
        }
        let mut request = Request::new(Verb::ReportProgress, card.id(), &actor.agent);
        request.text = format!("The work is on {branch}, and is not merged yet.");
        request.session.clone_from(&actor.session);
        request.branch = Some(branch.to_owned());
        request.fields.spend = Some(card.spend_of(&actor.agent));
        Some(request)
    }
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// The work items that have been begun, and are not finished.
    pub fn unfinished(&self) -> Result<Vec<Item<'a>>, L::Error> {
        let is_begun =
            |outline: &Outline| !matches!(outline.rank_at(self.now).state, State::Done | State::Ready);
        let mut items = self.select(None, |outline| !outline.has_card && is_begun(outline))?;
        for item in self.of_cards(|card| card.list != List::Done) {
            let item = item?;
            if item.holder.is_some() || !item.formers.is_empty() {
                items.push(item);
            }
        }
        Ok(items)
    }

    /// The unfinished work items on a branch. One that was left there counts only until the branch is used for another.
    pub fn on_branch(&self, branch: &str) -> Result<Vec<Item<'a>>, L::Error> {
        let mut items = self.unfinished()?;
        items.retain(|item| item.branches().contains(&branch));
        if items.iter().any(Item::is_in_hand) {
            items.retain(Item::is_in_hand);
        }
        Ok(items)
    }

    /// An agent that has two cards may report on one from the branch of the other.
    pub(super) fn without_foreign_branch(&self, card: &Card, request: &Request) -> Request {
        let mut request = request.clone();
        request.branch.take_if(|branch| {
            let has_it = |other: &Card| other.list != List::Done && other.branch.as_ref() == Some(branch);
            !card.branches().contains(&branch.as_str()) && self.cards.iter().any(has_it)
        });
        request
    }
}
