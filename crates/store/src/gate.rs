//! What stands between an agent and a work item.

use agent_board_core::cards::{Card, Cards, List, is_action};
use agent_board_core::{Timestamp, id};
use agent_board_host::Result;
use serde::Serialize;

use crate::reader::Shown;
use crate::{Freshness, Reader, Workspace, holds};

/// More blockers than this on one work item tell an agent nothing new.
const MOST_BLOCKERS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// Another agent holds the work item, or implements the card.
    Held,
    /// It has an open blocker.
    Blocked,
    /// The card is done, waits for an answer, or depends on one that is not done.
    Card,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Obstacle {
    pub cause: Cause,
    pub package: String,
    /// Our own words, with no text from a note.
    pub message: String,
    /// Who holds it, or is blocked.
    pub agent: Option<String>,
    /// The `start` or the blocker.
    pub entry: Option<Shown>,
}

/// Fetches, and fails where it cannot.
pub async fn ask(workspace: &Workspace<'_>, agent: &str, packages: &[String]) -> Result<Vec<Obstacle>> {
    workspace.read(Freshness::Required, async |reader| obstacles(reader, agent, packages).await).await
}

/// Without the claims of cards. A card says itself who has it, as its owner can take it back from an
/// agent that never let go.
pub fn holds_on(
    reader: &Reader,
    cards: &Cards,
    packages: &[String],
    now: Timestamp,
) -> Result<Vec<holds::Held>> {
    let mut plain = Vec::new();
    for hold in holds::on(reader, packages, now)? {
        if cards.get(&hold.package).is_none() || !is_action(&reader.load(&hold.start)?.entry) {
            plain.push(hold);
        }
    }
    Ok(plain)
}

/// Holds come first.
pub async fn obstacles(reader: &Reader<'_>, agent: &str, packages: &[String]) -> Result<Vec<Obstacle>> {
    let (cards, now) = (reader.cards().await?, reader.workspace.now());
    let (agent, mut found) = (id::slug(agent), Vec::new());
    for hold in holds_on(reader, cards, packages, now)?.into_iter().filter(|hold| hold.agent != agent) {
        let message =
            format!("{} holds {} (its last note was at {})", hold.agent, hold.package, hold.latest.ts);
        let (agent, entry) = (Some(hold.agent), reader.shown([&hold.start])?.pop());
        found.push(Obstacle { cause: Cause::Held, package: hold.package, message, agent, entry });
    }
    found.extend(packages.iter().filter_map(|package| of_card(cards, cards.get(package)?, &agent)));
    let blockers = reader.open_blockers()?;
    for package in packages {
        let on_it =
            blockers.iter().filter(|blocker| holds::names_any(blocker, std::slice::from_ref(package)));
        for shown in reader.shown(on_it.take(MOST_BLOCKERS))? {
            let entry = &shown.entry;
            let message = format!("{package} has an open blocker, {}", entry.id);
            let agent = Some(entry.agent.clone());
            found.push(Obstacle {
                cause: Cause::Blocked,
                package: package.clone(),
                message,
                agent,
                entry: Some(shown),
            });
        }
    }
    Ok(found)
}

fn of_card(cards: &Cards, card: &Card, agent: &str) -> Option<Obstacle> {
    let other = card.implementer.clone().filter(|implementer| implementer != agent);
    let (cause, state) = match (card.list, &other) {
        (List::Done, _) => {
            (Cause::Card, if card.is_dropped() { "was dropped" } else { "is done" }.to_owned())
        }
        (List::InProgress | List::Question | List::Blockers, Some(other)) => {
            (Cause::Held, format!("is in {}, with {other}", card.list))
        }
        (list, _) if list.is_waiting() => (Cause::Card, format!("waits in {list}")),
        (List::Backlog, _) if !cards.is_ready(card) => {
            (Cause::Card, "depends on a card that is not done".to_owned())
        }
        _ => return None,
    };
    let (package, agent) = (card.id().to_owned(), other.filter(|_| cause == Cause::Held));
    Some(Obstacle { cause, message: format!("the card {package} {state}"), package, agent, entry: None })
}
