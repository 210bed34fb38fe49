//! The sweep: what a board and a clock say must be posted. Each rule's entry changes the board so that
//! the rule no longer fires, which is why any number of sweeps post it once.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{self, Cards, List, SWEEP_AGENT};
use agent_board_core::posting::{self, Plan};
use agent_board_core::{Draft, Entry, Kind, Timestamp};
use agent_board_host::{Error, ErrorKind, Result, counted};
use serde::Serialize;

use crate::handoffs::{self, SWEEP_MARK};
use crate::reader::Source;
use crate::{Changes, Destination, Outcome, Reader, Transaction, Workspace, holds};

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

/// Finds what is in `scope`, and posts it.
pub async fn sweep(
    workspace: &Workspace<'_>,
    scope: &Scope,
    destination: Destination,
) -> Result<(Vec<Finding>, Outcome)> {
    let judge = async |transaction: &Transaction| {
        let found = findings(transaction.reader().await?, scope, workspace.now()).await?;
        Ok((Changes::of_entries(entries(&found)), found))
    };
    workspace.transact(destination, judge).await
}

async fn findings(reader: &Reader<'_>, scope: &Scope, now: Timestamp) -> Result<Vec<Finding>> {
    match scope {
        Scope::Agent(agent) => dead_agent(reader, agent, now),
        Scope::Closed(packages) => closed(reader, packages, now),
        Scope::Stalls => {
            let (mut found, cards) = (silent_agents(reader, now)?, reader.cards().await?.clone());
            // With the handoffs in sight, this sweep reports the cards that they leave, and the next has nothing to add.
            let reader = reader.clone().with_entries(Source::Landing, &entries(&found))?;
            found.extend(stalled_cards(&reader, cards, now)?);
            Ok(found)
        }
    }
}

fn entries(findings: &[Finding]) -> Vec<Entry> {
    findings.iter().map(|finding| finding.entry.clone()).collect()
}

fn silent_agents(reader: &Reader, now: Timestamp) -> Result<Vec<Finding>> {
    let hours = reader.config.settings.sweep.silent_agent_hours;
    let mut silent: BTreeMap<String, Vec<holds::Held>> = BTreeMap::new();
    for hold in holds::of(reader, &holds::recent_agents(reader, now)?, now)? {
        if hold.latest.ts.age_at(now).0 >= hours.hours_in_seconds() {
            silent.entry(hold.agent.clone()).or_default().push(hold);
        }
    }
    let finding = |held: Vec<holds::Held>| {
        let latest = reader.load(&held[0].latest)?.entry;
        hand_off(
            reader,
            "silent-agent",
            &latest,
            held.into_iter().map(|hold| hold.package).collect(),
            Some(format!("{hours}h")),
        )
    };
    silent.into_values().map(finding).collect()
}

fn dead_agent(reader: &Reader, agent: &str, now: Timestamp) -> Result<Vec<Finding>> {
    let Some(latest) = holds::latest_of(reader, agent, now)? else {
        return Err(Error::refused(
            ErrorKind::NotFound,
            format!("{agent} has no note on the board"),
            "`agent-board active` lists the agents",
        ));
    };
    let open = handoffs::left_open(reader, agent, now)?.or((!latest.kind.is_closing()).then(Vec::new));
    open.map(|packages| hand_off(reader, "dead-agent", &latest, packages, None)).into_iter().collect()
}

/// Stamped just after the agent's last entry, so that a note of its own that lands late outranks it.
fn hand_off(
    reader: &Reader,
    rule: &'static str,
    latest: &Entry,
    packages: Vec<String>,
    limit: Option<String>,
) -> Result<Finding> {
    let evidence = format!("{} has posted nothing since {}", latest.agent, latest.ts);
    let because = limit.as_ref().map_or("it was reported dead".to_owned(), |limit| format!("limit {limit}"));
    let text = format!(
        "{SWEEP_MARK}{rule}: no note since {} ({because}); its work is free.\nLast note: {}\nIts blockers stay open.",
        latest.ts, latest.id
    );
    let (mut draft, ts) = (handoffs::handoff(&latest.agent, packages, text), latest.ts.plus(1));
    draft.session = Some(SWEEP_AGENT.to_owned());
    // Where the work is, for whoever takes it over.
    let mut placed = draft.clone();
    placed.branch = latest.branch.clone();
    placed.pr = latest.pr;

    let draft = if placed.problems(ts, reader.leaks()).is_empty() { placed } else { draft };
    Ok(Finding { rule, evidence, limit, stalled: None, entry: reader.with_free_id(draft.stamp(ts))? })
}

fn closed(reader: &Reader, packages: &[String], now: Timestamp) -> Result<Vec<Finding>> {
    let mut open = reader.open_blockers()?;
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
        let (Plan::New(entry) | Plan::Retry(entry)) = posting::plan(&entry, &reader.known(&entry)?);
        found.push(Finding {
            rule: "closed",
            evidence,
            limit: None,
            stalled: None,
            entry: reader.with_free_id(entry)?,
        });
    }
    Ok(found)
}

fn stalled_cards(reader: &Reader, mut cards: Cards, now: Timestamp) -> Result<Vec<Finding>> {
    let open: Vec<_> = cards.iter().filter(|card| card.list != List::Done).collect();
    if open.is_empty() {
        return Ok(Vec::new());
    }
    let mut notes = reader.entries(&holds::all(reader, |query| {
        query.packages = open.iter().map(|card| card.id().to_owned()).collect()
    })?)?;
    for implementer in open.iter().filter_map(|card| card.implementer.as_ref()).collect::<BTreeSet<_>>() {
        notes.extend(holds::latest_of(reader, implementer, now)?);
    }
    let outside = reader.outside(now);
    let finding = |found: cards::Finding| {
        let cards::Finding { rule, evidence, limit, owner, implementer, acted, .. } = found;
        let stalled =
            Some(Stalled { card: acted.card, list: acted.list, version: acted.version, owner, implementer });
        Some(Finding { rule: rule.as_str(), evidence, limit: Some(limit), stalled, entry: acted.entry? })
    };
    Ok(cards
        .sweep(&notes, &reader.config.settings.sweep, &outside)?
        .into_iter()
        .filter_map(finding)
        .collect())
}
