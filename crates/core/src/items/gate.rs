//! What stands between an agent and a work item.

use serde::Serialize;

use super::{Actor, Blocker, Holder, Item, Log, State, WorkItems};
use crate::cards::{Card, Decision, List};

/// More blockers than this on one work item tell an agent nothing new.
const MOST_BLOCKERS: usize = 5;

/// What an agent is about to do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Begin the work, go on with it, or launch an agent on it.
    #[default]
    Work,
    /// Merge it.
    Merge,
}

/// The sort of an [`Obstacle`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// Another agent holds the work item, or implements the card.
    Held,
    /// It has an open blocker.
    Blocked,
    /// The card is done, waits for an answer, depends on one that is not done, or has lost its contract.
    Card,
    /// The work item is finished.
    Finished,
    /// The card is to be merged, and no approval is in force, or the work has changed since it was approved.
    Unapproved,
    /// The work is to be merged, and conflicts with the default branch.
    Conflict,
    /// The work is to be merged, and changes paths that its card neither owns nor shares.
    Strays,
    /// The work is to be merged, and is on the branch of another work item, or has that item's work which may not be merged.
    OtherWork,
}

impl Cause {
    /// What gets an agent past it, where the obstacle's own words do not say.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Cause::Held => {
                Some("If that agent has stopped for good, a start with `--take-over` takes its work.")
            }
            Cause::Blocked => {
                Some("Once a blocker's cause is gone, a note with `--resolves NOTE_ID` closes it.")
            }
            Cause::Finished => Some("If there is more to do, a start with `--reopen` opens it again."),
            Cause::Strays => Some("Undo those changes, or ask the card's owner to amend it."),
            Cause::OtherWork => Some(
                "Name the right work item, or move this one's commits to a branch that starts from the default branch.",
            ),
            Cause::Card | Cause::Unapproved | Cause::Conflict => None,
        }
    }
}

/// One reason for a no.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Obstacle {
    /// Its sort.
    pub cause: Cause,
    /// The work item that has it.
    pub package: String,
    /// Our own words, with no text from a note.
    pub message: String,
    /// Who holds the item, is blocked, or finished it.
    pub agent: Option<String>,
    /// The id of the `start`, the blocker or the `done`.
    pub entry: Option<String>,
}

impl<L: Log> WorkItems<'_, L> {
    /// What keeps an actor from going on with these work items, holds first. With nothing, the answer is yes.
    pub fn check(&self, actor: &Actor, items: &[Item], purpose: Purpose) -> Vec<Obstacle> {
        let mut found = Vec::new();
        for item in items {
            let obstacle = |cause, message, agent: Option<&str>, entry: Option<&str>| Obstacle {
                cause,
                package: item.package.clone(),
                message,
                agent: agent.map(str::to_owned),
                entry: entry.map(str::to_owned),
            };
            if let Some(rival) = item.rival(actor) {
                let message = held(item, rival, actor);
                found.push(obstacle(Cause::Held, message, Some(&rival.actor.agent), rival.start.as_deref()));
            }
            let is_with_another = item
                .holder
                .as_ref()
                .is_some_and(|holder| holder.has_card() && holder.actor.agent != actor.agent);
            match item.card {
                Some(card) => {
                    let halt = self.halt(item).filter(|_| !is_with_another || card.list == List::HumanReview);
                    let unapproved = unapproved(card).filter(|_| purpose == Purpose::Merge);
                    for (cause, state) in [(Cause::Card, halt), (Cause::Unapproved, unapproved)] {
                        let message = state.map(|state| format!("the card {} {state}", card.id()));
                        found.extend(message.map(|message| obstacle(cause, message, None, None)));
                    }
                }
                None if item.state == State::Done && purpose == Purpose::Work => {
                    found.push(obstacle(
                        Cause::Finished,
                        finished(item),
                        item.last_agent(),
                        item.finished_by(),
                    ));
                }
                None => {}
            }
            if self.cards.lacks_contract(&item.package) {
                let message = format!(
                    "the card {} cannot be judged, as its contract is missing; see `agent-board validate --remote`",
                    item.package
                );
                found.push(obstacle(Cause::Card, message, None, None));
            }
            found.extend(item.blockers.iter().take(MOST_BLOCKERS).map(|Blocker { note, .. }| {
                let message = blocked(&item.package, &note.id);
                obstacle(Cause::Blocked, message, Some(&note.agent), Some(&note.id))
            }));
        }
        found.sort_by_key(|obstacle| obstacle.cause != Cause::Held);
        found
    }

    /// Why nobody can work on an item's card now.
    pub(super) fn halt(&self, item: &Item) -> Option<String> {
        let card = item.card?;
        Some(match card.list {
            List::Done if card.is_dropped() => "was dropped".to_owned(),
            List::Done => "is done".to_owned(),
            List::Backlog if card.parked.is_some() => "is parked".to_owned(),
            List::Backlog if self.cards.unmet(card).next().is_some() => {
                format!("depends on a card that is not done: {}", item.waits_for.as_ref()?)
            }
            List::Backlog => format!("waits for {}", item.waits_for.as_ref()?),
            list if list.is_waiting() => format!("waits in {list}"),
            _ => return None,
        })
    }
}

/// Says that `holder` has the item, to an actor who is not that holder.
pub(super) fn held(item: &Item, holder: &Holder, actor: &Actor) -> String {
    let package = &item.package;
    let name = &holder.actor.agent;
    let who = match &holder.actor.session {
        _ if *name != actor.agent => name.clone(),
        Some(session) => format!("another session of {name} ({session})"),
        None => format!("another session of {name} (in another clone)"),
    };
    match (item.card.filter(|_| holder.has_card()), &holder.left_with) {
        (Some(card), None) => format!("the card {package} is in {}, with {who}", card.list),
        (Some(card), Some(exit)) => {
            format!("the card {package} is in {}, with {who}, who stopped at {}", card.list, exit.note.ts)
        }
        (None, _) => {
            let at = holder.latest.as_ref().map_or(holder.since, |latest| latest.ts);
            format!("{who} holds {package} (its last note was at {at})")
        }
    }
}

pub(super) fn blocked(package: &str, blocker_id: &str) -> String {
    format!("{package} has an open blocker, {blocker_id}")
}

pub(super) fn finished(item: &Item) -> String {
    let by = item.last_agent().map(|agent| format!(" by {agent}")).unwrap_or_default();
    let at = item.since.map(|since| format!(" at {since}")).unwrap_or_default();
    format!("{} was finished{by}{at}", item.package)
}

fn unapproved(card: &Card) -> Option<String> {
    let why = match card.decision {
        _ if card.list == List::Done || !card.needs_review() => return None,
        Some(Decision::Accept) => return None,
        Some(Decision::Reject) if card.list != List::Qa => "its review asked for changes",
        _ if card.list == List::Qa => "it waits for a review",
        _ => "it has not passed a review",
    };
    Some(format!("is not approved: {why}"))
}
