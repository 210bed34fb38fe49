//! The cards as boards: one for each deliverable, and one for all the cards that stand alone.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use super::event::is_failed_run;
use super::listing::claim_order;
use super::{Item, Log, State, WorkItems};
use crate::cards::{Card, List, NO_COMMIT, Row};
use crate::state::Logged;

/// The seven lists of some cards.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Kanban {
    /// The id of its root card. It is `None` for the board of cards that have neither a parent nor children.
    pub deliverable: Option<String>,
    /// That card's title.
    pub title: Option<String>,
    /// Whether its cards are archived.
    pub archived: bool,
    /// How many of its cards are in Done.
    pub closed: usize,
    /// How many cards it has.
    pub total: usize,
    /// Every list, empty or not.
    pub columns: Vec<Column>,
}

/// One list of a board.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Column {
    /// Which one it is.
    pub list: List,
    /// The Backlog's are in the order of claims, with the ready ones first. Elsewhere the latest to arrive is first.
    pub tiles: Vec<Tile>,
}

/// One card on a board.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tile {
    /// What `card list` says of it.
    #[serde(flatten)]
    pub row: Row,
    /// What `status` says of it.
    pub state: State,
    /// Who holds it, or else implements it.
    pub agent: Option<String>,
    /// What its list does not say.
    pub flag: Option<String>,
    /// How often a review has sent it back.
    pub fix_cycles: u32,
    /// How often a job's run on it has failed.
    pub failed_runs: usize,
    /// The commit with which its work is on the default branch.
    pub merged: Option<String>,
    /// The project's check, where that has passed on that very commit.
    pub check: Option<String>,
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// The cards that stand alone come first. Then come the open deliverables, from the one that was acted on last.
    pub fn kanbans(&self) -> Result<Vec<Kanban>, L::Error> {
        let mut groups: BTreeMap<(Option<&str>, bool), Vec<Item>> = BTreeMap::new();
        for card in self.cards.iter() {
            let root = self.cards.lineage(card).last().filter(|root| self.family.has_children(root));
            let is_archived = self.is_archived(root.unwrap_or(card));
            groups.entry((root.map(Card::id), is_archived)).or_default().push(self.one(card.id())?);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_cached_key(|((root, _), items)| {
            let is_closed = items.iter().all(|item| item.state == State::Done);
            let updated = items.iter().filter_map(|item| item.card).map(|card| card.updated).max();
            (root.is_some(), is_closed, Reverse(updated))
        });

        let mut kanbans = Vec::new();
        for ((root, archived), items) in groups {
            let columns = List::VARIANTS.iter().map(|&list| self.column(list, &items));
            kanbans.push(Kanban {
                deliverable: root.map(str::to_owned),
                title: root.and_then(|id| self.cards.get(id)).map(|root| root.contract.title.clone()),
                archived,
                closed: items.iter().filter(|item| item.state == State::Done).count(),
                total: items.len(),
                columns: columns.collect::<Result<_, _>>()?,
            });
        }
        Ok(kanbans)
    }

    fn column(&self, list: List, items: &[Item]) -> Result<Column, L::Error> {
        let with_cards = items.iter().filter_map(|item| Some((item.card?, item)));
        let mut members: Vec<(&Card, &Item)> = with_cards.filter(|(card, _)| card.list == list).collect();
        if list == List::Backlog {
            members.sort_by_cached_key(|(card, item)| {
                (item.state != State::Ready, item.state == State::Parked, claim_order(card))
            });
        } else {
            members.sort_by_key(|(card, _)| Reverse(&card.arrival.id));
        }
        let tiles = members.into_iter().map(|(card, item)| self.tile(card, item));
        Ok(Column { list, tiles: tiles.collect::<Result<_, _>>()? })
    }

    fn tile(&self, card: &Card, item: &Item) -> Result<Tile, L::Error> {
        let row = self.row(card, item);
        let notes = if card.has_had_job() { self.thread(&[card.id()])? } else { Vec::new() };
        Ok(Tile {
            state: item.state,
            agent: item.holder.as_ref().map(|holder| holder.actor.agent.clone()).or(row.implementer.clone()),
            flag: row.flag(),
            fix_cycles: card.fix_cycles,
            failed_runs: notes.iter().filter(|note| note.links().any(is_failed_run)).count(),
            merged: card.merged_as().filter(|commit| *commit != NO_COMMIT).cloned(),
            check: card.passed_check().map(str::to_owned),
            row,
        })
    }
}
