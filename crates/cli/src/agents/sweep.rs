//! The sweep: what a board and a clock say must be posted. Each rule's entry changes the board so that
//! the rule no longer fires, which is why any number of sweeps post it once.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{self, Cards, List, Outside, SWEEP_AGENT};
use agent_board_core::posting::{self, Plan};
use agent_board_core::state::Logged;
use agent_board_core::{Draft, Entry, Kind, Timestamp};
use serde::Serialize;

use super::{holds, judged, note};
use crate::console::counted;
use crate::remote::Setup;
use crate::view::{self, Freshness, Source, View};
use crate::{Context, Error, Result};

/// How the text of a handoff that a sweep wrote begins.
const MARK: &str = "sweep: ";
/// A `done` closes the rest without naming them, and an entry has only so much room.
const MOST_RESOLVED: usize = 12;

pub enum Scope {
    Stalls,
    /// An agent that is known to be dead.
    Agent(String),
    /// Work items that the tracker has closed.
    Closed(Vec<String>),
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    pub rule: &'static str,
    pub evidence: String,
    pub limit: Option<String>,
    /// For the rules about cards.
    #[serde(flatten)]
    pub stalled: Option<Stalled>,
    pub entry: Entry,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Stalled {
    pub card: String,
    pub list: List,
    pub version: u32,
    pub owner: String,
    pub implementer: Option<String>,
}

pub fn findings(
    view: &View,
    setup: &Setup,
    cards: Cards,
    scope: &Scope,
    now: Timestamp,
) -> Result<Vec<Finding>> {
    match scope {
        Scope::Agent(agent) => dead_agent(view, agent, now),
        Scope::Closed(packages) => closed(view, packages, now),
        Scope::Stalls => {
            let mut found = silent_agents(view, setup, now)?;
            // With the handoffs in sight, this sweep reports the cards that they leave, and the next has nothing to add.
            let view = view.clone().with_entries(Source::Landing, &entries(&found))?;
            found.extend(stalled_cards(&view, setup, cards, now)?);
            Ok(found)
        }
    }
}

pub fn entries(findings: &[Finding]) -> Vec<Entry> {
    findings.iter().map(|finding| finding.entry.clone()).collect()
}

fn silent_agents(view: &View, setup: &Setup, now: Timestamp) -> Result<Vec<Finding>> {
    let hours = setup.config.sweep.silent_agent_hours;
    let mut silent: BTreeMap<String, Vec<holds::Held>> = BTreeMap::new();
    for hold in holds::of(view, &holds::recent_agents(view, now)?, now)? {
        if hold.latest.ts.age_at(now).0 >= hours.hours_in_seconds() {
            silent.entry(hold.agent.clone()).or_default().push(hold);
        }
    }
    let finding = |held: Vec<holds::Held>| {
        let latest = view.load(&held[0].latest)?.entry;
        hand_off(
            view,
            "silent-agent",
            &latest,
            held.into_iter().map(|hold| hold.package).collect(),
            Some(format!("{hours}h")),
        )
    };
    silent.into_values().map(finding).collect()
}

fn dead_agent(view: &View, agent: &str, now: Timestamp) -> Result<Vec<Finding>> {
    let Some(latest) = holds::latest_of(view, agent, now)? else {
        return Err(Error::refused(
            "not-found",
            format!("{agent} has no note on the board"),
            "`agent-board active` lists the agents",
        ));
    };
    let open = note::left_open(view, agent, now)?.or((!latest.kind.is_closing()).then(Vec::new));
    open.map(|packages| hand_off(view, "dead-agent", &latest, packages, None)).into_iter().collect()
}

/// Stamped just after the agent's last entry, so that a note of its own that lands late outranks it.
fn hand_off(
    view: &View,
    rule: &'static str,
    latest: &Entry,
    packages: Vec<String>,
    limit: Option<String>,
) -> Result<Finding> {
    let evidence = format!("{} has posted nothing since {}", latest.agent, latest.ts);
    let because = limit.as_ref().map_or("it was reported dead".to_owned(), |limit| format!("limit {limit}"));
    let text = format!(
        "{MARK}{rule}: no note since {} ({because}); its work is free.\nLast note: {}\nIts blockers stay open.",
        latest.ts, latest.id
    );
    let (mut draft, ts) = (note::handoff(&latest.agent, packages, text), latest.ts.plus(1));
    draft.session = Some(SWEEP_AGENT.to_owned());
    // Where the work is, for whoever takes it over.
    let mut placed = draft.clone();
    (placed.branch, placed.pr) = (latest.branch.clone(), latest.pr);
    let draft = if placed.problems(ts, view.leaks()).is_empty() { placed } else { draft };
    Ok(Finding { rule, evidence, limit, stalled: None, entry: judged::with_free_id(view, draft.stamp(ts))? })
}

fn closed(view: &View, packages: &[String], now: Timestamp) -> Result<Vec<Finding>> {
    let mut open = view.open_blockers()?;
    open.retain(|blocker| blocker.ts <= posting::horizon(now) && holds::names_any(blocker, packages));
    let mut found = Vec::new();
    for package in packages {
        let blockers: Vec<_> =
            open.extract_if(.., |blocker| holds::names_any(blocker, std::slice::from_ref(package))).collect();
        let Some(newest) = blockers.first() else { continue };
        let evidence = format!(
            "{package} is closed in the tracker, and had {}",
            counted(blockers.len(), "open blocker", "open blockers")
        );
        let mut draft = Draft::new(SWEEP_AGENT, Kind::Done, format!("closed: {evidence}."));
        draft.packages.push(package.clone());
        draft.resolves = blockers.iter().take(MOST_RESOLVED).map(|blocker| blocker.id().to_owned()).collect();
        let entry = draft.stamp(now.max(newest.ts.plus(1)));
        let (Plan::New(entry) | Plan::Retry(entry)) =
            posting::plan(&entry, &crate::posting::known(view, &entry)?);
        found.push(Finding {
            rule: "closed",
            evidence,
            limit: None,
            stalled: None,
            entry: judged::with_free_id(view, entry)?,
        });
    }
    Ok(found)
}

fn stalled_cards(view: &View, setup: &Setup, mut cards: Cards, now: Timestamp) -> Result<Vec<Finding>> {
    let open: Vec<_> = cards.iter().filter(|card| card.list != List::Done).collect();
    if open.is_empty() {
        return Ok(Vec::new());
    }
    let mut notes = view.entries(&holds::all(view, |query| {
        query.packages = open.iter().map(|card| card.id().to_owned()).collect()
    })?)?;
    for implementer in open.iter().filter_map(|card| card.implementer.as_ref()).collect::<BTreeSet<_>>() {
        notes.extend(holds::latest_of(view, implementer, now)?);
    }
    let mut outside = Outside::at(now);
    (outside.humans, outside.leaks) = (setup.config.humans.clone(), setup.config.leaks.clone());
    let finding = |found: cards::Finding| {
        let cards::Finding { rule, evidence, limit, owner, implementer, acted, .. } = found;
        let stalled =
            Some(Stalled { card: acted.card, list: acted.list, version: acted.version, owner, implementer });
        Some(Finding { rule: rule.as_str(), evidence, limit: Some(limit), stalled, entry: acted.entry? })
    };
    Ok(cards.sweep(&notes, &setup.config.sweep, &outside)?.into_iter().filter_map(finding).collect())
}

/// What to tell an agent whose latest entry is this, if a sweep wrote it.
pub fn loss(latest: &Entry) -> Option<String> {
    let is_sweeps = latest.kind == Kind::Handoff
        && latest.session.as_deref() == Some(SWEEP_AGENT)
        && latest.body.starts_with(MARK);
    let lost = if latest.packages.is_empty() { "its work".to_owned() } else { latest.packages.join(", ") };
    is_sweeps.then(|| {
        format!("a sweep took {} for dead and handed off {lost} ({}). Another agent may have it now: take it back with a `start` and --exclusive", latest.agent, latest.id)
    })
}

/// Says it to an agent that has just posted this entry. The note is safe by now, so no failure matters.
pub async fn warn_of_loss(context: &Context<'_>, posted: &Entry) {
    if let Ok(Some(loss)) = view::read(context, Freshness::Silent, |view, _| loss_before(view, posted)).await
    {
        context.console.say(&format!("warning: {loss}"));
    }
}

fn loss_before(view: &View, posted: &Entry) -> Result<Option<String>> {
    let (own, _) = holds::newest(view, 3, |query| {
        (query.agents, query.until) = (vec![posted.agent.clone()], Some(posted.ts))
    })?;
    let Some(before) =
        own.iter().find(|note| note.id() != posted.id).filter(|note| note.kind == Kind::Handoff)
    else {
        return Ok(None);
    };
    let takes_it_back =
        posted.kind == Kind::Start && before.packages().all(|package| posted.has_package(package));
    Ok(loss(&view.load(before)?.entry).filter(|_| !takes_it_back))
}
