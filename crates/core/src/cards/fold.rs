//! From entries to cards.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;

use super::card::Arrival;
use super::deferred::Deferred;
use super::{Action, Card, Contract, ContractFile, Refusal, Verb, blob_path, is_action, names};
use crate::{Entry, Leaks};

/// Every card of a board.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cards {
    /// By id in lower case.
    cards: BTreeMap<String, Arc<Card>>,
    ignored: Vec<Ignored>,
    /// The ids, in lower case, of the cards whose latest contract cannot be read.
    unreadable: BTreeSet<String>,
    /// The ids of all entries that are written as actions.
    pub(super) entry_ids: Deferred<BTreeSet<String>>,
}

/// An entry that is written as an action, and moves nothing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Ignored {
    /// The entry's id.
    pub id: String,
    /// The rule that it breaks.
    pub reason: String,
}

/// The hashes of the contracts that [`Cards::fold`] will ask for.
pub fn contract_hashes<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> BTreeSet<String> {
    let with_contract =
        entries.into_iter().filter(|entry| is_action(entry) && entry.body.contains("\ncontract:"));
    with_contract.filter_map(|entry| Action::read(entry).ok()?.fields.contract).collect()
}

/// One card's actions that wait to be judged, by number and then by id, each with its entry's id.
type Queue = VecDeque<(Action, String)>;

