//! From the log to records: decode each entry, and apply its event to the work items that it touches.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::event::{Change, Event, Lead};
use super::log::on_items;
use super::record::Record;
use super::{Header, Log};
use crate::cards::{Card, Cards, mentions};
use crate::state::{Logged, WorkItem};
use crate::{Kind, Query, Timestamp};

/// All that a fold reads.
pub struct Fold<'a, L> {
    /// The entries.
    pub log: &'a L,
    /// The cards of that same log.
    pub cards: &'a Cards,
    /// The slugs of the board's humans.
    pub humans: &'a [String],
    /// The clock. It only tells which stamps are too far ahead.
    pub now: Timestamp,
}

impl<L: Log> Fold<'_, L> {
    /// The record of every work item.
    pub(super) fn all(&self) -> Result<Vec<Record>, L::Error> {
        let cards: Vec<&Card> = self.cards.iter().collect();
        self.reduce(self.log.all(&Query::default())?, &cards, |_| true)
    }

    /// The records of those of these work items that anything names. Only the entries that can touch them are read.
    pub(super) fn some(&self, packages: &[&str]) -> Result<Vec<Record>, L::Error> {
        if packages.is_empty() {
            return Ok(Vec::new());
        }
        let cards: Vec<&Card> = packages.iter().filter_map(|package| self.cards.get(package)).collect();
        let mut notes = self.log.all(&on_items(packages, &[]))?;
        let mut blockers: Vec<Header> =
            notes.iter().filter(|note| note.kind == Kind::Blocker).cloned().collect();

        // Whatever a holder posts keeps its hold alive, and may end it.
        let starts = notes.iter().filter(|note| note.kind == Kind::Start).map(|note| (&note.agent, note.ts));
        let steps = cards.iter().flat_map(|card| card.trail.iter());
        let workers = steps.filter_map(|step| Some((step.worker.as_ref()?, step.action.ts)));
        let mut first_taken: FxHashMap<String, Timestamp> = FxHashMap::default();
        for (agent, ts) in starts.chain(workers) {
            first_taken.entry(agent.clone()).and_modify(|first| *first = ts.min(*first)).or_insert(ts);
        }
        for (agent, since) in first_taken {
            let own = self.log.all(&Query { agents: vec![agent], since: Some(since), ..Query::default() })?;
            blockers.extend(
                own.iter().filter(|note| note.kind == Kind::Blocker && note.names_nothing()).cloned(),
            );
            notes.extend(own);
        }

        let ids: Vec<&str> = blockers.iter().map(|blocker| blocker.id.as_str()).collect();
        notes.extend(self.log.resolving(&ids)?);
        let wanted: FxHashSet<WorkItem> = packages.iter().copied().map(WorkItem).collect();
        let others =
            blockers.iter().flat_map(Logged::packages).filter(|other| !wanted.contains(&WorkItem(other)));
        let others: Vec<&str> = others.collect();
        if !others.is_empty() {
            notes.extend(self.log.all(&on_items(&others, &[Kind::Done]))?);
        }
        self.reduce(notes, &cards, |package| wanted.contains(&WorkItem(package)))
    }

    fn reduce(
        &self,
        mut notes: Vec<Header>,
        cards: &[&Card],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Record>, L::Error> {
        notes.sort_by(|a, b| a.id.cmp(&b.id));
        notes.dedup_by(|a, b| a.id == b.id);
        let actions: Vec<Vec<Header>> = cards
            .iter()
            .map(|card| card.actions().map(|action| Header::of_action(card, action)).collect())
            .collect();
        let mut events = self.decode(&notes, &actions)?;
        for (card, headers) in cards.iter().zip(&actions) {
            // Its number orders an action, so one from a slow clock still comes after the one before it.
            let mut place = "";
            for (number, (step, header)) in card.trail.iter().zip(headers).enumerate() {
                let before = number.checked_sub(1).map(|before| &card.trail[before]);
                place = place.max(&header.id);
                events.push((place, Event::of_step(header, card, before, step)));
            }
        }
        events.sort_by_key(|(place, _)| *place);

        let mut table = Table::default();
        events.iter().for_each(|(_, event)| table.apply(event, &is_wanted));
        Ok(table.records)
    }

    /// Each entry's event, with the id that orders it.
    fn decode<'n>(
        &self,
        notes: &'n [Header],
        actions: &[Vec<Header>],
    ) -> Result<Vec<(&'n str, Event<'n>)>, L::Error> {
        let untrusted = self.log.untrusted(notes)?;
        let action_ids: FxHashSet<&str> = actions.iter().flatten().map(|action| action.id.as_str()).collect();
        let mut events = Vec::with_capacity(notes.len());
        for note in notes {
            let is_trusted = !untrusted.contains(&note.id);
            if is_trusted || note.kind == Kind::Blocker {
                let is_action = note.is_action || action_ids.contains(note.id.as_str());
                let is_for_human = is_trusted && self.is_for_human(note)?;
                let event = Event::of_entry(note, is_action, is_for_human, Lead::of(note.ts, self.now));
                events.push((note.id.as_str(), Event { is_trusted, ..event }));
            }
        }
        Ok(events)
    }

    fn is_for_human(&self, note: &Header) -> Result<bool, L::Error> {
        if note.kind != Kind::Blocker || self.humans.is_empty() {
            return Ok(false);
        }
        let entry = self.log.entry(&note.id)?;
        Ok(entry.is_some_and(|entry| mentions(&entry.body).any(|name| self.humans.contains(&name))))
    }
}

