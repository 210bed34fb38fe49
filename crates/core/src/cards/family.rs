//! How cards bear on each other: what a card waits for, and what it has cost with the cards below it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::joined;
use super::{Amount, Amounts, Card, Cards, List, Refusal, Verb};
use crate::Timestamp;

/// A board's cards, with the children of each.
pub(crate) struct Family<'a> {
    cards: &'a Cards,
    /// By the parent's id, as its contract spells it.
    children: FxHashMap<&'a str, Vec<&'a Card>>,
}

/// One reason why a card cannot be started yet.
pub(crate) enum Wait<'a> {
    /// The card, or one above it, depends on the card with this id.
    Dependency(&'a str),
    /// A card below it is open.
    Child(&'a Card),
    /// A card above it is over a cap, and waits for a human.
    Decision(&'a Card),
    /// A card above it is parked.
    Parked(&'a Card),
}

impl<'a> Family<'a> {
    pub fn of(cards: &'a Cards) -> Self {
        let mut children: FxHashMap<&str, Vec<&Card>> = FxHashMap::default();
        for card in cards.iter() {
            if let Some(parent) = cards.parent(card) {
                children.entry(parent.id()).or_default().push(card);
            }
        }
        Family { cards, children }
    }

    pub fn has_children(&self, card: &Card) -> bool {
        self.children.contains_key(card.id())
    }

    pub fn children(&self, card: &Card) -> impl Iterator<Item = &'a Card> {
        self.children.get(card.id()).into_iter().flatten().copied()
    }

    /// The cards below one, at any depth.
    fn below(&self, head: &Card) -> Vec<&'a Card> {
        let mut found = Vec::new();
        let mut unvisited: Vec<&Card> = self.children(head).collect();
        while let Some(card) = unvisited.pop() {
            // Contracts that did not come through `card add` can be each other's parents.
            if card.id() != head.id() {
                unvisited.extend(self.children(card));
                found.push(card);
            }
        }
        found
    }

    /// What the implementers of a card and of those below it have reported.
    pub fn reported(&self, card: &Card) -> Amounts {
        reported(card, &self.below(card))
    }

    /// The same, with the hours by the clock where the card has a cap on those.
    pub fn spend(&self, card: &Card, now: Timestamp) -> Amounts {
        spend(card, &self.below(card), now)
    }

    /// The spend at the moment of an earlier version of a card. A card that has since left its family is not counted.
    pub fn spend_then(&self, version: &Card) -> Amounts {
        let then = |below: &Card| {
            let latest = below.actions().rfind(|action| action.ts <= version.updated)?;
            below.at(latest.number).ok().filter(|earlier| earlier.contract.parent == below.contract.parent)
        };
        let below: Vec<Card> = self.below(version).into_iter().filter_map(then).collect();
        spend(version, &Vec::from_iter(&below), version.updated)
    }

    /// The first start among a card and those below it.
    pub fn started(&self, card: &Card) -> Option<Timestamp> {
        started(card, &self.below(card))
    }

    /// Whether a card above this one is over a cap, and waits for a human.
    pub fn awaits_decision(&self, card: &Card, now: Timestamp) -> bool {
        self.cards.lineage(card).skip(1).any(|above| self.is_stopped_at_cap(above, now))
    }

    /// The hours start again once the cards below it are handed back, so the action that stopped it counts too.
    fn is_stopped_at_cap(&self, card: &Card, now: Timestamp) -> bool {
        card.list == List::HumanReview
            && (card.arrival.verb == Verb::Sweep || self.spend(card, now).exceeds(card.budget))
    }

    /// Whether a card in the Backlog waits for this one.
    pub fn is_awaited(&self, awaited: &Card, now: Timestamp) -> bool {
        let is_for_it = |wait: Wait| match wait {
            Wait::Dependency(id) => id.eq_ignore_ascii_case(awaited.id()),
            Wait::Child(child) => child.id() == awaited.id(),
            Wait::Decision(_) | Wait::Parked(_) => false,
        };
        let unstarted = self.cards.iter().filter(|card| card.list == List::Backlog && card.parked.is_none());
        unstarted.flat_map(|card| self.waits(card, now)).any(is_for_it)
    }

    /// What keeps a card from being started. A wait that follows from its family is left out where the awaited card
    /// waits for this one in turn, as when a parent depends on its own child.
    pub fn waits(&self, card: &'a Card, now: Timestamp) -> Vec<Wait<'a>> {
        let mut waits: Vec<Wait> = self.cards.unmet(card).map(|id| Wait::Dependency(id)).collect();
        for above in self.cards.lineage(card).skip(1).filter(|above| above.list != List::Done) {
            let is_circular =
                |other: &'a Card| self.cards.is_within(other, above) || self.leads_to(other, card);
            let inherited = self.cards.unmet(above).filter(|id| !self.cards.get(id).is_some_and(is_circular));
            waits.extend(inherited.map(|id| Wait::Dependency(id)));
            if self.is_stopped_at_cap(above, now) {
                waits.push(Wait::Decision(above));
            }
            if above.parked.as_ref().is_some_and(|parking| parking.holds_children) {
                waits.push(Wait::Parked(above));
            }
        }
        waits.extend(self.open_children(card).map(Wait::Child));
        waits
    }

    fn open_children(&self, card: &Card) -> impl Iterator<Item = &'a Card> {
        self.children(card).filter(|child| child.list != List::Done && !self.leads_to(child, card))
    }

    /// Whether `from` cannot be finished before `target` is, by its own and inherited dependencies, and open children.
    fn leads_to(&self, from: &'a Card, target: &Card) -> bool {
        let mut seen = FxHashSet::default();
        let mut unvisited = vec![from];
        while let Some(card) = unvisited.pop() {
            if card.id() == target.id() {
                return true;
            }
            let depends_on = self.cards.lineage(card).flat_map(|above| &above.contract.depends_on);
            let dependencies = depends_on.filter_map(|id| self.cards.get(id));
            let next = dependencies.chain(self.children(card));
            unvisited.extend(next.filter(|next| next.list != List::Done && seen.insert(next.id())));
        }
        false
    }

    /// What must come before a card can go on, in a few words.
    pub fn waits_for(&self, card: &'a Card, now: Timestamp) -> Option<String> {
        match card.list {
            List::Backlog => {
                let mut words: Vec<String> = Vec::new();
                for wait in self.waits(card, now) {
                    super::names::include(&mut words, self.name(&wait));
                }
                (!words.is_empty()).then(|| words.join(", "))
            }
            List::Qa if card.is_proposed() => Some("its pull request".to_owned()),
            List::Qa if card.merged_commit.is_some() => Some(format!("a done from {}", card.contract.owner)),
            List::Qa if card.is_approved() => Some("its merge".to_owned()),
            List::Qa => Some("a review".to_owned()),
            List::Question | List::Blockers => Some(format!("an answer from {}", card.contract.owner)),
            List::HumanReview => Some(format!("a decision from {}", card.human_asked().unwrap_or("a human"))),
            List::InProgress | List::Done => None,
        }
    }

    fn name(&self, wait: &Wait) -> String {
        match wait {
            Wait::Dependency(id) if self.cards.get(id).is_some_and(Card::is_dropped) => {
                format!("{id} (dropped)")
            }
            Wait::Dependency(id) => (*id).to_owned(),
            Wait::Child(child) => child.id().to_owned(),
            Wait::Decision(above) => format!("a decision on {}", above.id()),
            Wait::Parked(above) => format!("{} (parked)", above.id()),
        }
    }

    /// Refuses to start or finish a card before its family lets it. The fold checks only a card's own dependencies,
    /// since a family can change after an action has landed.
    pub fn check_turn(&self, card: &'a Card, verb: Verb, now: Timestamp) -> Result<(), Refusal> {
        let id = card.id();
        if verb == Verb::Done {
            let open: Vec<&str> = self.open_children(card).map(Card::id).collect();
            let Some(first) = open.first() else { return Ok(()) };
            let message = format!("{id} has open cards below it: {}", joined(open.iter().take(5), ", "));
            let hint = format!("finish or drop them first: `agent-board wait {first}`");
            return Err(Refusal::new("not-ready", message, hint));
        }
        let waits = self.waits(card, now);
        let Some(first) = waits.first() else { return Ok(()) };
        let message = format!("{id} waits for {}", self.name(first));
        Err(Refusal::new("not-ready", message, first.hint()))
    }
}

/// Hours run side by side, so only the card's own count.
fn reported(card: &Card, below: &[&Card]) -> Amounts {
    let shares = below.iter().map(|below| Amounts { hours: None, ..below.spend() });
    shares.fold(card.spend(), Amounts::plus)
}

/// The clock's hours run from the first start in the family until `now`, or until the card was closed.
fn spend(card: &Card, below: &[&Card], now: Timestamp) -> Amounts {
    let reported = reported(card, below);
    if card.budget.hours.is_none() {
        return reported;
    }
    let end = if card.list == List::Done { card.arrival.ts } else { now };
    let hours = started(card, below).map(|started| Amount::hours(started.age_at(end).0));
    Amounts { hours: hours.max(reported.hours), ..reported }
}

fn started(card: &Card, below: &[&Card]) -> Option<Timestamp> {
    below.iter().filter_map(|card| card.started).chain(card.started).min()
}

impl Wait<'_> {
    /// What to do about it.
    pub fn hint(&self) -> String {
        match self {
            Wait::Dependency(id) => format!("wait for it: `agent-board wait {id}`"),
            Wait::Child(child) => {
                format!("take the cards below it first, with `agent-board card claim {}`", child.id())
            }
            Wait::Parked(above) => above.advice_to_unpark(),
            Wait::Decision(above) => above.advice_to_decide(),
        }
    }
}
