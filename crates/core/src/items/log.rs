//! What work items are read from: a whole board in memory, or an index that loads only what is asked for.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::Damaged;
use crate::cards::{Action, Card, Refusal};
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
    pub branch: Option<String>,
    pub pr: Option<u64>,
    /// Each list has commas between its items, which saves a large board an allocation for each.
    packages: String,
    resolves: String,
    links: String,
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
            branch: entry.branch().map(str::to_owned),
            pr: entry.pr(),
            links: listed(&mut entry.links()),
            packages: listed(&mut entry.packages()),
            resolves: listed(&mut entry.resolves()),
        }
    }

    /// The header of an action that counts. Where a stand-in speaks for it, it has the id of the redacted entry.
    pub(super) fn of_action(card: &Card, action: &Action) -> Header {
        Header {
            id: action.id.clone(),
            ts: action.ts,
            kind: action.verb.transition().kind,
            agent: action.agent.clone(),
            session: action.session.clone(),
            is_action: true,
            branch: action.branch.clone(),
            pr: action.pr,
            packages: card.id().to_owned(),
            resolves: action.resolves.join(","),
            links: action.links.join(","),
        }
    }

    /// Whether it names this work item, in any ASCII case.
    pub fn names(&self, package: &str) -> bool {
        self.packages().any(|own| own.eq_ignore_ascii_case(package))
    }

    pub(super) fn names_nothing(&self) -> bool {
        self.packages.is_empty()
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
    fn branch(self) -> Option<&'a str> {
        self.branch.as_deref()
    }
    fn pr(self) -> Option<u64> {
        self.pr
    }
    fn links(self) -> impl Iterator<Item = &'a str> {
        self.links.split_terminator(',')
    }
}

/// A sort of note that stands until a later one ends it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The blockers that are open by a clock, as [`open_blockers_at`] gives them.
    Blockers(Timestamp),
    /// The [decisions](Entry::is_decision) that no later note resolves.
    Decisions,
}

/// A board's entries. Every list runs newest first.
pub trait Log {
    /// Why the entries could not be read, or a step is refused.
    type Error: From<Refusal> + From<Damaged>;

    /// The message and the hint of an error that is a refusal. Any other error comes back as it is.
    fn refusal_in(error: Self::Error) -> Result<String, Self::Error>;

    /// The newest `limit` matches.
    fn newest(&self, query: &Query, limit: usize) -> Result<Vec<Header>, Self::Error>;
    /// The newest `limit` matches among the notes that stand, and how many there are in all.
    fn standing(
        &self,
        sort: Standing,
        query: &Query,
        limit: usize,
    ) -> Result<(Vec<Header>, usize), Self::Error>;
    /// The entries that name any of these ids in `resolves`.
    fn resolving(&self, ids: &[&str]) -> Result<Vec<Header>, Self::Error>;
    /// The newest `limit` entries that name any id there.
    fn newest_resolving(&self, limit: usize) -> Result<Vec<Header>, Self::Error>;
    /// The entry with this id.
    fn entry(&self, id: &str) -> Result<Option<Entry>, Self::Error>;

    /// The ids of those of these entries that lack a signature which the board requires.
    fn untrusted(&self, _notes: &[Header]) -> Result<BTreeSet<String>, Self::Error> {
        Ok(BTreeSet::new())
    }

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

/// Those of these decisions that no later one of `entries` resolves.
pub fn standing_among<'a, T: Logged<'a>>(
    decisions: impl IntoIterator<Item = T>,
    entries: impl IntoIterator<Item = T>,
) -> Vec<T> {
    let earlier = |entry: T| entry.resolves().filter(move |id| *id < entry.id());
    let resolved: BTreeSet<&str> = entries.into_iter().flat_map(earlier).collect();
    decisions.into_iter().filter(|decision| !resolved.contains(decision.id())).collect()
}

impl Log for Board {
    type Error = Refusal;

    fn refusal_in(error: Refusal) -> Result<String, Refusal> {
        Ok(format!("{}; {}", error.message, error.hint))
    }

    fn newest(&self, query: &Query, limit: usize) -> Result<Vec<Header>, Refusal> {
        let has_name = |entry: &&Entry| query.name().is_none_or(|name| name.is_in(&entry.searchable_text()));
        Ok(self.search(query).into_iter().filter(has_name).take(limit).map(Header::of).collect())
    }

    fn standing(&self, sort: Standing, query: &Query, limit: usize) -> Result<(Vec<Header>, usize), Refusal> {
        let standing = match sort {
            Standing::Blockers(now) => open_blockers_at(self.entries(), now),
            Standing::Decisions => {
                standing_among(self.entries().iter().filter(|entry| entry.is_decision()), self.entries())
            }
        };
        let ids: BTreeSet<&String> = standing.into_iter().map(|entry| &entry.id).collect();
        let mut found = self.search(query);
        found.retain(|entry| ids.contains(&entry.id));
        Ok((found.iter().copied().take(limit).map(Header::of).collect(), found.len()))
    }

    fn resolving(&self, ids: &[&str]) -> Result<Vec<Header>, Refusal> {
        let resolves_any = |entry: &&Entry| entry.resolves.iter().any(|id| ids.contains(&id.as_str()));
        Ok(self.entries().iter().rev().filter(resolves_any).map(Header::of).collect())
    }

    fn newest_resolving(&self, limit: usize) -> Result<Vec<Header>, Refusal> {
        let resolving = self.entries().iter().rev().filter(|entry| !entry.resolves.is_empty());
        Ok(resolving.take(limit).map(Header::of).collect())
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
