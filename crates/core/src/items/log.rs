//! What work items are read from: a whole board in memory, or an index that loads only what is asked for.

use std::borrow::Cow;

use crate::cards::Refusal;
use crate::holds::ON_BEHALF;
use crate::state::{self, Logged};
use crate::{Board, Entry, Kind, Query, Timestamp, posting};

/// An entry without its text.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Entry")]
pub struct Header {
    pub id: String,
    pub ts: Timestamp,
    pub kind: Kind,
    /// The agent's slug.
    pub agent: String,
    pub session: Option<String>,
    /// Whether it is written as a card action.
    pub is_action: bool,
    pub(super) is_redacted: bool,
    /// Both lists have commas between their items, which saves a large board an allocation for each.
    packages: String,
    resolves: String,
}

impl Header {
    /// The header of an entry, or of an index's record of one.
    pub fn of<'a>(entry: impl Logged<'a>) -> Header {
        let listed = |items: &mut dyn Iterator<Item = &str>| {
            items.fold(
                String::new(),
                |list, item| if list.is_empty() { list + item } else { list + "," + item },
            )
        };
        Header {
            id: entry.id().to_owned(),
            ts: entry.ts(),
            kind: entry.kind(),
            agent: entry.agent_slug().into_owned(),
            session: entry.session().map(str::to_owned),
            is_action: entry.is_action(),
            is_redacted: entry.has_lost_text(),
            packages: listed(&mut entry.packages()),
            resolves: listed(&mut entry.resolves()),
        }
    }

    /// Whether it names this work item, in any ASCII case.
    pub fn names(&self, package: &str) -> bool {
        self.packages().any(|own| own.eq_ignore_ascii_case(package))
    }

    /// Whether it is a `handoff` or a `done` that names this work item, or names none.
    pub(super) fn lets_go_of(&self, package: &str) -> bool {
        self.kind.is_closing() && (self.packages.is_empty() || self.names(package))
    }

    /// Whether it was written in its agent's name: by a sweep, or on a board below version 3 by a take-over.
    pub(super) fn is_on_behalf(&self) -> bool {
        self.session.as_deref() == Some(ON_BEHALF)
    }
}

impl<'a> Logged<'a> for &'a Header {
    fn id(self) -> &'a str {
        &self.id
    }
    fn ts(self) -> Timestamp {
        self.ts
    }
    fn agent_slug(self) -> Cow<'a, str> {
        Cow::Borrowed(&self.agent)
    }
    fn kind(self) -> Kind {
        self.kind
    }
    fn packages(self) -> impl Iterator<Item = &'a str> {
        self.packages.split_terminator(',')
    }
    fn resolves(self) -> impl Iterator<Item = &'a str> {
        self.resolves.split_terminator(',')
    }
    fn session(self) -> Option<&'a str> {
        self.session.as_deref()
    }
    fn is_action(self) -> bool {
        self.is_action
    }
    fn has_lost_text(self) -> bool {
        self.is_redacted
    }
}

/// A sort of entry that no [`Query`] selects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// See [`Entry::is_decision`].
    Decision,
    /// It names an entry in `resolves`.
    Resolving,
}

/// A board's entries. Every list runs newest first.
pub trait Log {
    /// Why the entries could not be read, or a step is refused.
    type Error: From<Refusal>;

    /// The newest `limit` matches.
    fn newest(&self, query: &Query, limit: usize) -> Result<Vec<Header>, Self::Error>;
    /// Every entry of one sort.
    fn marked(&self, mark: Mark) -> Result<Vec<Header>, Self::Error>;
    /// What [`open_blockers_at`] gives for the whole board.
    fn blockers(&self, now: Timestamp) -> Result<Vec<Header>, Self::Error>;
    /// The entry with this id.
    fn entry(&self, id: &str) -> Result<Option<Entry>, Self::Error>;

    /// Whether a new entry could not have this id.
    fn is_taken(&self, id: &str) -> Result<bool, Self::Error> {
        Ok(self.entry(id)?.is_some())
    }

    /// Every match.
    fn all(&self, query: &Query) -> Result<Vec<Header>, Self::Error> {
        self.newest(query, usize::MAX)
    }

    /// An agent's latest entry, leaving out stamps from over a day ahead.
    fn latest_of(&self, agent: &str, now: Timestamp) -> Result<Option<Entry>, Self::Error> {
        self.latest(&by_agent(agent, now))
    }

    /// The newest match, whole.
    fn latest(&self, query: &Query) -> Result<Option<Entry>, Self::Error> {
        self.newest(query, 1)?.first().map_or(Ok(None), |found| self.entry(&found.id))
    }

    /// These entries, whole.
    fn whole<'h>(&self, headers: impl IntoIterator<Item = &'h Header>) -> Result<Vec<Entry>, Self::Error> {
        headers.into_iter().filter_map(|header| self.entry(&header.id).transpose()).collect()
    }
}

/// [`state::open_blockers`] for a reader with a clock: an entry from over a day ahead closes no blocker
/// of the present. The digest has no clock, and so does not make this exception.
pub fn open_blockers_at<'a, T: Logged<'a>>(
    oldest_first: impl IntoIterator<Item = T>,
    now: Timestamp,
) -> Vec<T> {
    let events = oldest_first.into_iter().filter(|entry| state::bears_on_blockers(*entry));
    let (present, ahead): (Vec<T>, Vec<T>) = events.partition(|entry| entry.ts() <= posting::horizon(now));
    [state::open_blockers(ahead), state::open_blockers(present)].concat()
}

impl Log for Board {
    type Error = Refusal;

    fn newest(&self, query: &Query, limit: usize) -> Result<Vec<Header>, Refusal> {
        Ok(self.search(query).into_iter().take(limit).map(Header::of).collect())
    }

    fn marked(&self, mark: Mark) -> Result<Vec<Header>, Refusal> {
        let is_marked = |entry: &&Entry| match mark {
            Mark::Decision => entry.is_decision(),
            Mark::Resolving => !entry.resolves.is_empty(),
        };
        Ok(self.entries().iter().rev().filter(is_marked).map(Header::of).collect())
    }

    fn blockers(&self, now: Timestamp) -> Result<Vec<Header>, Refusal> {
        Ok(open_blockers_at(self.entries(), now).into_iter().map(Header::of).collect())
    }

    fn entry(&self, id: &str) -> Result<Option<Entry>, Refusal> {
        Ok(self.get(id).cloned())
    }
}

/// The entries of these kinds on these work items. No kinds means any.
pub(super) fn on_items(packages: &[impl ToString], kinds: &[Kind]) -> Query {
    let packages = packages.iter().map(ToString::to_string).collect();
    Query { packages, kinds: kinds.to_vec(), ..Query::default() }
}

/// An agent's entries, without those from over a day ahead.
pub(super) fn by_agent(agent: &str, now: Timestamp) -> Query {
    Query { agents: vec![agent.to_owned()], until: Some(posting::horizon(now)), ..Query::default() }
}
