//! The listings of cards, corrected by what the notes say.

use super::fold::Notes;
use super::{Actor, Item, Log, State, WorkItems};
use crate::Timestamp;
use crate::cards::{Card, InboxItem, List, Row, Verb, Wanted};
use crate::limits::ACTIVE_WINDOW;
use crate::state::WorkItem;

/// A card that an agent holds by a `start`, or that has an open blocker, is not ready. Rows may come from a
/// cache, so this needs no fold of the cards.
pub fn correct_rows<L: Log>(log: &L, rows: &mut [Row], now: Timestamp) -> Result<(), L::Error> {
    let ready: Vec<&str> = rows.iter().filter(|row| row.ready).map(|row| row.card.as_str()).collect();
    let notes = Notes::on(log, &ready, Vec::new(), now)?;
    let stories = notes.stories();
    for row in rows.iter_mut().filter(|row| row.ready) {
        let card = row.card.clone();
        let Some(story) = stories.get(&WorkItem(&card)) else { continue };
        // A row has no history, so a redacted claim counts as a hold here, which errs towards "not ready".
        let is_plain = |holder: &super::Holder| holder.start.as_ref().is_some_and(|start| !start.is_action);
        let holder = story.plain_holders(None).into_iter().find(is_plain);
        let held = holder.map(|holder| format!("{}, who holds it", holder.actor.agent));
        row.waits_for = story.blockers.first().map(|blocker| format!("the blocker {}", blocker.id)).or(held);
        row.ready = row.waits_for.is_none();
    }
    Ok(())
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// The cards that can be claimed now, the most urgent first.
    pub fn ready(&self) -> Result<Vec<&'a Card>, L::Error> {
        let ids: Vec<&str> =
            self.cards.iter().filter(|card| self.cards.is_ready(card)).map(Card::id).collect();
        let items = self.get(&ids)?.into_iter().filter(|item| item.state == State::Ready);
        let mut ready: Vec<&Card> = items.filter_map(|item| item.card).collect();
        let parents = self.open_parents();
        ready.sort_by_cached_key(|card| claim_order(card, &parents));
        Ok(ready)
    }

    /// The ids, in lower case, of the cards that have unfinished cards below them.
    pub(super) fn open_parents(&self) -> Vec<String> {
        let open = self.cards.iter().filter(|card| card.list != List::Done);
        let mut parents: Vec<String> =
            open.filter_map(|card| Some(card.contract.parent.as_ref()?.to_ascii_lowercase())).collect();
        parents.sort();
        parents
    }

    /// The cards that wait for an agent or a human, each once, the most urgent first.
    pub fn inbox(&self, agent: &str) -> Result<Vec<InboxItem<'a>>, L::Error> {
        let agent = Actor::new(agent, None).agent;
        let is_own = |card: &&Card| {
            card.contract.owner == agent && matches!(card.list, List::Backlog | List::InProgress)
        };
        let owned = self.get(&self.cards.iter().filter(is_own).map(Card::id).collect::<Vec<_>>())?;
        let correct = |card: &Card, wanted: Option<Wanted>| {
            let item = owned.binary_search_by_key(&card.id().to_ascii_lowercase(), |item| {
                item.package.to_ascii_lowercase()
            });
            match (item.ok().map(|place| &owned[place]), wanted) {
                (Some(item), Some(("dispatch", _))) if item.state != State::Ready => None,
                (Some(_), wanted @ Some(("idle", _))) => wanted,
                (Some(item), wanted) => abandoned(item).or(wanted),
                (None, wanted) => wanted.or_else(|| self.dropped_by_answer(card, &agent)),
            }
        };
        Ok(self.cards.inbox_with(&agent, &self.config.identity.humans, correct))
    }

    /// A closed card is in no inbox, but for a day its asker is told that the answer closed it.
    fn dropped_by_answer(&self, card: &Card, agent: &str) -> Option<Wanted> {
        let closed =
            card.entered().filter(|action| card.list == List::Done && action.verb == Verb::Decide)?;
        let answer = card.answer_for(agent).filter(|_| closed.ts.age_at(self.now).0 < ACTIVE_WINDOW)?;
        Some(("show", answer.line()))
    }
}

/// What an owner is told of a card whose implementer has stopped, until the owner next acts on it.
fn abandoned(item: &Item) -> Option<Wanted> {
    let (card, holder) = (item.card?, item.holders.first()?);
    let note = holder.left_with.as_ref()?;
    let is_answered = card.actions().any(|action| action.agent == card.contract.owner && action.ts > note.ts);
    let why =
        format!("{} stopped with it in hand ({}): {}", holder.actor.agent, note.id, card.contract.title);
    (!is_answered).then_some(("release", why))
}

/// By priority, then by age, with `T-9` before `T-10`. A card comes after the work that is below it.
pub(super) fn claim_order(
    card: &Card,
    open_parents: &[String],
) -> (bool, u64, Option<Timestamp>, usize, String) {
    let id = card.id().to_ascii_lowercase();
    let priority = card.contract.priority.map_or(u64::MAX, u64::from);
    (open_parents.binary_search(&id).is_ok(), priority, card.actions().next().map(|add| add.ts), id.len(), id)
}
