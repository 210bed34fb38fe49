//! What a brief is made of, the most relevant first. No entry is listed twice.

use std::collections::BTreeSet;

use agent_board_core::cards::{Card, Cards, List};
use agent_board_core::state::Logged;
use agent_board_core::{Entry, Timestamp};

use super::{Line, Request, Section};
use crate::Result;
use crate::agents::holds;
use crate::index::{Facts, label};
use crate::remote::Setup;
use crate::view::View;

/// No brief has room for more lines than this.
const MOST_LINES: usize = 24;
const DECISION: &str = "decision:";

pub fn gather(
    view: &View,
    setup: &Setup,
    cards: &Cards,
    request: &Request,
    now: Timestamp,
) -> Result<Vec<Section>> {
    let (packages, mut list) =
        (request.packages, Gathering { view, sections: Vec::new(), listed: BTreeSet::new() });
    let filter = format!("--package {}", packages.join(","));
    let (here, elsewhere): (Vec<Facts>, Vec<Facts>) =
        view.open_blockers()?.into_iter().partition(|blocker| holds::names_any(blocker, packages));
    let decisions = decisions(view, packages)?;

    let own_cards: Vec<&Card> = packages.iter().filter_map(|package| cards.get(package)).collect();
    if let Some(first) = own_cards.first() {
        list.lines(
            "card",
            "Its card",
            own_cards.iter().map(|card| card_line(card)).collect(),
            format!("card show {}", first.id()),
        );
    }
    if !packages.is_empty() {
        let mut starts: Vec<Facts> =
            holds::on(view, packages, now)?.into_iter().rev().map(|hold| hold.start).collect();
        starts.retain(|start| {
            own_cards.is_empty()
                || !view.load(start).is_ok_and(|stored| agent_board_core::cards::is_action(&stored.entry))
        });
        if own_cards.is_empty() || !starts.is_empty() {
            list.entries(
                "holds",
                "Holding this work item",
                &starts,
                1,
                format!("search {filter} --kind start"),
            )?;
        }
        list.entries("blockers", "Open blockers on it", &here, 2, format!("blockers {filter}"))?;
        let thread = holds::all(view, |query| query.packages = packages.to_vec())?;
        let is_decision = |note: &Facts| decisions.iter().any(|decision| decision.id() == note.id());
        let thread: Vec<Facts> = thread.into_iter().filter(|note| !is_decision(note)).collect();
        list.entries("thread", "Other notes on it, newest first", &thread, 2, format!("search {filter}"))?;
    }
    if let Some(agent) = request.agent {
        let item = |item: agent_board_core::cards::InboxItem| {
            Line::new(item.card, &format!("{}, next `card {}`", item.list, item.next), &item.why)
        };
        let inbox = cards.inbox(agent, &setup.config.humans).into_iter().map(item).collect();
        list.lines("inbox", "Cards that wait for you", inbox, format!("card inbox --agent {agent}"));
    }
    list.entries(
        "decisions",
        "Decisions that stand",
        &decisions,
        1,
        format!("search --kind finding {DECISION}"),
    )?;
    let (name, title) = if packages.is_empty() {
        ("blockers", "Open blockers")
    } else {
        ("other-blockers", "Other open blockers")
    };
    list.entries(name, title, &elsewhere, 1, "blockers".to_owned())?;
    let mut active = view.active(now)?;
    active.retain(|latest| latest.agent_slug() != agent_board_core::cards::SWEEP_AGENT);
    list.active(&active)?;
    if packages.is_empty() {
        let ready = cards.iter().filter(|card| card.list == List::Backlog && cards.is_ready(card));
        list.lines(
            "ready",
            "Cards ready to claim",
            ready.map(card_line).collect(),
            "card list --ready".to_owned(),
        );
    }
    Ok(list.sections)
}

struct Gathering<'a> {
    view: &'a View<'a>,
    sections: Vec<Section>,
    listed: BTreeSet<String>,
}

impl Gathering<'_> {
    fn entries(
        &mut self,
        name: &'static str,
        title: &'static str,
        all: &[Facts],
        share: usize,
        more: String,
    ) -> Result {
        let new: Vec<&Facts> = all.iter().filter(|facts| !self.listed.contains(facts.id())).collect();
        let entries = self.view.entries(new.iter().copied().take(MOST_LINES))?;
        self.listed.extend(entries.iter().map(|entry| entry.id.clone()));
        self.sections.push(Section {
            name,
            title,
            total: new.len(),
            lines: entries.iter().map(Line::of).collect(),
            more: Some(more),
            share,
        });
        Ok(())
    }

    /// Every active agent is listed, in a few bytes where its latest note has a place above.
    fn active(&mut self, latest: &[Facts]) -> Result {
        let line = |entry: &Entry| match self.listed.contains(&entry.id) {
            true => Line {
                id: entry.id.clone(),
                text: format!(
                    "{} {}",
                    entry.kind,
                    crate::agents::frame::clip(&entry.packages.join(","), super::PACKAGES_BYTES)
                ),
            },
            false => Line::of(entry),
        };
        let lines = self.view.entries(latest.iter().take(MOST_LINES))?.iter().map(line).collect();
        self.sections.push(Section {
            name: "active",
            title: "Active agents",
            total: latest.len(),
            lines,
            more: Some("active".to_owned()),
            share: 1,
        });
        Ok(())
    }

    /// A board without cards never hears of them.
    fn lines(&mut self, name: &'static str, title: &'static str, lines: Vec<Line>, more: String) {
        if !lines.is_empty() {
            self.sections.push(Section {
                name,
                title,
                total: lines.len(),
                lines,
                more: Some(more),
                share: 1,
            });
        }
    }
}

fn card_line(card: &Card) -> Line {
    let with = card.implementer.as_ref().map(|agent| format!(", with {agent}")).unwrap_or_default();
    Line::new(
        card.id(),
        &format!("{} v{}, owner {}{with}", card.list, card.version, card.contract.owner),
        &card.contract.title,
    )
}

/// The `decision:` findings that no later note resolves, those on these work items first.
fn decisions(view: &View, packages: &[String]) -> Result<Vec<Facts>> {
    let mut found = view.labelled(&[label::DECISION])?;
    if !found.is_empty() {
        let resolving = view.labelled(&[label::RESOLVING])?;
        let superseded: BTreeSet<&str> =
            resolving.iter().flat_map(|note| note.resolves().filter(|id| *id < note.id())).collect();
        found.retain(|decision| !superseded.contains(decision.id()));
        found.sort_by_key(|decision| !holds::names_any(decision, packages));
    }
    Ok(found)
}
