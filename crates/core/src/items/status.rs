//! A line for each work item, the most urgent first.

use std::collections::{BTreeSet, BinaryHeap};

use serde::Serialize;

use super::item::Rank;
use super::listing::claim_order;
use super::log::on_items;
use super::outline::Key;
use super::{Header, Item, Log, State, WorkItems};
use crate::cards::{Amounts, Card, List, SWEEP_AGENT};
use crate::limits::{HOUR, MINUTE, QUIET_AFTER};
use crate::text::cut;
use crate::{Age, Entry, Kind, Query, Timestamp, id, posting};

/// How far back a work item's notes are searched for its branch.
const MOST_NOTES: usize = 8;

/// A note in brief.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Entry")]
pub struct Said {
    pub id: String,
    pub ts: Timestamp,
    pub agent: String,
    pub kind: Kind,
    pub summary: String,
}

impl Said {
    fn of(entry: &Entry) -> Said {
        let summary = entry.summary().into_owned();
        Said { id: entry.id.clone(), ts: entry.ts, agent: entry.agent.clone(), kind: entry.kind, summary }
    }
}

/// One work item in `status`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Summary {
    /// Its id.
    pub package: String,
    /// Where it stands.
    pub state: State,
    /// Who has it, or else who had it last or is blocked on it.
    pub agent: Option<String>,
    /// Who has it now. There is at most one.
    pub holders: Vec<String>,
    /// Since when it has been in this state.
    pub since: Option<Timestamp>,
    /// When its holder last posted.
    pub heard: Option<Timestamp>,
    /// Whether its implementer has stopped with the card in hand.
    pub stopped: bool,
    /// The branch that the work is on.
    pub branch: Option<String>,
    /// The pull request that the work is in.
    pub pr: Option<u64>,
    /// Its card's title.
    pub title: Option<String>,
    /// Its card's list.
    pub list: Option<List>,
    /// Its card's priority.
    pub priority: Option<u32>,
    /// Whether its card was closed without being delivered.
    pub dropped: bool,
    /// What its card waits for.
    pub waits_for: Option<String>,
    /// What its card and those below it have cost.
    pub spend: Option<Amounts>,
    /// Its newest open blocker.
    pub blocker: Option<Said>,
    /// Its newest note.
    pub last: Option<Said>,
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// The `limit` most urgent work items in any of `states`, or in any state if that is empty, and how many there
    /// are in all. Work that was finished before `since` is left out.
    pub fn status(
        &self,
        since: Timestamp,
        states: &[State],
        limit: usize,
    ) -> Result<(Vec<Item<'a>>, usize), L::Error> {
        let is_listed =
            |rank: Rank| rank.is_listed(since) && (states.is_empty() || states.contains(&rank.state));
        let is_recent = |card: &Card| card.arrival.ts >= since && !self.cards.is_archived(card);
        let mut shortlist = Shortlist { limit, ..Shortlist::default() };
        for item in self.of_cards(|card| card.list != List::Done || is_recent(card)) {
            let item = item?;
            if is_listed(item.rank) {
                shortlist.offer(item.rank, Key::of(&item.package));
            }
        }
        self.records.for_each_outline(None, |outline| {
            let rank = outline.rank_at(self.now);
            if !outline.has_card && is_listed(rank) {
                shortlist.offer(rank, outline.key);
            }
        })?;

        let mut items = Vec::new();
        for key in shortlist.keys() {
            items.extend(self.records.find(key)?.map(|record| self.read(record)));
        }
        sort_by_urgency(&mut items);
        items.truncate(limit);
        Ok((items, shortlist.offered))
    }

    /// The notes on these work items as views show them, newest first. A card action that was taken for a note is
    /// left out, since that note has its words.
    pub fn thread(&self, packages: &[impl ToString]) -> Result<Vec<Header>, L::Error> {
        self.newest_shown(&on_items(packages, &[]), usize::MAX)
    }

    fn newest_shown(&self, query: &Query, limit: usize) -> Result<Vec<Header>, L::Error> {
        let cards = query.packages.iter().filter_map(|package| self.cards.get(package));
        let for_notes = cards.flat_map(Card::actions).filter(|action| action.note().is_some());
        let for_notes: BTreeSet<&String> = for_notes.map(|action| &action.id).collect();
        let with_author = |mut note: Header| {
            note.agent = self.cards.author_of(&note)?;
            (!for_notes.contains(&note.id)).then_some(note)
        };
        Ok(self.log.newest(query, limit)?.into_iter().filter_map(with_author).collect())
    }

    fn said(&self, id: Option<&String>) -> Result<Option<Said>, L::Error> {
        let entry = id.map_or(Ok(None), |id| self.log.entry(id))?;
        Ok(entry.and_then(|entry| self.cards.attributed(entry)).as_ref().map(Said::of))
    }

    /// Reads the few notes that an item's line needs.
    pub fn summary(&self, item: &Item) -> Result<Summary, L::Error> {
        let on_it = Query { until: Some(posting::horizon(self.now)), ..on_items(&[&item.package], &[]) };
        let notes = self.newest_shown(&on_it, MOST_NOTES)?;
        let last = notes.iter().find(|note| note.agent != SWEEP_AGENT).or(notes.first());
        let card = item.card;
        let holder = item.holder.as_ref();
        let blocker = item.blockers.first().map(|blocker| &blocker.note);
        let holder_name = holder.map(|holder| holder.actor.agent.as_str());
        let agent = item.agent();
        let of_work = || notes.iter().filter(|note| agent.is_none_or(|agent| agent == note.agent));
        let branch = match card.filter(|card| card.implementer.is_some() || holder.is_none()) {
            Some(card) => card.branches().first().copied(),
            None => {
                let noted = || notes.iter().find_map(|note| note.branch.as_deref());
                agent.and_then(|agent| item.branch_of(agent)).or_else(noted)
            }
        };
        Ok(Summary {
            package: item.package.clone(),
            state: item.state,
            agent: agent.map(str::to_owned),
            holders: holder_name.into_iter().map(str::to_owned).collect(),
            since: item.since.or(notes.first().map(|note| note.ts)),
            heard: holder.and_then(|holder| Some(holder.latest.as_ref()?.ts)),
            stopped: item.stopped_holder().is_some(),
            branch: branch.map(str::to_owned),
            pr: card.and_then(|card| card.pr).or_else(|| of_work().find_map(|note| note.pr)),
            title: card.map(|card| card.contract.title.clone()),
            list: card.map(|card| card.list),
            priority: card.and_then(|card| card.contract.priority),
            dropped: item.is_dropped(),
            waits_for: item.waits_for.clone(),
            spend: card.map(|_| item.spend),
            blocker: self.said(blocker.map(|blocker| &blocker.id))?,
            last: self.said(last.map(|note| &note.id))?,
        })
    }
}