impl Cards {
    /// Folds entries, in any order. Give it only those that count: where there is a remote, the landed
    /// ones. Plain notes are passed over. `blob` gives the content of `board/artifacts/<hash>`.
    pub fn fold<'a, B: AsRef<[u8]>>(
        entries: impl IntoIterator<Item = &'a Entry>,
        blob: impl Fn(&str) -> Option<B>,
        leaks: &Leaks,
    ) -> Cards {
        let mut cards = Cards::default();
        cards.fold_in(entries, blob, leaks);
        cards
    }

    /// Folds some cards again. `entries` are all the actions that name any of `ids`, and `gone` the ids of actions
    /// that no longer count. It gives the cards to fold next, since they depend on one that has moved.
    pub fn refold<B: AsRef<[u8]>>(
        &mut self,
        ids: &BTreeSet<String>,
        (entries, gone): (&[Entry], &[String]),
        blob: impl Fn(&str) -> Option<B>,
        leaks: &Leaks,
    ) -> BTreeSet<String> {
        let arrival_of = |cards: &Cards, id: &str| Some(cards.get(id)?.arrival.clone());
        let arrivals_before: Vec<Option<Arrival>> = ids.iter().map(|id| arrival_of(self, id)).collect();
        // An entry may name other work items beside its card.
        let is_own = |entry: &&Entry| {
            Action::read(entry).map_or(true, |action| ids.contains(&action.card.to_ascii_lowercase()))
        };
        let entries: Vec<&Entry> = entries.iter().filter(is_own).collect();
        let forgotten: BTreeSet<&String> = entries.iter().map(|entry| &entry.id).chain(gone).collect();
        self.cards.retain(|id, _| !ids.contains(id));
        self.unreadable.retain(|id| !ids.contains(id));
        self.ignored.retain(|ignored| !forgotten.contains(&ignored.id));
        self.entry_ids.edit(|known| known.retain(|id| !forgotten.contains(id)));
        self.fold_in(entries, blob, leaks);

        let changed = ids.iter().zip(arrivals_before).filter(|(id, before)| arrival_of(self, id) != *before);
        let changed: BTreeSet<&String> = changed.map(|(id, _)| id).collect();
        if changed.is_empty() {
            return BTreeSet::new();
        }
        let has_depended = |card: &Card| {
            let contracts = card.trail.iter().filter_map(|step| step.new_contract.as_ref());
            let mut dependencies = contracts.flat_map(|contract| &contract.depends_on);
            dependencies.any(|id| changed.contains(&id.to_ascii_lowercase()))
        };
        let dependents = self.cards.iter().filter(|(_, card)| has_depended(card));
        dependents.map(|(id, _)| id.clone()).collect()
    }

    /// The cards as bytes, which only this version of the program can read.
    pub fn encode(&self) -> io::Result<Vec<u8>> {
        let mut bytes = borsh::to_vec(&(&self.ignored, &self.unreadable))?;
        self.entry_ids.write(&mut bytes)?;
        for card in self.iter() {
            BorshSerialize::serialize(card, &mut bytes)?;
            card.trail.write(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// The reverse of [`Cards::encode`].
    pub fn decode(bytes: Vec<u8>) -> io::Result<Cards> {
        let bytes = Arc::new(bytes);
        let rest = &mut bytes.as_slice();
        let (ignored, unreadable) = BorshDeserialize::deserialize(rest)?;
        let entry_ids = Deferred::read(&bytes, rest)?;
        let mut cards = Vec::new();
        while !rest.is_empty() {
            let mut card = Card::deserialize(rest)?;
            card.trail = Deferred::read(&bytes, rest)?;
            cards.push((card.id().to_ascii_lowercase(), Arc::new(card)));
        }
        Ok(Cards { cards: cards.into_iter().collect(), ignored, unreadable, entry_ids })
    }

    /// The ids, in lower case, of the cards that are not the same in both.
    pub fn differing_from(&self, other: &Cards) -> BTreeSet<String> {
        let ids = self.cards.keys().chain(other.cards.keys());
        ids.filter(|id| self.cards.get(*id) != other.cards.get(*id)).cloned().collect()
    }

    /// Folds the actions of cards that are not here yet.
    fn fold_in<'a, B: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = &'a Entry>,
        blob: impl Fn(&str) -> Option<B>,
        leaks: &Leaks,
    ) {
        let mut queues = self.sort(entries);
        let contract = |hash: &str| {
            let file = blob(hash).map(|bytes| ContractFile::parse(bytes.as_ref(), leaks));
            let contract = file.filter(|file| file.hash() == hash).and_then(|file| file.contract);
            contract.ok_or_else(|| format!("{} is missing, altered or not a contract", blob_path(hash)))
        };
        // A card is set aside while its dependencies are folded. A stack, since chains can be long.
        let mut begun: Vec<Queue> = Vec::new();
        while let Some(mut queue) = begun.pop().or_else(|| Some(queues.pop_first()?.1)) {
            while let Some((action, entry_id)) = queue.pop_front() {
                if let Some(first) = self.unfolded_dependency(&action, &mut queues) {
                    queue.push_front((action, entry_id));
                    begun.extend([queue, first]);
                    break;
                }
                let new_contract = action.fields.contract.as_deref().map(contract).transpose();
                let next = self.get(&action.card).map_or(1, |card| card.version + 1);
                match &new_contract {
                    Ok(Some(_)) => drop(self.unreadable.remove(&action.card.to_ascii_lowercase())),
                    Err(_) if action.number == next => {
                        self.unreadable.insert(action.card.to_ascii_lowercase());
                    }
                    _ => {}
                }
                let taken =
                    new_contract.and_then(|new| self.take(action, new).map_err(|refusal| refusal.message));
                self.ignored.extend(taken.err().map(|reason| Ignored { id: entry_id, reason }));
            }
        }
        self.ignored.sort();
    }

    fn sort<'a>(&mut self, entries: impl IntoIterator<Item = &'a Entry>) -> BTreeMap<String, Queue> {
        let mut actions = Vec::new();
        for entry in entries.into_iter().filter(|entry| is_action(entry)) {
            if self.entry_ids.edit(|known| known.insert(entry.id.clone())) {
                match Action::read(entry) {
                    Ok(action) => actions.push((action, entry.id.clone())),
                    Err(reason) => self.ignored.push(Ignored { id: entry.id.clone(), reason }),
                }
            }
        }
        // A stand-in has no part to play while the entry that it stands for can be read.
        actions.retain(|(action, entry_id)| action.id == *entry_id || !self.entry_ids.contains(&action.id));
        actions.sort_by(|(a, a_entry), (b, b_entry)| {
            (a.number, &a.id, a_entry).cmp(&(b.number, &b.id, b_entry))
        });
        let mut queues: BTreeMap<String, Queue> = BTreeMap::new();
        for (action, entry_id) in actions {
            queues.entry(action.card.to_ascii_lowercase()).or_default().push_back((action, entry_id));
        }
        queues
    }

    fn unfolded_dependency(&self, action: &Action, queues: &mut BTreeMap<String, Queue>) -> Option<Queue> {
        let card = self.get(&action.card).filter(|_| matches!(action.verb, Verb::Claim | Verb::Dispatch))?;
        card.contract.depends_on.iter().find_map(|id| queues.remove(&id.to_ascii_lowercase()))
    }

    /// Takes an action if it is legal. `new_contract` is that of an `add` or an `amend`.
    pub(super) fn take(&mut self, action: Action, new_contract: Option<Contract>) -> Result<(), Refusal> {
        let contract = self.judge(&action, new_contract)?;
        self.apply(action, contract);
        Ok(())
    }

    /// The contract that is in force after a legal action.
    pub(super) fn judge(
        &self,
        action: &Action,
        new_contract: Option<Contract>,
    ) -> Result<Arc<Contract>, Refusal> {
        let card =
            if action.verb == Verb::Add { self.get(&action.card) } else { Some(self.find(&action.card)?) };
        let next = card.map_or(1, |card| card.version + 1);
        if action.number != next {
            let holder = card.and_then(|card| card.actions().find(|other| other.number == action.number));
            let message = match holder {
                Some(holder) => {
                    format!("#{} of {} is {}, which has the lower id", action.number, action.card, holder.id)
                }
                None => format!("the next action on {} is #{next}", action.card),
            };
            return Err(Refusal::new("stale-version", message, "take the action again"));
        }
        let contract =
            new_contract.map(Arc::new).or_else(|| card.map(|card| card.contract.clone())).unwrap_or_default();
        self.check(action, &contract).map(|()| contract)
    }

    pub(super) fn apply(&mut self, action: Action, contract: Arc<Contract>) {
        let key = action.card.to_ascii_lowercase();
        match self.cards.get_mut(&key).map(Arc::make_mut) {
            Some(card) => {
                card.apply(action, contract);
                card.simplify_task_end();
            }
            None => drop(self.cards.insert(key, Card::added(action, contract).into())),
        }
    }

    /// The card with this id, in any letter case.
    pub fn get(&self, id: &str) -> Option<&Card> {
        self.cards.get(&id.to_ascii_lowercase()).map(Arc::as_ref)
    }

    /// [`Cards::get`], for an id that someone typed.
    pub fn find(&self, id: &str) -> Result<&Card, Refusal> {
        let id = names::card_id(id)?;
        self.get(&id).ok_or_else(|| Refusal::unknown_card(&id))
    }

    /// Every card, by id.
    pub fn iter(&self) -> impl Iterator<Item = &Card> {
        self.cards.values().map(Arc::as_ref)
    }

    /// The entries that are written as actions and move nothing, by id.
    pub fn ignored(&self) -> &[Ignored] {
        &self.ignored
    }

    /// Whether the contract of this card's latest `add` or `amend` is missing, so that its state is unknown.
    pub fn lacks_contract(&self, id: &str) -> bool {
        self.unreadable.contains(&id.to_ascii_lowercase())
    }

    /// A card, its parent, and so on up to its deliverable.
    pub(crate) fn lineage<'a>(&'a self, card: &'a Card) -> impl Iterator<Item = &'a Card> {
        // Contracts that did not come through `card add` can be each other's parents.
        std::iter::successors(Some(card), |card| self.parent(card)).take(self.cards.len())
    }

    pub(super) fn parent(&self, card: &Card) -> Option<&Card> {
        self.get(card.contract.parent.as_ref()?)
    }

    /// Whether a card's deliverable has been archived.
    pub fn is_archived(&self, card: &Card) -> bool {
        self.lineage(card).any(|above| above.has_archive)
    }

    /// Whether a card is `head`, or is below it at any depth.
    pub(super) fn is_within(&self, card: &Card, head: &Card) -> bool {
        self.lineage(card).any(|above| above.id() == head.id())
    }

    /// A card and all that are below it, in that order.
    pub fn family<'a>(&'a self, head: &'a Card) -> Vec<&'a Card> {
        let is_below = |card: &&Card| card.id() != head.id() && self.is_within(card, head);
        [head].into_iter().chain(self.iter().filter(is_below)).collect()
    }
}
