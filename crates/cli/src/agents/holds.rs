//! Asking a view who holds what, without reading the whole board.

use std::collections::BTreeSet;

use agent_board_core::state::{Logged, active_since};
use agent_board_core::{Entry, Kind, Query, Timestamp, holds, posting};

use crate::Result;
use crate::index::Facts;
use crate::view::View;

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
pub fn all(view: &View, narrow: impl FnOnce(&mut Query)) -> Result<Vec<Facts>> {
    Ok(newest(view, usize::MAX, narrow)?.0)
}

/// The newest matches, and how many there are in all.
pub fn newest(view: &View, limit: usize, narrow: impl FnOnce(&mut Query)) -> Result<(Vec<Facts>, usize)> {
    let mut query = Query::default();
    narrow(&mut query);
    view.search(&query, limit)
}

/// An agent's latest entry, leaving out stamps from the far future.
pub fn latest_of(view: &View, agent: &str, now: Timestamp) -> Result<Option<Entry>> {
    let (found, _) = newest(view, 1, |query| {
        (query.agents, query.until) = (vec![agent.to_owned()], Some(posting::horizon(now)))
    })?;
    Ok(view.entries(&found)?.pop())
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
pub fn recent_agents(view: &View, now: Timestamp) -> Result<Vec<String>> {
    Ok(agents_of(&all(view, |query| query.since = Some(active_since(now)))?))
}

/// The holds on these work items, oldest first.
pub fn on(view: &View, packages: &[String], now: Timestamp) -> Result<Vec<Held>> {
    if packages.is_empty() {
        return Ok(Vec::new());
    }
    let events = all(view, |query| {
        (query.packages, query.kinds) = (packages.to_vec(), vec![Kind::Start, Kind::Done])
    })?;
    let mut held = among(view, events, now)?;
    held.retain(|hold| is_among(&hold.package, packages));
    Ok(held)
}

/// The holds of these agents, oldest first.
pub fn of(view: &View, agents: &[String], now: Timestamp) -> Result<Vec<Held>> {
    if agents.is_empty() {
        return Ok(Vec::new());
    }
    let mut events = all(view, |query| (query.agents, query.kinds) = (agents.to_vec(), vec![Kind::Start]))?;
    let packages: BTreeSet<String> = events.iter().flat_map(Logged::packages).map(String::from).collect();
    if !packages.is_empty() {
        events.extend(all(view, |query| {
            (query.packages, query.kinds) = (Vec::from_iter(packages), vec![Kind::Done])
        })?);
    }
    among(view, events, now)
}

/// `events` are some starts, and each `done` on their work items. The trails of the few agents whose
/// starts are not finished settle the rest.
fn among(view: &View, mut events: Vec<Facts>, now: Timestamp) -> Result<Vec<Held>> {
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
    let living = agents_of(&all(view, |query| {
        (query.agents, query.since) = (agents_of(&open), Some(active_since(now)))
    })?);
    let Some(oldest) = open.iter().rfind(|start| living.iter().any(|agent| *agent == start.agent_slug()))
    else {
        return Ok(Vec::new());
    };
    let mut log = all(view, |query| (query.agents, query.since) = (living, Some(oldest.ts)))?;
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