/// The work items that can be among the first `limit`. A board can have thousands, and only these are read.
#[derive(Default)]
struct Shortlist {
    limit: usize,
    offered: usize,
    /// The best `limit` ranks so far. Its top is the worst of them.
    best: BinaryHeap<Rank>,
    candidates: Vec<(Rank, Key)>,
}

impl Shortlist {
    fn offer(&mut self, rank: Rank, key: Key) {
        self.offered += 1;
        if self.best.len() < self.limit || self.can_be_shown(rank) {
            self.candidates.push((rank, key));
            self.best.push(rank);
        }
        if self.best.len() > self.limit {
            self.best.pop();
        }
    }

    /// An item that ties with the last one may still come before it.
    fn can_be_shown(&self, rank: Rank) -> bool {
        self.best.peek().is_some_and(|worst| rank <= *worst)
    }

    fn keys(&self) -> impl Iterator<Item = Key> {
        self.candidates.iter().filter(|(rank, _)| self.can_be_shown(*rank)).map(|(_, key)| *key)
    }
}

/// By state. Within one: what has waited longest for someone, the quietest holder, the order of claims, and
/// otherwise the newest.
pub fn sort_by_urgency(items: &mut [Item]) {
    items.sort_by_cached_key(|item| (item.rank, item.card.map(claim_order), item.package.clone()));
}

