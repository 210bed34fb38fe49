//! The sweep: what a board and a clock say must be posted. Each rule's entry changes the board so that the rule
//! no longer fires, which is why any number of sweeps post it once.

use std::collections::BTreeMap;

use serde::Serialize;

use super::event::is_supervised;
use super::log::on_items;
use super::record::End;
use super::writer::Writer;
use super::{Actor, Ground, Header, Holder, Item, Log, Merged, NoteRef, Proposal, Standing, WorkItems};
use crate::cards::{self, Acted, Card, List, Refusal, SWEEP_AGENT, Signs};
use crate::limits::ACTIVE_WINDOW;
use crate::{Draft, Entry, Kind, Query, Timestamp, id, posting};

/// A `done` closes the rest without naming them, and an entry has only so much room.
const MOST_RESOLVED: usize = 12;

/// What a sweep looks at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    /// Silent agents and stalled cards.
    Stalls,
    /// An agent that is known to be dead.
    Agent(String),
    /// Work items that the tracker has closed.
    Closed(Vec<String>),
    /// Work in pull requests that the default branch has been seen to have.
    Merged {
        /// In whose name it is finished.
        agent: String,
        /// The work.
        proposals: Vec<Proposal>,
        /// Where it was seen.
        at: Merged,
    },
}

/// One entry that a sweep posts.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The rule that fires.
    pub rule: &'static str,
    /// What was seen.
    pub evidence: String,
    /// What was allowed.
    pub limit: Option<String>,
    /// For the rules about cards.
    #[serde(flatten)]
    pub stalled: Option<Stalled>,
    /// What says so on the board.
    pub entry: Entry,
}

/// The card that a finding is about, as the finding leaves it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Card and Contract")]
pub struct Stalled {
    pub card: String,
    pub list: List,
    pub version: u32,
    pub owner: String,
    pub implementer: Option<String>,
}

impl Finding {
    fn of_card(
        rule: &'static str,
        evidence: String,
        limit: Option<String>,
        card: &Card,
        acted: Acted,
    ) -> Option<Finding> {
        let (owner, implementer) = (card.contract.owner.clone(), card.implementer.clone());
        let stalled =
            Stalled { card: acted.card, list: acted.list, version: acted.version, owner, implementer };
        Some(Finding { rule, evidence, limit, stalled: Some(stalled), entry: acted.entry? })
    }
}

