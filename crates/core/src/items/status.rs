//! A line for each work item, the most urgent first.

use serde::Serialize;

use super::listing::claim_order;
use super::log::on_items;
use super::{Header, Item, Log, State, WorkItems};
use crate::cards::{List, SWEEP_AGENT};
use crate::limits::{HOUR, MINUTE, QUIET_AFTER};
use crate::{Age, Entry, Kind, Query, Timestamp, posting};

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
    /// All who have it now.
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
    /// Its newest open blocker.
    pub blocker: Option<Said>,
    /// Its newest note.
    pub last: Option<Said>,
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// Every open work item, and those that were finished from `since` on, the most urgent first.
    pub fn status(&self, since: Timestamp) -> Result<Vec<Item<'a>>, L::Error> {
        let mut items = self.all(since)?;
        items.retain(|item| match item.state {
            State::Done => {
                item.since >= Some(since) && item.card.is_none_or(|card| !self.cards.is_archived(card))
            }
            _ => true,
        });
        self.sort_by_urgency(&mut items);
        Ok(items)
    }

    /// By state. Within one: what has waited longest for someone, the quietest holder, the order of claims, and
    /// otherwise the newest.
    pub fn sort_by_urgency(&self, items: &mut [Item]) {
        let parents = self.open_parents();
        items.sort_by_cached_key(|item| {
            let since = item.since.map_or(0, Timestamp::unix);
            let holder = item.holders.first();
            let time = match item.state {
                State::NeedsHuman | State::InReview => since,
                State::Held if holder.is_some_and(|holder| holder.left_with.is_some()) => i64::MIN,
                State::Held => {
                    holder.and_then(|holder| holder.latest.as_ref()).map_or(since, |note| note.ts.unix())
                }
                State::Ready | State::Waiting => i64::from(item.card.is_none()),
                State::Blocked | State::HandedOff | State::Done => -since,
            };
            (item.state, time, item.card.map(|card| claim_order(card, &parents)), item.package.clone())
        });
    }

    /// Whether any note or card names a work item. One that none does may be a typing mistake.
    pub fn is_known(&self, item: &Item) -> Result<bool, L::Error> {
        Ok(item.since.is_some() || !self.log.newest(&on_items(&[&item.package], &[]), 1)?.is_empty())
    }

    /// The notes on these work items as views show them, newest first.
    pub fn thread(&self, packages: &[impl ToString]) -> Result<Vec<Header>, L::Error> {
        let with_author = |mut note: Header| {
            note.agent = self.cards.author_of(&note)?;
            Some(note)
        };
        Ok(self.log.all(&on_items(packages, &[]))?.into_iter().filter_map(with_author).collect())
    }

    /// Reads the few notes that an item's line needs.
    pub fn summary(&self, item: &Item) -> Result<Summary, L::Error> {
        let on_it = Query { until: Some(posting::horizon(self.now)), ..on_items(&[&item.package], &[]) };
        let notes = self.log.whole(&self.log.newest(&on_it, MOST_NOTES)?)?;
        let notes: Vec<Entry> = notes.into_iter().filter_map(|note| self.cards.attributed(note)).collect();
        let (card, holder) = (item.card, item.holders.first());
        let blocker = self.log.whole(item.blockers.first())?.pop();
        let start = self.log.whole(holder.and_then(|holder| holder.start.as_ref()))?.pop();
        let agent = (holder.map(|holder| holder.actor.agent.clone()))
            .or_else(|| item.last_agent.clone())
            .or_else(|| blocker.as_ref().map(|blocker| blocker.agent.clone()));
        let is_on_work =
            |note: &&Entry| agent.as_ref().is_none_or(|agent| *agent == crate::id::slug(&note.agent));
        let of_work = || notes.iter().filter(is_on_work).chain(&start);
        let branch = match card.filter(|card| card.implementer.is_some() || holder.is_none()) {
            Some(card) => card.branches().first().map(ToString::to_string),
            None => of_work().chain(&notes).find_map(|note| note.branch.clone()),
        };
        Ok(Summary {
            package: item.package.clone(),
            state: item.state,
            holders: item.holders.iter().map(|holder| holder.actor.agent.clone()).collect(),
            since: item.since.or(notes.first().map(|note| note.ts)),
            heard: holder.and_then(|holder| Some(holder.latest.as_ref()?.ts)),
            stopped: holder.is_some_and(|holder| holder.left_with.is_some()),
            branch,
            pr: card.and_then(|card| card.pr).or_else(|| of_work().find_map(|note| note.pr)),
            title: card.map(|card| card.contract.title.clone()),
            list: card.map(|card| card.list),
            priority: card.and_then(|card| card.contract.priority),
            dropped: item.is_dropped(),
            waits_for: card.and_then(|card| self.cards.waits_for(card)),
            blocker: blocker.as_ref().map(Said::of),
            last: notes.iter().find(|note| note.agent != SWEEP_AGENT).or(notes.first()).map(Said::of),
            agent,
        })
    }
}

impl Summary {
    /// The note that its line quotes: its blocker, or else its newest.
    pub fn quoted(&self) -> Option<&Said> {
        let is_untouched = self.list == Some(List::Backlog) && self.holders.is_empty();
        self.blocker.as_ref().or(self.last.as_ref().filter(|_| !is_untouched))
    }

    /// Whether it is held by an agent that has not posted for too long.
    pub fn is_quiet(&self, now: Timestamp) -> bool {
        self.state == State::Held && self.heard.is_some_and(|heard| heard.age_at(now).0 > QUIET_AFTER)
    }

    /// Its line in a listing, with `mark` before the quoted note. Every column is cut, so a line has at most
    /// 300 characters.
    pub fn line(&self, now: Timestamp, mark: &str) -> String {
        let remark = match (self.heard, &self.waits_for) {
            _ if self.dropped => "(dropped) ".to_owned(),
            _ if self.stopped => "(stopped) ".to_owned(),
            (Some(heard), _) if self.is_quiet(now) => {
                format!("(quiet {}) ", span(heard.age_at(now)))
            }
            (.., Some(awaited)) => format!("(waits for {}) ", cut(awaited, 36)),
            _ => String::new(),
        };
        let more =
            if self.holders.len() > 1 { format!("+{}", self.holders.len() - 1) } else { String::new() };
        let words = self.quoted().map(|said| said.summary.as_str()).or(self.title.as_deref());
        format!(
            "{:11} {:12} {:16} {:>3}  {:16} {remark}{mark}{}",
            self.state,
            cut(&self.package, 40),
            cut(self.agent.as_deref().unwrap_or("-"), 32) + &more,
            self.since.map_or("-".to_owned(), |since| span(since.age_at(now))),
            cut(self.branch.as_deref().unwrap_or("-"), 36),
            cut(words.unwrap_or("-"), 100),
        )
    }
}

/// An age that has minutes too.
pub(super) fn span(age: Age) -> String {
    if age.0 < 2 * HOUR { format!("{}m", age.0 / MINUTE) } else { age.to_string() }
}

fn cut(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}
