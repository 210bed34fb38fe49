//! Knowing a source again: which cards came from earlier imports of it, even where it has moved or is piped.

use std::collections::{BTreeMap, BTreeSet};

use super::backlog::{Backlog, Task};
use super::fit;
use crate::cards::{Card, Cards, Format, Imported, SourceState};
use crate::{Leaks, fields};

/// What a card means to an import that has no task for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absence {
    /// Its task has been taken out of the source.
    Removed,
    /// It may have been, or the source may only be a part of the backlog.
    Doubtful,
    /// It is another source's, or nothing can be told.
    Unrelated,
}

pub(super) struct Earlier<'a> {
    leaks: &'a Leaks,
    /// The key for this import's actions.
    pub key: String,
    /// The keys of the sources that are taken to be this one, moved or piped.
    guessed: BTreeSet<&'a str>,
    /// The keys of the other sources of this format that may no longer be there.
    unseen: BTreeSet<&'a str>,
    format: Format,
    is_pipe: bool,
    is_whole: bool,
}

impl<'a> Earlier<'a> {
    /// `is_there` says whether a path from the repository's root exists.
    pub fn find(
        cards: &'a Cards,
        backlog: &Backlog,
        leaks: &'a Leaks,
        is_there: impl Fn(&str) -> bool,
    ) -> Self {
        let Backlog { format, is_whole, ref source, .. } = *backlog;
        let mut key = source.stored_key(leaks);
        let mut by_key: BTreeMap<&str, Vec<&Card>> = BTreeMap::new();
        for card in cards.iter() {
            if let Some(imported) = card.imported.as_ref().filter(|imported| imported.format == format) {
                by_key.entry(&imported.source).or_default().push(card);
            }
        }
        let is_known = by_key.remove(key.as_str()).is_some();
        by_key.retain(|other, _| match fields::linked_path(other) {
            Some(path) => source.is_pipe || !is_there(&path),
            None => !(is_address(other) && is_address(&key)),
        });
        let unseen: BTreeSet<&str> = by_key.keys().copied().collect();

        let titles: BTreeSet<String> = backlog.tasks.iter().map(|task| fit::title(task, leaks)).collect();
        // An empty list of issues has nothing to be known by, but may have only one repository to mean.
        let is_empty_list = format == Format::Github && titles.is_empty() && unseen.len() == 1;
        by_key.retain(|_, earlier| is_empty_list || looks_alike(format, earlier, &titles));
        let guessed: BTreeSet<&str> = by_key.into_keys().collect();
        if let Some(earlier) = guessed.first().filter(|_| source.is_pipe && !is_known && !is_address(&key)) {
            key = earlier.to_string();
        }
        Earlier { leaks, key, guessed, unseen, format, is_pipe: source.is_pipe, is_whole }
    }

    /// Whether a card came from this source.
    pub fn has(&self, card: &Card) -> bool {
        let source = card.imported.as_ref().map(|imported| imported.source.as_str());
        source.is_some_and(|source| source == self.key || self.guessed.contains(source))
    }

    /// Whether a card that has a task's id stands for that task. A line of a checklist may have come from another
    /// list, if it has the same words and is no longer there.
    pub fn is_card_of(&self, card: &Card, task: &Task) -> bool {
        let has_moved = card.imported.as_ref().is_some_and(|imported| {
            imported.state == SourceState::Gone || self.unseen.contains(imported.source.as_str())
        });
        let has_same_title = || imported_title(card) == Some(&fit::title(task, self.leaks));
        self.has(card) || (self.format == Format::Checklist && has_moved && has_same_title())
    }

    /// For an open card that no task stands for.
    pub fn absence(&self, card: &Card) -> Absence {
        // A card that was parked for being missing stays so.
        let was_seen_here =
            |imported: &Imported| imported.source == self.key && imported.state != SourceState::Gone;
        match self.format {
            _ if !self.has(card) || !self.is_whole => Absence::Unrelated,
            // `gh` leaves closed issues out, but also those past its limit or its filters.
            Format::Github => Absence::Doubtful,
            _ if self.is_pipe => Absence::Unrelated,
            _ if card.imported.as_ref().is_some_and(was_seen_here) => Absence::Removed,
            _ => Absence::Doubtful,
        }
    }
}

/// Whether the cards of an earlier source have enough of these titles to be the same backlog. Two Markdown lists often
/// share a few lines, as the features of spec-kit do. Two trackers hardly ever do.
fn looks_alike(format: Format, earlier: &[&Card], titles: &BTreeSet<String>) -> bool {
    let shared =
        earlier.iter().filter(|card| imported_title(card).is_some_and(|title| titles.contains(title)));
    match format {
        Format::Checklist | Format::SpecKit => shared.count() * 2 > earlier.len().min(titles.len()),
        _ => shared.count() > 0 || (earlier.len() == 1 && titles.len() == 1),
    }
}

fn imported_title(card: &Card) -> Option<&String> {
    Some(&card.contract_as_imported()?.title)
}

/// Whether a key is that of a repository on GitHub.
fn is_address(key: &str) -> bool {
    key.contains("://")
}