impl<L: Log> WorkItems<'_, L> {
    /// What is to be posted, in order.
    pub fn sweep(&self, scope: &Scope) -> Result<Vec<Finding>, L::Error> {
        let mut writer = self.writer();
        let (mut found, only) = match scope {
            Scope::Closed(packages) => return self.closed(&mut writer, packages),
            Scope::Merged { agent, proposals, at } => return self.merged(&mut writer, agent, proposals, at),
            Scope::Agent(agent) => {
                (self.dead_agent(&mut writer, agent)?, Some(Actor::new(agent, None).agent))
            }
            Scope::Stalls => (self.silent_agents(&mut writer)?, None),
        };
        // With the handoffs in sight, this sweep deals with the cards that they leave, and the next has nothing to add.
        found.extend(self.give_back(&mut writer, only.as_deref())?);
        if only.is_none() {
            found.extend(self.stalled_cards(&mut writer)?);
        }
        Ok(found)
    }

    fn silent_agents(&self, writer: &mut Writer<L>) -> Result<Vec<Finding>, L::Error> {
        let hours = self.config.sweep.silent_agent_hours;
        let items = self.held()?;
        let mut silent: BTreeMap<&str, (&NoteRef, Vec<String>)> = BTreeMap::new();
        for (item, holder) in items.iter().filter_map(|item| Some((item, item.holder.as_ref()?))) {
            let is_silent = holder.quiet_since.age_at(self.now).0 >= hours.hours_in_seconds();
            if let Some(latest) = holder.latest.as_ref().filter(|_| is_silent && is_its_turn(item, holder)) {
                let (_, packages) = silent.entry(&holder.actor.agent).or_insert((latest, Vec::new()));
                packages.push(item.package.clone());
            }
        }
        let mut found = Vec::new();
        for (latest, packages) in silent.into_values() {
            let Some(latest) = self.log.entry(&latest.id)? else { continue };
            // A blocked agent has nothing to report, and nobody could go on in its place. But `run` promises a
            // handoff, so under `run` only a blocker that names someone to wait for holds that back.
            let is_waiting = latest.kind == Kind::Blocker
                && (!is_supervised(&latest) || cards::mentions(&latest.body).next().is_some())
                && self
                    .ending(&latest)?
                    .and_then(|ending| Some(id::parse(&ending.by)?.stamp))
                    .is_none_or(|closed| closed.age_at(self.now).0 < hours.hours_in_seconds());
            if !is_waiting {
                found.push(self.hand_off(
                    writer,
                    "silent-agent",
                    &latest,
                    packages,
                    Some(format!("{hours}h")),
                )?);
            }
        }
        Ok(found)
    }

    fn dead_agent(&self, writer: &mut Writer<L>, agent: &str) -> Result<Vec<Finding>, L::Error> {
        let message = format!("{agent} has no note on the board");
        let unknown = Refusal::new("not-found", message, "`agent-board active` lists the agents");
        let latest = self.log.latest_of(agent, self.now)?.ok_or(unknown)?;
        let open = self.left_open(&Actor::new(agent, None))?.or((!latest.kind.is_closing()).then(Vec::new));
        open.map(|packages| self.hand_off(writer, "dead-agent", &latest, packages, None))
            .into_iter()
            .collect()
    }

    fn hand_off(
        &self,
        writer: &mut Writer<L>,
        rule: &'static str,
        latest: &Entry,
        packages: Vec<String>,
        limit: Option<String>,
    ) -> Result<Finding, L::Error> {
        let evidence = format!("{} has posted nothing since {}", latest.agent, latest.ts);
        let because =
            limit.as_ref().map_or("it was reported dead".to_owned(), |limit| format!("limit {limit}"));
        let stays =
            |item: &Item| item.holder.as_ref().is_some_and(Holder::has_card) && !item.returns_when_stopped();
        let items = self.get(&packages)?;
        let fate =
            if items.iter().any(stays) { "its cards wait for their owners" } else { "its work is free" };
        let text = format!("{rule}: no note since {} ({because}); {fate}.", latest.ts);
        Ok(Finding {
            rule,
            evidence,
            limit,
            stalled: None,
            entry: writer.hand_off_for(
                latest,
                items.iter().filter_map(must_follow).max(),
                packages,
                &text,
            )?,
        })
    }

    /// Puts back in the Backlog the cards whose implementers have stopped, where no owner stands by.
    fn give_back(&self, writer: &mut Writer<L>, only: Option<&str>) -> Result<Vec<Finding>, L::Error> {
        let mut found = Vec::new();
        for item in self.of_cards(|card| card.list == List::InProgress) {
            let item = item?;
            let Some((card, holder)) = item.card.zip(item.holder.as_ref()) else { continue };
            if !item.returns_when_stopped() || only.is_some_and(|agent| agent != holder.actor.agent) {
                continue;
            }
            let never_began = holder.latest.is_none() && holder.since.age_at(self.now).0 >= ACTIVE_WINDOW;
            let evidence = match stopped_in(writer, &item) {
                Some(note) => format!("{} was handed off in {note}", card.id()),
                None if never_began => {
                    format!("{} has posted nothing since it was given {}", holder.actor.agent, card.id())
                }
                None => continue,
            };
            let acted = writer.release(
                card.id(),
                &Actor::new(SWEEP_AGENT, None),
                &format!("released: {evidence}."),
            )?;
            found.extend(Finding::of_card("released", evidence, None, card, acted));
        }
        Ok(found)
    }

    fn stalled_cards(&self, writer: &mut Writer<L>) -> Result<Vec<Finding>, L::Error> {
        let open = self.of_cards(|card| card.list != List::Done).collect::<Result<Vec<_>, _>>()?;
        if open.is_empty() {
            return Ok(Vec::new());
        }
        let ids: Vec<&str> = open.iter().map(|item| item.package.as_str()).collect();
        let mut notes = self.log.whole(&self.log.all(&on_items(&ids, &[]))?)?;
        notes.extend(writer.entries.iter().cloned());
        let signs_of = |item: &Item| Signs { stopped_in: stopped_in(writer, item), ..item.signs() };
        let signs: BTreeMap<&str, Signs> =
            open.iter().map(|item| (item.package.as_str(), signs_of(item))).collect();
        let signs_of = |card: &Card| signs.get(card.id()).cloned().unwrap_or_default();
        let cards = writer.cards.to_mut();
        let stalls = cards.sweep(&notes, signs_of, &self.config.sweep, &self.settings())?;
        let finding = |cards::Finding { rule, evidence, limit, acted, .. }| {
            Finding::of_card(rule.into(), evidence, Some(limit), cards.get(&acted.card)?, acted)
        };
        Ok(stalls.into_iter().filter_map(finding).collect())
    }

    fn merged(
        &self,
        writer: &mut Writer<L>,
        agent: &str,
        proposals: &[Proposal],
        at: &Merged,
    ) -> Result<Vec<Finding>, L::Error> {
        let mut found = Vec::new();
        // Any other has been finished, or proposed anew, since it was compared.
        for Proposal { package, .. } in self.proposals()?.iter().filter(|open| proposals.contains(open)) {
            let evidence = format!("{} has the changes of {package}", at.branch);
            match self.finish_proposal(writer, agent, package, at).map_err(L::refusal_in) {
                Ok(entry) => found.extend(entry.map(|entry| Finding {
                    rule: "merged",
                    evidence,
                    limit: None,
                    stalled: None,
                    entry,
                })),
                // It stays in review, as a parent does while a card below it is open.
                Err(Ok(_refusal)) => {}
                Err(Err(failure)) => return Err(failure),
            }
        }
        Ok(found)
    }

    fn closed(&self, writer: &mut Writer<L>, packages: &[String]) -> Result<Vec<Finding>, L::Error> {
        let (mut open, _) = self.log.standing(Standing::Blockers(self.now), &Query::default(), usize::MAX)?;
        let mut found = Vec::new();
        open.retain(|blocker| blocker.ts <= posting::horizon(self.now));
        for package in packages {
            let blockers: Vec<Header> = open.extract_if(.., |blocker| blocker.names(package)).collect();
            let had = match blockers.len() {
                0 => continue,
                1 => "1 open blocker".to_owned(),
                count => format!("{count} open blockers"),
            };
            let evidence = format!("{package} is closed in the tracker, and had {had}");
            let mut draft = Draft::new(SWEEP_AGENT, Kind::Done, format!("closed: {evidence}."));
            draft.packages.push(package.clone());
            draft.resolves = blockers.into_iter().take(MOST_RESOLVED).map(|blocker| blocker.id).collect();
            let item = self.one(package)?;
            let exclusive = item.holder.as_ref().filter(|holder| holder.ground == Ground::ExclusiveStart);
            draft
                .resolves
                .extend(exclusive.map(|holder| holder.taken_by.clone()).or(item.lapsed_exclusive_start()));
            found.push(Finding {
                rule: "closed",
                evidence,
                limit: None,
                stalled: None,
                entry: writer.post(&draft)?,
            });
        }
        Ok(found)
    }
}

