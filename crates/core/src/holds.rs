//! Derived state: who holds a work item.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::limits::ACTIVE_WINDOW;
use crate::state::Logged;
use crate::{Kind, Timestamp, posting};

/// One agent's hold on one work item. Several agents can hold the same one, unless each started
/// exclusively.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hold<'a, T> {
    /// The work item, as the `start` spells it.
    pub package: &'a str,
    /// The `start` that took it.
    pub start: T,
    /// The holder's latest entry.
    pub latest: T,
}

/// The holds in force at `now`, oldest first.
///
/// A `start` holds its work items until the same agent's `handoff` or `done` that names them or names
/// none, anyone's `done` on the item, or 24 hours without any entry from that agent. Entries from more
/// than a day ahead count for nothing, or one wrong clock could hold an item for years.
pub fn holds<'a, T: Logged<'a>>(
    oldest_first: impl IntoIterator<Item = T>,
    now: Timestamp,
) -> Vec<Hold<'a, T>> {
    let has_lapsed = |latest: T, at: Timestamp| latest.ts().age_at(at).0 >= ACTIVE_WINDOW;
    let mut agents: FxHashMap<Cow<'a, str>, Holder<'a, T>> = FxHashMap::default();
    let mut finished: FxHashMap<String, &'a str> = FxHashMap::default();
    for entry in oldest_first.into_iter().filter(|entry| entry.ts() <= posting::horizon(now)) {
        let holder = agents
            .entry(entry.agent_slug())
            .or_insert(Holder { latest: entry, starts: FxHashMap::default() });
        if has_lapsed(holder.latest, entry.ts())
            || (entry.kind().is_closing() && entry.packages().next().is_none())
        {
            holder.starts.clear();
        }
        holder.latest = entry;
        for package in entry.packages() {
            let key = package.to_ascii_lowercase();
            match entry.kind() {
                Kind::Start => drop(holder.starts.insert(key, (package, entry))),
                Kind::Handoff => drop(holder.starts.remove(&key)),
                Kind::Done => drop(finished.insert(key, entry.id())),
                _ => {}
            }
        }
    }
    let mut holds = Vec::new();
    for Holder { latest, starts } in agents.into_values().filter(|holder| !has_lapsed(holder.latest, now)) {
        let unfinished = starts
            .into_iter()
            .filter(|(key, (_, start))| finished.get(key).is_none_or(|done| *done < start.id()));
        holds.extend(unfinished.map(|(_, (package, start))| Hold { package, start, latest }));
    }
    holds.sort_unstable_by_key(|hold| (hold.start.id(), hold.package));
    holds
}

struct Holder<'a, T> {
    latest: T,
    /// By work item in lower case.
    starts: FxHashMap<String, (&'a str, T)>,
}
