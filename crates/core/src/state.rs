//! Derived state: who is active, and what is blocked.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::limits::ACTIVE_WINDOW;
use crate::{Entry, Kind, Timestamp, id, text};

/// The part of an entry that state is derived from. An index can supply it without loading entries.
#[allow(missing_docs, reason = "the methods are the fields of Entry")]
pub trait Logged<'a>: Copy {
    fn id(self) -> &'a str;
    fn ts(self) -> Timestamp;
    fn agent_slug(self) -> Cow<'a, str>;
    fn kind(self) -> Kind;
    fn packages(self) -> impl Iterator<Item = &'a str>;
    fn resolves(self) -> impl Iterator<Item = &'a str>;
    fn session(self) -> Option<&'a str>;
    fn branch(self) -> Option<&'a str>;
    fn pr(self) -> Option<u64>;
    fn links(self) -> impl Iterator<Item = &'a str>;
    /// Whether it is written as a card action.
    fn is_action(self) -> bool;
}

impl<'a> Logged<'a> for &'a Entry {
    fn id(self) -> &'a str {
        &self.id
    }
    fn ts(self) -> Timestamp {
        self.ts
    }
    fn agent_slug(self) -> Cow<'a, str> {
        id::slug(&self.agent)
    }
    fn kind(self) -> Kind {
        self.kind
    }
    fn packages(self) -> impl Iterator<Item = &'a str> {
        self.packages.iter().map(String::as_str)
    }
    fn resolves(self) -> impl Iterator<Item = &'a str> {
        self.resolves.iter().map(String::as_str)
    }
    fn session(self) -> Option<&'a str> {
        self.session.as_deref()
    }
    fn is_action(self) -> bool {
        text::is_card_line(self.body.rsplit('\n').next().unwrap_or_default())
    }
    fn branch(self) -> Option<&'a str> {
        self.branch.as_deref()
    }
    fn pr(self) -> Option<u64> {
        self.pr
    }
    fn links(self) -> impl Iterator<Item = &'a str> {
        self.links.iter().map(String::as_str)
    }
}

/// The oldest stamp that can make an agent active at `now`.
pub fn active_since(now: Timestamp) -> Timestamp {
    now.plus(1 - ACTIVE_WINDOW)
}

/// Each active agent's latest entry, newest first.
pub fn active<'a, T: Logged<'a>>(oldest_first: impl IntoIterator<Item = T>, now: Timestamp) -> Vec<T> {
    let since = active_since(now);
    let recent: Vec<T> = oldest_first.into_iter().filter(|entry| entry.ts() >= since).collect();
    let latest: FxHashMap<_, _> =
        recent.iter().enumerate().map(|(place, entry)| (entry.agent_slug(), place)).collect();
    let is_active =
        |(place, entry): &(usize, T)| !entry.kind().is_closing() && latest[&entry.agent_slug()] == *place;
    recent.iter().copied().enumerate().rev().filter(is_active).map(|(_, entry)| entry).collect()
}

/// Whether an entry can change what [`open_blockers`] gives. The others may be left out of its input.
pub fn bears_on_blockers<'a>(entry: impl Logged<'a>) -> bool {
    matches!(entry.kind(), Kind::Blocker | Kind::Done) || entry.resolves().next().is_some()
}

/// The blockers that no later entry closes, newest first. An entry closes a blocker by naming it in
/// `resolves`, or by being a `done` that shares a work item with it.
pub fn open_blockers<'a, T: Logged<'a>>(oldest_first: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut blockers: Vec<(T, bool)> = Vec::new();
    let mut by_package: FxHashMap<WorkItem<'a>, Vec<usize>> = FxHashMap::default();
    for entry in oldest_first {
        for id in entry.resolves() {
            if let Ok(place) = blockers.binary_search_by(|(blocker, _)| blocker.id().cmp(id)) {
                blockers[place].1 = false;
            }
        }
        match entry.kind() {
            Kind::Done => {
                for place in
                    entry.packages().filter_map(|package| by_package.remove(&WorkItem(package))).flatten()
                {
                    blockers[place].1 = false;
                }
            }
            Kind::Blocker => {
                for package in entry.packages() {
                    by_package.entry(WorkItem(package)).or_default().push(blockers.len());
                }
                blockers.push((entry, true));
            }
            _ => {}
        }
    }
    blockers.into_iter().rev().filter_map(|(blocker, is_open)| is_open.then_some(blocker)).collect()
}

/// Whether `entry` closes `blocker`, provided that it comes later.
pub fn closes(entry: &Entry, blocker: &Entry) -> bool {
    open_blockers([blocker, entry]).iter().all(|open| open.id != blocker.id)
}

/// A work item id as a key, without regard to ASCII case.
#[derive(Clone, Copy, Eq)]
pub(crate) struct WorkItem<'a>(pub &'a str);

impl PartialEq for WorkItem<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(other.0)
    }
}

impl Hash for WorkItem<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.bytes().for_each(|b| hasher.write_u8(b.to_ascii_lowercase()));
    }
}