/// What a handoff must come after, beside its agent's last note: the card's actions before a claim from a slow clock,
/// and the starts that took nothing. One that came in a pull request would otherwise take the item.
fn must_follow(item: &Item) -> Option<Timestamp> {
    let holder = item.holder.as_ref()?;
    let actions = item.card.into_iter().filter(|_| holder.has_card()).flat_map(Card::actions);
    let before_claim = actions.take_while(|action| action.id != holder.taken_by).map(|action| action.ts);
    let refused = item.formers.iter().filter(|former| former.end == End::Refused).map(|former| former.since);
    before_claim.chain(refused).max()
}

/// The id of the closing note with which an item's holder has stopped. This very sweep may have written it.
fn stopped_in<L: Log>(writer: &Writer<L>, item: &Item) -> Option<String> {
    let holder = item.holder.as_ref()?;
    let hands_it_off = |note: &&Entry| {
        id::slug(&note.agent) == holder.actor.agent
            && (note.packages.is_empty() || note.has_package(&item.package))
    };
    let just_now = writer.entries.iter().find(hands_it_off).map(|note| &note.id);
    just_now.or(holder.left_with.as_ref().map(|exit| &exit.note.id)).cloned()
}

/// Whether a holder's silence is its own. It is not while the item waits for a human, or its card for anyone. Where
/// an owner stands by, the rules about cards cover an implementer that has not posted since the card came back.
fn is_its_turn(item: &Item, holder: &Holder) -> bool {
    let Some(card) = item.card.filter(|_| holder.has_card()) else { return !item.awaits_human };
    let has_posted = holder.latest.as_ref().is_some_and(|latest| latest.ts >= card.arrival.ts);
    let is_at_work = card.list == List::InProgress && holder.left_with.is_none() && !item.awaits_human;
    is_at_work && (has_posted || item.returns_when_stopped())
}
