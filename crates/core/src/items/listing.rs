//! The listings of cards: rows, what is ready, and what waits for one agent or human.

use std::cmp::Reverse;

use super::{Actor, Item, Log, State, WorkItems};
use crate::Timestamp;
use crate::cards::{Card, Choice, Filter, InboxItem, List, Outside, Row, Verb};
use crate::limits::ACTIVE_WINDOW;

/// What holds others up comes first in an inbox.
const URGENCY: [&str; 11] =
    ["decide", "answer", "release", "idle", "review", "done", "report", "show", "plan", "amend", "dispatch"];

impl<'a, L: Log> WorkItems<'a, L> {
    /// The cards that a filter lets through, with the one that was acted on last first.
    pub fn listed(&self, filter: &Filter) -> Result<Vec<&'a Card>, L::Error> {
        let head = filter.parent.as_ref().map(|id| self.cards.find(id)).transpose()?;
        let is_in_scope = |card: &Card| match head {
            Some(head) => self.cards.lineage(card).skip(1).any(|above| above.id() == head.id()),
            None => self.is_archived(card) == filter.archived,
        };
        let mut cards = if filter.ready { self.ready()? } else { self.cards.iter().collect() };
        cards.retain(|card| {
            (filter.lists.is_empty() || filter.lists.contains(&card.list)) && is_in_scope(card)
        });
        cards.sort_by_cached_key(|card| (Reverse(card.updated), card.id().to_ascii_lowercase()));
        Ok(cards)
    }

    /// A row for each of these cards.
    pub fn rows_of(&self, cards: &[&Card]) -> Result<Vec<Row>, L::Error> {
        cards.iter().map(|card| Ok(self.row(card, &self.one(card.id())?))).collect()
    }

    /// A row for every card, archived or not, with the one that was acted on last first.
    pub fn rows(&self) -> Result<Vec<Row>, L::Error> {
        let mut cards: Vec<&Card> = self.cards.iter().collect();
        cards.sort_by_key(|card| Reverse(card.updated));
        self.rows_of(&cards)
    }

    pub(super) fn is_archived(&self, card: &Card) -> bool {
        card.list == List::Done && self.cards.is_archived(card)
    }

    pub(super) fn row(&self, card: &Card, item: &Item) -> Row {
        let contract = &card.contract;
        let lineage: Vec<&Card> = self.cards.lineage(card).collect();
        Row {
            card: contract.card.clone(),
            title: contract.title.clone(),
            list: card.list,
            version: card.version,
            updated: card.updated,
            parent: lineage.get(1).map(|parent| parent.id().to_owned()),
            deliverable: lineage.last().unwrap_or(&card).id().to_owned(),
            owner: contract.owner.clone(),
            implementer: card.implementer.clone(),
            human: card.human_asked().map(str::to_owned),
            risk: contract.risk,
            tier: contract.tier,
            priority: contract.priority,
            ready: item.state == State::Ready,
            waits_for: item.awaited(),
            parked: card.parked.is_some(),
            approved: card.is_approved(),
            dropped: card.is_dropped(),
            archived: self.is_archived(card),
            budget: card.budget,
            spend: item.spend,
        }
    }

    /// The cards that can be claimed now, the most urgent first.
    pub fn ready(&self) -> Result<Vec<&'a Card>, L::Error> {
        let mut ready = Vec::new();
        for item in self.of_cards(|card| card.list == List::Backlog) {
            let item = item?;
            if item.state == State::Ready {
                ready.extend(item.card);
            }
        }
        ready.sort_by_cached_key(|card| claim_order(card));
        Ok(ready)
    }

    /// The cards that wait for an agent or a human, each once, the most urgent first.
    pub fn inbox(&self, agent: &str) -> Result<Vec<InboxItem<'a>>, L::Error> {
        let agent = Actor::new(agent, None).agent;
        let is_human = self.config.identity.humans.contains(&agent);
        let mut found = Vec::new();
        for card in self.cards.iter() {
            if card.list == List::Done {
                found.extend(self.dropped_by_answer(card, &agent));
                continue;
            }
            // Only its owner can dispatch a card, or take it back.
            let item = (card.contract.owner == agent).then(|| self.one(card.id())).transpose()?;
            let is_ready = item.as_ref().is_some_and(|item| item.state == State::Ready);
            let wanted = self.cards.wanted_of(card, (&agent, is_human), is_ready);
            if wanted.as_ref().is_some_and(|wanted| wanted.next == "idle") {
                found.extend(wanted);
            } else {
                found.extend(item.and_then(|item| abandoned(&item)).or(wanted));
            }
        }
        found.sort_by_key(|item| URGENCY.iter().position(|next| *next == item.next));
        Ok(found)
    }

    /// What a person can do about a card in their inbox. There is nothing where the next step needs files or evidence.
    pub fn choices(&self, wanted: &InboxItem) -> Result<Vec<Choice>, L::Error> {
        let has_stopped = self.one(wanted.card)?.stopped_holder().is_some();
        let mut choices = self.cards.choices(wanted, &Outside::at(self.now));
        for choice in choices.iter_mut().filter(|choice| matches!(choice.action, Verb::Answer | Verb::Decide))
        {
            if has_stopped && choice.to == Some(List::InProgress.into()) {
                choice.to = Some(List::Backlog.into());
            }
        }
        Ok(choices)
    }

    /// A closed card is in no inbox, but for a day its asker is told that the answer closed it.
    fn dropped_by_answer(&self, card: &'a Card, agent: &str) -> Option<InboxItem<'a>> {
        let closed = &card.arrival;
        if closed.verb != Verb::Decide || closed.ts.age_at(self.now).0 >= ACTIVE_WINDOW {
            return None;
        }
        Some(card.inbox_item("show", card.answer_for(agent)?.line()))
    }
}

/// What an owner is told of a card whose implementer has stopped, until the owner next acts on it.
fn abandoned<'a>(item: &Item<'a>) -> Option<InboxItem<'a>> {
    let card = item.card.filter(|card| card.list == List::InProgress)?;
    let note = &item.holder.as_ref()?.left_with.as_ref()?.note;
    let is_answered = card.actions().any(|action| action.agent == card.contract.owner && action.ts > note.ts);
    let why = format!("{} stopped with it in hand ({}): {}", note.agent, note.id, card.contract.title);
    (!is_answered).then(|| card.inbox_item("release", why))
}

/// By priority, then by age, then by the order of an imported backlog, and last with `T-9` before `T-10`.
pub(super) fn claim_order(card: &Card) -> (u64, Timestamp, u32, usize, String) {
    let id = card.id().to_ascii_lowercase();
    let rank = card.imported.as_ref().map_or(0, |imported| imported.rank);
    (card.contract.priority.map_or(u64::MAX, u64::from), card.added, rank, id.len(), id)
}
