//! Which notes still stand, and what became of the others.

use std::collections::BTreeSet;

use serde::Serialize;

use super::log::on_items;
use super::record::End;
use super::{Actor, Header, Item, Log, Standing, WorkItems};
use crate::state::Logged;
use crate::{Entry, Kind, Query, Timestamp, posting};

/// What a later entry did to a note.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ending {
    /// `replaced` for a decision, `taken up` for a handoff that was, and otherwise `closed`.
    pub how: &'static str,
    /// The later entry's id.
    pub by: String,
}

/// The later entries that close a note: those that resolve it, and for a blocker each `done` on one of its work items.
pub fn closers<L: Log>(log: &L, note: &Header) -> Result<Vec<Header>, L::Error> {
    let mut found = log.resolving(&[&note.id])?;
    if note.kind == Kind::Blocker && !note.names_nothing() {
        found.extend(log.all(&on_items(&note.packages().collect::<Vec<_>>(), &[Kind::Done]))?);
    }
    found.retain(|other| other.id > note.id);
    Ok(found)
}

/// The first entry that replaced or closed a note, or took up a handoff. A start ends with its holds, which only
/// [`WorkItems::ending`] knows.
pub fn closing<L: Log>(log: &L, note: &Entry, now: Timestamp) -> Result<Option<Ending>, L::Error> {
    let mut later = closers(log, &Header::of(note))?;
    if note.kind == Kind::Handoff && !note.packages.is_empty() {
        let turns = log.all(&on_items(&note.packages, &[Kind::Start, Kind::Done]))?;
        later.extend(turns.into_iter().filter(|turn| turn.id > note.id));
    }
    let horizon = posting::horizon(now);
    later.retain(|other| other.ts <= horizon || note.ts > horizon);
    let first = later.into_iter().min_by(|a, b| a.id.cmp(&b.id));
    Ok(first.map(|other| {
        let how = match (note.kind, other.kind) {
            _ if note.is_decision() => "replaced",
            (Kind::Handoff, Kind::Start) => "taken up",
            _ => "closed",
        };
        Ending { how, by: other.id }
    }))
}

impl<L: Log> WorkItems<'_, L> {
    /// What became of any note. A start stands while it holds any of its work items.
    pub fn ending(&self, note: &Entry) -> Result<Option<Ending>, L::Error> {
        if note.kind != Kind::Start || note.packages.is_empty() {
            return closing(self.log, note, self.now);
        }
        let items = self.get(&note.packages)?;
        let ends: Option<Vec<&str>> = items.iter().map(|item| end_of_hold(item, note)).collect();
        Ok(ends.into_iter().flatten().max().map(|by| Ending { how: "closed", by: by.to_owned() }))
    }

    /// The ids of what still stands: decisions, open blockers, and handoffs that nobody has taken up. `packages`
    /// are the only work items whose handoffs are wanted, unless there are none.
    pub fn standing(&self, packages: &[String]) -> Result<BTreeSet<String>, L::Error> {
        let items = if packages.is_empty() { self.select(None, |_| true)? } else { self.get(packages)? };
        let mut ids: BTreeSet<String> = items.iter().filter_map(Item::handoff).map(str::to_owned).collect();
        for note in self.log.resolving(&ids.iter().map(String::as_str).collect::<Vec<_>>())? {
            for resolved in note.resolves().filter(|id| *id < note.id.as_str()) {
                ids.remove(resolved);
            }
        }
        for sort in [Standing::Decisions, Standing::Blockers(self.now)] {
            let (notes, _) = self.log.standing(sort, &Query::default(), usize::MAX)?;
            ids.extend(notes.into_iter().map(|note| note.id));
        }
        Ok(ids)
    }
}

/// The id of the entry that ended the hold which a start began or renewed.
fn end_of_hold<'i>(item: &'i Item, start: &Entry) -> Option<&'i str> {
    let actor = Actor::new(&start.agent, start.session.as_deref());
    let mut own = item.formers.iter().filter(|former| former.actor.is(&actor));
    own.find_map(|former| {
        let end = match &former.end {
            End::Left(end)
            | End::HandedIn(end)
            | End::Finished(end)
            | End::Swept(end)
            | End::TakenAway(end) => end,
            End::Lapsed | End::Refused => return None,
        };
        let has_begun = former.since <= start.ts || former.start.as_ref() == Some(&start.id);
        (has_begun && start.id < end.id).then_some(end.id.as_str())
    })
}
