//! What cards have really cost. An implementer reports dollars and calls, and the hours are the clock's.

use std::collections::BTreeMap;

use super::{Amount, Amounts, Card, Cards, List};
use crate::Timestamp;

impl Card {
    /// Its reported spend, with the hours from its start until `now`, or until it was closed, where it has a cap
    /// on those.
    pub fn cost(&self, now: Timestamp) -> Amounts {
        let end = self.entered().filter(|_| self.list == List::Done).map_or(now, |closing| closing.ts);
        let started = self.started.filter(|_| self.budget.hours.is_some());
        let hours = started.map(|started| Amount::hours(started.age_at(end).0));
        let spend = self.spend();
        Amounts { hours: hours.max(spend.hours), ..spend }
    }
}

impl Cards {
    /// Each card's cost by its id, with the dollars and calls of the cards below it. Hours run side by side, so
    /// they are not added.
    pub fn costs(&self, now: Timestamp) -> BTreeMap<&str, Amounts> {
        let mut costs: BTreeMap<&str, Amounts> =
            self.iter().map(|card| (card.id(), card.cost(now))).collect();
        for card in self.iter() {
            let share = Amounts { hours: None, ..card.spend() };
            for above in self.lineage(card).skip(1).take_while(|above| above.id() != card.id()) {
                costs.entry(above.id()).and_modify(|cost| *cost = cost.plus(share));
            }
        }
        costs
    }
}
