//! Asking a reader who holds what, without reading the whole board.

use std::collections::BTreeSet;

use agent_board_core::state::{Logged, active_since};
use agent_board_core::{Entry, Kind, Query, Timestamp, holds, posting};
use agent_board_host::Result;

use crate::Reader;
use crate::index::Facts;

#[derive(Debug, Clone)]
pub struct Held {
    pub package: String,
    /// The holder's slug.
    pub agent: String,
    pub start: Facts,
    /// The holder's latest entry.
    pub latest: Facts,
}

/// Every match, newest first.
pub fn all(reader: &Reader, narrow: impl FnOnce(&mut Query)) -> Result<Vec<Facts>> {
    Ok(newest(reader, usize::MAX, narrow)?.0)
}

/// The newest matches, and how many there are in all.
pub fn newest(reader: &Reader, limit: usize, narrow: impl FnOnce(&mut Query)) -> Result<(Vec<Facts>, usize)> {
    let mut query = Query::default();
    narrow(&mut query);
    reader.search(&query, limit)
}

/// An agent's latest entry, leaving out stamps from the far future.
pub fn latest_of(reader: &Reader, agent: &str, now: Timestamp) -> Result<Option<Entry>> {
    let (found, _) = newest(reader, 1, |query| {
        query.agents = vec![agent.to_owned()];
        query.until = Some(posting::horizon(now));
    })?;
    Ok(reader.entries(&found)?.pop())
}

pub fn names_any(facts: &Facts, packages: &[String]) -> bool {
    facts.packages().any(|own| is_among(own, packages))
}

pub fn is_among(package: &str, packages: &[String]) -> bool {
    packages.iter().any(|other| other.eq_ignore_ascii_case(package))
}

fn agents_of(entries: &[Facts]) -> Vec<String> {
    Vec::from_iter(entries.iter().map(|facts| facts.agent_slug().into_owned()).collect::<BTreeSet<_>>())
}

/// The agents that posted in the last day. Nobody else can hold anything.
pub fn recent_agents(reader: &Reader, now: Timestamp) -> Result<Vec<String>> {
    Ok(agents_of(&all(reader, |query| query.since = Some(active_since(now)))?))
}

/// The holds on these work items, oldest first.
pub fn on(reader: &Reader, packages: &[String], now: Timestamp) -> Result<Vec<Held>> {
    if packages.is_empty() {
        return Ok(Vec::new());
    }
    let events = all(reader, |query| {
        query.packages = packages.to_vec();
        query.kinds = vec![Kind::Start, Kind::Done];
    })?;
    let mut held = among(reader, events, now)?;
    held.retain(|hold| is_among(&hold.package, packages));
    Ok(held)
}

/// The holds of these agents, oldest first.
pub fn of(reader: &Reader, agents: &[String], now: Timestamp) -> Result<Vec<Held>> {
    if agents.is_empty() {
        return Ok(Vec::new());
    }
    let mut events = all(reader, |query| (query.agents, query.kinds) = (agents.to_vec(), vec![Kind::Start]))?;
    let packages: BTreeSet<String> = events.iter().flat_map(Logged::packages).map(String::from).collect();
    if !packages.is_empty() {
        events.extend(all(reader, |query| {
            query.packages = Vec::from_iter(packages);
            query.kinds = vec![Kind::Done];
        })?);
    }
    among(reader, events, now)
}

/// `events` are some starts, and each `done` on their work items. The trails of the few agents whose
/// starts are not finished settle the rest.
fn among(reader: &Reader, mut events: Vec<Facts>, now: Timestamp) -> Result<Vec<Held>> {
    events.retain(|event| event.ts <= posting::horizon(now));
    events.sort_unstable_by(|a, b| b.id().cmp(a.id()));
    let (mut finished, mut open) = (BTreeSet::new(), Vec::new());
    for event in &events {
        let mut packages = event.packages().map(str::to_ascii_lowercase);
        if event.kind == Kind::Done {
            finished.extend(packages);
        } else if packages.any(|package| !finished.contains(&package)) {
            open.push(event.clone());
        }
    }
    if open.is_empty() {
        return Ok(Vec::new());
    }
    let living = agents_of(&all(reader, |query| {
        query.agents = agents_of(&open);
        query.since = Some(active_since(now));
    })?);
    let Some(oldest) = open.iter().rfind(|start| living.iter().any(|agent| *agent == start.agent_slug()))
    else {
        return Ok(Vec::new());
    };
    let mut log = all(reader, |query| (query.agents, query.since) = (living, Some(oldest.ts)))?;
    log.extend(events.into_iter().filter(|event| event.kind == Kind::Done));
    log.sort_unstable_by(|a, b| a.id().cmp(b.id()));
    let held = |hold: holds::Hold<&Facts>| Held {
        package: hold.package.to_owned(),
        agent: hold.start.agent_slug().into_owned(),
        start: hold.start.clone(),
        latest: hold.latest.clone(),
    };
    Ok(holds::holds(&log, now).into_iter().map(held).collect())
}
