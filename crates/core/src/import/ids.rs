//! Which card stands for each task of a backlog.

use std::collections::{BTreeMap, BTreeSet};

use super::backlog::{Backlog, Source, Task};
use super::fit;
use crate::cards::{Card, Cards, Format, card_id, hashed_id, sha256};
use crate::{Leaks, fields};

/// A card's id has at most 64 characters, and must leave room for a suffix.
const MOST_ID_CHARS: usize = 59;

/// The cards that earlier imports of a source have added.
pub(super) struct Earlier {
    format: Format,
    /// The source's key, and those that it had before it was moved.
    keys: BTreeSet<String>,
}

impl Earlier {
    /// `is_there` says whether a path from the repository's root exists. A source that has another key is this one
    /// under an earlier name if it is no longer there, and if at least half of the tasks have the same titles.
    pub fn find(cards: &Cards, backlog: &Backlog, leaks: &Leaks, is_there: impl Fn(&str) -> bool) -> Earlier {
        let key = backlog.source.stored_key(leaks);
        let is_another = |other: &str| match fields::linked_path(other) {
            Some(path) => is_there(&path) && !backlog.source.is_pipe,
            None => is_address(other) && is_address(&key),
        };
        let mut by_key: BTreeMap<&str, Vec<&Card>> = BTreeMap::new();
        for card in cards.iter() {
            if let Some(imported) =
                card.imported.as_ref().filter(|imported| imported.format == backlog.format)
            {
                by_key.entry(&imported.source).or_default().push(card);
            }
        }
        let titles: BTreeSet<String> = backlog.tasks.iter().map(|task| fit::title(task, leaks)).collect();
        let is_in_backlog =
            |card: &&&Card| card.contract_as_imported().is_some_and(|then| titles.contains(&then.title));
        let looks_alike = |earlier: &[&Card]| {
            earlier.iter().filter(is_in_backlog).count() * 2 >= earlier.len().min(titles.len()).max(1)
        };
        by_key.retain(|other, earlier| *other == key || (!is_another(other) && looks_alike(earlier)));
        Earlier { format: backlog.format, keys: by_key.into_keys().map(str::to_owned).collect() }
    }

    /// The key for this import's actions. A pipe takes that of the source which it is known to be.
    pub fn key(&self, source: &Source, leaks: &Leaks) -> String {
        let own = source.stored_key(leaks);
        match self.keys.first() {
            Some(earlier) if source.is_pipe && !self.keys.contains(&own) && !is_address(&own) => {
                earlier.clone()
            }
            _ => own,
        }
    }

    pub fn has(&self, card: &Card) -> bool {
        let imported = card.imported.as_ref();
        imported
            .is_some_and(|imported| imported.format == self.format && self.keys.contains(&imported.source))
    }

    /// The id of each task's card. Where a task's own id is another's, it gets a suffix, and keeps that at later imports.
    pub fn ids(&self, cards: &Cards, backlog: &mut Backlog, leaks: &Leaks) -> Vec<String> {
        let mut given = BTreeSet::new();
        let mut copies: BTreeMap<(String, String), u32> = BTreeMap::new();
        let mut ids = vec![String::new(); backlog.tasks.len()];
        // A row that is no task must not take the id of one that is.
        let mut places: Vec<usize> = (0..ids.len()).collect();
        places.sort_by_key(|&place| backlog.tasks[place].is_bystander);
        for place in places {
            let task = &mut backlog.tasks[place];
            let own = own_id(task, leaks);
            let copy = copies.entry((own.to_ascii_lowercase(), task.context.clone())).or_default();
            *copy += 1;
            let suffixed = (0..).map(|draw| {
                let hash = sha256(format!("{} {copy} {draw}", task.context).as_bytes());
                format!("{own}-{hash:.4}")
            });
            let is_unused = |id: &String| !given.contains(&id.to_ascii_lowercase());
            let is_free = |id: &String| is_unused(id) && cards.get(id).is_none_or(|card| self.has(card));

            let as_before = suffixed.clone().take_while(|id| cards.get(id).is_some()).find(is_free);
            let mut anew = std::iter::once(own.clone()).chain(suffixed);
            let id = as_before.or_else(|| anew.find(is_free)).unwrap_or_default();

            if own != task.id {
                task.remarks.push("its id in the source cannot be a card's, so it has this one".to_owned());
            } else if id != own {
                task.remarks.push(format!("another task has the id {own}, so it has this one"));
            }
            given.insert(id.to_ascii_lowercase());
            ids[place] = cards.get(&id).map_or(id.as_str(), Card::id).to_owned();
        }
        ids
    }
}

/// Whether a key is that of a repository on GitHub.
fn is_address(key: &str) -> bool {
    key.contains("://")
}

/// A task's id, or one that is made from it where no card could have it.
fn own_id(task: &Task, leaks: &Leaks) -> String {
    let id = card_id(&task.id).ok().filter(|id| id.len() <= MOST_ID_CHARS && leaks.permits(id));
    id.unwrap_or_else(|| hashed_id(&task.id))
}
