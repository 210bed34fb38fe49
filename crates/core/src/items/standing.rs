//! Which notes still stand, and what became of the others.

use std::collections::BTreeSet;

use serde::Serialize;

use super::log::{by_agent, on_items};
use super::{Header, Log, Mark, WorkItems};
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

/// The decisions that no later note resolves, newest first.
pub fn decisions<L: Log>(log: &L) -> Result<Vec<Header>, L::Error> {
    let mut found = log.marked(Mark::Decision)?;
    if !found.is_empty() {
        let resolved = resolved(log)?;
        found.retain(|decision| !resolved.contains(&decision.id));
    }
    Ok(found)
}

fn resolved<L: Log>(log: &L) -> Result<BTreeSet<String>, L::Error> {
    let resolving = log.marked(Mark::Resolving)?;
    let earlier = resolving.iter().flat_map(|note| note.resolves().filter(|id| *id < note.id.as_str()));
    Ok(earlier.map(String::from).collect())
}

/// The first entry that replaced or closed a note.
pub fn ending<L: Log>(log: &L, note: &Entry, now: Timestamp) -> Result<Option<Ending>, L::Error> {
    let until = (note.ts <= posting::horizon(now)).then(|| posting::horizon(now));
    let on_its_items = |kinds: &[Kind]| match note.packages.is_empty() {
        true => Ok(Vec::new()),
        false => log.all(&Query { since: Some(note.ts), until, ..on_items(&note.packages, kinds) }),
    };
    let mut later = log.marked(Mark::Resolving)?;
    later.retain(|other| other.resolves().any(|id| id == note.id));
    match note.kind {
        Kind::Blocker => {
            later.retain(|other| until.is_none_or(|until| other.ts <= until));
            later.extend(on_its_items(&[Kind::Done])?);
        }
        Kind::Handoff => later.extend(on_its_items(&[Kind::Start, Kind::Done])?),
        Kind::Start => {
            let closing = vec![Kind::Handoff, Kind::Done];
            later.extend(log.all(&Query {
                kinds: closing,
                since: Some(note.ts),
                ..by_agent(&note.agent, now)
            })?);
            later.extend(on_its_items(&[Kind::Done])?);
            // It stands while it holds any of its work items.
            let end_of = |package: &String| {
                let ends = |other: &&Header| {
                    let is_own = other.agent == note.agent_slug();
                    other.id > note.id && (other.names(package) || (is_own && other.lets_go_of(package)))
                };
                later.iter().filter(ends).min_by_key(|other| &other.id).cloned()
            };
            let ends: Option<Vec<Header>> = note.packages.iter().map(end_of).collect();
            later = Vec::from_iter(ends.into_iter().flatten().max_by(|a, b| a.id.cmp(&b.id)));
        }
        _ => {}
    }
    let first = later.into_iter().filter(|other| other.id > note.id).min_by(|a, b| a.id.cmp(&b.id));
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
    /// The ids of what still stands: decisions, open blockers, and handoffs that nobody has taken up. `packages`
    /// are the only work items whose handoffs are wanted, unless there are none.
    pub fn standing(&self, packages: &[String]) -> Result<BTreeSet<String>, L::Error> {
        let items = if packages.is_empty() { self.all(self.now)? } else { self.get(packages)? };
        let resolved = resolved(self.log)?;
        let handoffs = items.into_iter().filter_map(|item| item.handoff).filter(|id| !resolved.contains(id));
        let others = decisions(self.log)?.into_iter().chain(self.log.blockers(self.now)?);
        Ok(handoffs.chain(others.map(|note| note.id)).collect())
    }
}