/// One of these items for each agent that their lines name: the first that it holds, or else its first. The holders
/// come first, and each part keeps the order of the items.
pub fn each_agents_first<'i, 'a>(items: &'i [Item<'a>]) -> Vec<&'i Item<'a>> {
    let (held, others): (Vec<&Item>, Vec<&Item>) = items.iter().partition(|item| item.holder.is_some());
    let mut seen = BTreeSet::new();
    let mut firsts = [held, others].concat();
    firsts.retain(|item| item.agent().is_some_and(|agent| seen.insert(agent)));
    firsts
}

impl Item<'_> {
    /// Who has it, or else who had it last or is blocked on it.
    fn agent(&self) -> Option<&str> {
        let holder = self.holder.as_ref().map(|holder| holder.actor.agent.as_str());
        let blocked = self.blockers.first().map(|blocker| blocker.note.agent.as_str());
        holder.or(self.last_agent()).or(blocked)
    }
}

impl Summary {
    /// The note that its line quotes: its blocker, or else its newest. A card that is untouched or closed is known
    /// by its title instead.
    pub fn quoted(&self) -> Option<&Said> {
        match self.list {
            Some(List::Done) => None,
            Some(List::Backlog) if self.holders.is_empty() => self.blocker.as_ref(),
            _ => self.blocker.as_ref().or(self.last.as_ref()),
        }
    }

    /// The words of its line. A note by anyone but its agent has the author's name before it.
    pub fn words(&self) -> Option<String> {
        let Some(said) = self.quoted() else { return self.title.clone() };
        let is_own = self.agent.as_deref() == Some(&*id::slug(&said.agent));
        Some(if is_own { said.summary.clone() } else { format!("{}: {}", said.agent, said.summary) })
    }

    /// Whether it is held by an agent that has not posted for too long.
    pub fn is_quiet(&self, now: Timestamp) -> bool {
        self.state == State::Held && self.heard.is_some_and(|heard| heard.age_at(now).0 > QUIET_AFTER)
    }

    /// Whether someone should look at it: it is blocked, or its holder is quiet or has stopped.
    pub fn is_stuck(&self, now: Timestamp) -> bool {
        matches!(self.state, State::NeedsHuman | State::Blocked) || self.stopped || self.is_quiet(now)
    }

    /// What its state does not say, such as `quiet 3h`.
    pub fn remark(&self, now: Timestamp) -> Option<String> {
        match (self.heard, &self.waits_for) {
            _ if self.dropped => Some("dropped".to_owned()),
            _ if self.stopped => Some("stopped".to_owned()),
            (Some(heard), _) if self.is_quiet(now) => Some(format!("quiet {}", span(heard.age_at(now)))),
            (.., Some(awaited)) => Some(format!("waits for {}", cut(awaited, 36))),
            _ => None,
        }
    }

    /// Its line in a listing, with `mark` before the quoted note. Every column is cut, so a line has at most
    /// 300 characters.
    pub fn line(&self, now: Timestamp, mark: &str) -> String {
        let remark = self.remark(now).map(|remark| format!("({remark}) ")).unwrap_or_default();
        format!(
            "{:11} {:12} {:16} {:>3}  {:16} {remark}{mark}{}",
            self.state,
            cut(&self.package, 40),
            cut(self.agent.as_deref().unwrap_or("-"), 32),
            self.since.map_or("-".to_owned(), |since| span(since.age_at(now))),
            cut(self.branch.as_deref().unwrap_or("-"), 36),
            cut(self.words().as_deref().unwrap_or("-"), 100),
        )
    }
}

/// An age that has minutes too.
pub(super) fn span(age: Age) -> String {
    if age.0 < 2 * HOUR { format!("{}m", age.0 / MINUTE) } else { age.to_string() }
}
