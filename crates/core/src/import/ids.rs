//! Which card stands for each task of a backlog.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::backlog::Task;
use super::earlier::Earlier;
use super::fit;
use crate::Leaks;
use crate::cards::{Card, Cards, card_id, hashed_id, sha256};

/// A card's id has at most 64 characters, and must leave room for a suffix.
const MOST_ID_CHARS: usize = 59;

/// The id of each task's card. Where a task's own id is another's, it gets a suffix, and keeps that at later imports.
pub(super) fn assign(cards: &Cards, tasks: &mut [Task], earlier: &Earlier, leaks: &Leaks) -> Vec<String> {
    let mut ids: Vec<String> = tasks.iter().map(|task| own_id(task, leaks)).collect();
    // Of several tasks with one id, the one that its card is most like chooses first. A row that is no task is last.
    let mut places: Vec<usize> = (0..tasks.len()).collect();
    places.sort_by_cached_key(|&place| {
        let task = &tasks[place];
        (task.is_bystander, Reverse(cards.get(&ids[place]).map_or(0, |card| likeness(card, task, leaks))))
    });

    let mut given = BTreeSet::new();
    let mut copies: BTreeMap<(String, String), u32> = BTreeMap::new();
    for place in places {
        let own = std::mem::take(&mut ids[place]);
        let task = &tasks[place];
        let copy = copies.entry((own.to_ascii_lowercase(), task.context.clone())).or_default();
        *copy += 1;
        let suffixed = (0..).map(|draw| {
            let hash = sha256(format!("{} {copy} {draw}", task.context).as_bytes());
            format!("{own}-{hash:.4}")
        });
        let is_free = |id: &String| {
            !given.contains(&id.to_ascii_lowercase())
                && cards.get(id).is_none_or(|card| earlier.is_card_of(card, task))
        };
        let as_before = suffixed.clone().take_while(|id| cards.get(id).is_some()).find(is_free);
        let mut anew = std::iter::once(own.clone()).chain(suffixed);
        let id = as_before.or_else(|| anew.find(is_free)).unwrap_or_default();

        let task = &mut tasks[place];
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

/// A task's id, or one that is made from it where no card could have it.
fn own_id(task: &Task, leaks: &Leaks) -> String {
    let id = card_id(&task.id).ok().filter(|id| id.len() <= MOST_ID_CHARS && leaks.permits(id));
    id.unwrap_or_else(|| hashed_id(&task.id))
}

/// In how many of their link and their parent a card and a task agree.
fn likeness(card: &Card, task: &Task, leaks: &Leaks) -> u8 {
    u8::from(card.contract.source == fit::link(task, leaks)) + u8::from(card.contract.parent == task.parent)
}
