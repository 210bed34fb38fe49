//! What a brief is made of, the most relevant first.

use std::collections::BTreeSet;

use agent_board_core::Timestamp;
use agent_board_core::cards::{Card, Cards, InboxItem, SWEEP_AGENT};
use agent_board_core::state::Logged;
use agent_board_host::Result;
use agent_board_store::index::{Facts, label};
use agent_board_store::{Reader, gate, holds};

use super::{Brief, Line, Request, Section};

/// No brief has room for more lines than this.
const MOST_LINES: usize = 24;

/// A section's name, its title, and how many lines it gets in each round of filling.
type Heading = (&'static str, &'static str, usize);
const CARD: Heading = ("card", "This work item's card", 1);
const HOLDS: Heading = ("holds", "Agents that hold this work item", 1);
const BLOCKERS_HERE: Heading = ("blockers", "Open blockers on this work item", 2);
const THREAD: Heading = ("thread", "This work item's other notes, newest first", 2);
const INBOX: Heading = ("inbox", "Cards that wait for you", 1);
const DECISIONS: Heading = ("decisions", "Decisions that stand", 1);
const BLOCKERS: Heading = ("blockers", "Open blockers", 1);
const OTHER_BLOCKERS: Heading = ("other-blockers", "Other open blockers", 1);
const ACTIVE: Heading = ("active", "Active agents", 1);
const READY: Heading = ("ready", "Cards ready to claim", 1);

pub fn gather(reader: &Reader, cards: &Cards, request: &Request, now: Timestamp) -> Result<Brief> {
    let (packages, filter) = (request.packages, format!("--package {}", request.packages.join(",")));
    let mut found = Gathering { reader, sections: Vec::new(), listed: BTreeSet::new() };
    let (here, elsewhere): (Vec<Facts>, Vec<Facts>) =
        reader.open_blockers()?.into_iter().partition(|blocker| holds::names_any(blocker, packages));
    let (decisions, held) = (decisions(reader, packages)?, gate::holds_on(reader, cards, packages, now)?);
    let own_cards: Vec<&Card> = packages.iter().filter_map(|package| cards.get(package)).collect();

    if let Some(first) = own_cards.first() {
        found.cards(CARD, own_cards.iter().copied().map(card_line), format!("card show {}", first.id()));
    }
    if !packages.is_empty() {
        let mut starts: Vec<Facts> = held.iter().rev().map(|hold| hold.start.clone()).collect();
        starts.dedup_by(|a, b| a.id() == b.id());
        if own_cards.is_empty() || !starts.is_empty() {
            found.notes(HOLDS, &starts, format!("search {filter} --kind start"))?;
        }
        found.notes(BLOCKERS_HERE, &here, format!("blockers {filter}"))?;
        let standing: BTreeSet<&str> = decisions.iter().map(Facts::id).collect();
        let mut thread = holds::all(reader, |query| query.packages = packages.to_vec())?;
        thread.retain(|note| !standing.contains(note.id()));
        found.notes(THREAD, &thread, format!("search {filter}"))?;
    }
    if let Some(agent) = request.agent {
        let line = |item: InboxItem| {
            Line::new(item.card, &format!("{}, next `card {}`", item.list, item.next), &item.why)
        };
        let inbox = cards.inbox(agent, &reader.config.settings.humans);
        found.cards(INBOX, inbox.into_iter().map(line), format!("card inbox --agent {agent}"));
    }
    found.notes(DECISIONS, &decisions, "search --kind finding decision:".to_owned())?;
    found.notes(
        if packages.is_empty() { BLOCKERS } else { OTHER_BLOCKERS },
        &elsewhere,
        "blockers".to_owned(),
    )?;
    found.active(reader.active(now)?)?;
    if packages.is_empty() {
        let ready = cards.iter().filter(|card| cards.is_ready(card));
        found.cards(READY, ready.map(card_line), "card list --ready".to_owned());
    }
    let agent = request.agent.map(|agent| agent_board_core::id::slug(agent).into_owned());
    let own = held.iter().filter(|hold| Some(&hold.agent) == agent.as_ref()).count();
    Ok(Brief { has_started: own > 0 && own == packages.len(), agent, sections: found.sections })
}

struct Gathering<'a> {
    reader: &'a Reader<'a>,
    sections: Vec<Section>,
    /// No note's text is listed twice.
    listed: BTreeSet<String>,
}

impl Gathering<'_> {
    fn push(&mut self, (name, title, share): Heading, lines: Vec<Line>, total: usize, more: String) {
        self.sections.push(Section { name, title, total, lines, more: Some(more), share });
    }

    fn lines(&self, notes: &[&Facts]) -> Result<Vec<Line>> {
        let shown = self.reader.shown(notes.iter().copied().take(MOST_LINES))?;
        Ok(shown.iter().map(|shown| Line::of(shown, !self.listed.contains(&shown.entry.id))).collect())
    }

    fn notes(&mut self, heading: Heading, all: &[Facts], more: String) -> Result {
        let new: Vec<&Facts> = all.iter().filter(|note| !self.listed.contains(note.id())).collect();
        let lines = self.lines(&new)?;
        self.listed.extend(lines.iter().map(|line| line.id.clone()));
        self.push(heading, lines, new.len(), more);
        Ok(())
    }

    fn active(&mut self, latest: Vec<Facts>) -> Result {
        let agents: Vec<&Facts> = latest.iter().filter(|note| note.agent_slug() != SWEEP_AGENT).collect();
        self.push(ACTIVE, self.lines(&agents)?, agents.len(), "active".to_owned());
        Ok(())
    }

    /// A board without cards never hears of them.
    fn cards(&mut self, heading: Heading, lines: impl Iterator<Item = Line>, more: String) {
        let lines: Vec<Line> = lines.collect();
        if let total @ 1.. = lines.len() {
            self.push(heading, lines, total, more);
        }
    }
}

fn card_line(card: &Card) -> Line {
    let with = card.implementer.as_ref().map(|agent| format!(", with {agent}")).unwrap_or_default();
    let about = format!("{} v{}, owner {}{with}", card.list, card.version, card.contract.owner);
    Line::new(card.id(), &about, &card.contract.title)
}

/// The `decision:` findings that no later note resolves, those on these work items first.
fn decisions(reader: &Reader, packages: &[String]) -> Result<Vec<Facts>> {
    let mut found = reader.labelled(&[label::DECISION])?;
    if !found.is_empty() {
        let resolving = reader.labelled(&[label::RESOLVING])?;
        let superseded: BTreeSet<&str> =
            resolving.iter().flat_map(|note| note.resolves().filter(|id| *id < note.id())).collect();
        found.retain(|decision| !superseded.contains(decision.id()));
        found.sort_by_key(|decision| !holds::names_any(decision, packages));
    }
    Ok(found)
}