/// The records so far, and the ways in which an event can reach one. Each list holds places in `records`.
#[derive(Default)]
struct Table<'e> {
    records: Vec<Record>,
    by_package: FxHashMap<WorkItem<'e>, usize>,
    /// The items that each agent holds.
    by_holder: FxHashMap<String, BTreeSet<usize>>,
    /// The items that each blocker bears on, by its id.
    by_blocker: FxHashMap<&'e str, Vec<usize>>,
    /// The items that share a blocker with each work item.
    by_shared_blocker: FxHashMap<WorkItem<'e>, Vec<usize>>,
}

impl<'e> Table<'e> {
    fn apply(&mut self, event: &Event<'e>, is_wanted: impl Fn(&str) -> bool) {
        let note = event.note;
        let mut touched: Vec<usize> = note
            .packages()
            .filter(|package| is_wanted(package))
            .map(|package| self.place_of(package))
            .collect();
        if let Change::Block { .. } = event.change {
            for package in note.packages().filter(|_| note.packages().nth(1).is_some()) {
                self.by_shared_blocker.entry(WorkItem(package)).or_default().extend(&touched);
            }
        }
        touched.extend(self.by_holder.get(&event.actor.agent).into_iter().flatten());
        if let Change::Block { .. } = event.change {
            self.by_blocker.insert(&note.id, touched.clone());
        }
        touched.extend(note.resolves().filter_map(|id| self.by_blocker.get(id)).flatten());
        if note.kind == Kind::Done {
            touched.extend(
                note.packages()
                    .filter_map(|package| self.by_shared_blocker.get(&WorkItem(package)))
                    .flatten(),
            );
        }
        touched.sort_unstable();
        touched.dedup();
        touched.into_iter().for_each(|place| self.apply_at(place, event));
    }

    fn place_of(&mut self, package: &'e str) -> usize {
        *self.by_package.entry(WorkItem(package)).or_insert_with(|| {
            self.records.push(Record::new(package));
            self.records.len() - 1
        })
    }

    fn apply_at(&mut self, place: usize, event: &Event) {
        let record = &mut self.records[place];
        let holder_of = |record: &Record| record.holder.as_ref().map(|holder| holder.actor.agent.clone());
        let before = holder_of(record);
        record.apply(event);
        let after = holder_of(record);
        if before != after {
            if let Some(places) = before.and_then(|agent| self.by_holder.get_mut(&agent)) {
                places.remove(&place);
            }
            if let Some(agent) = after {
                self.by_holder.entry(agent).or_default().insert(place);
            }
        }
    }
}
