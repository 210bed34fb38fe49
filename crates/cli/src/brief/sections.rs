//! What a brief is made of, the most relevant first.

use std::collections::BTreeSet;

use agent_board_core::cards::{Card, InboxItem, SWEEP_AGENT, is_action};
use agent_board_core::items::{Actor, Header, Item, Log, Predecessor, Standing, WorkItems};
use agent_board_core::{Kind, Query, Timestamp};
use agent_board_host::Result;
use agent_board_index::Reader;
use agent_board_ops::overlap::Overlap;

use super::Priority::{self, Decisions, Optional, Own, Required};
use super::{Brief, Line, Request, Section};
use crate::frame;

/// No brief has room for more lines than this.
const MOST_LINES: usize = 24;
/// Nor for more of a goal or a criterion, beside all the rest.
const CONTRACT_LINE_BYTES: usize = 400;
const MOST_WARNINGS: usize = 2;
const WARNING_BYTES: usize = 300;

/// A section's name, its title, and its priority for the space.
type Heading = (&'static str, &'static str, Priority);
const CARD: Heading = ("card", "This work item's card", Required);
const HANDOFF: Heading = ("handoff", "From the agent that had this work item before", Required);
const CONTRACT: Heading = ("contract", "Its goal and criteria", Required);
const ANSWERS: Heading = ("answers", "Answers for you", Own(2));
const HOLDS: Heading = ("holds", "Agents that hold this work item", Own(1));
const BLOCKERS_HERE: Heading = ("blockers", "Open blockers on this work item", Own(2));
const THREAD: Heading = ("thread", "This work item's other notes, newest first", Own(2));
const CONFLICTS: Heading = ("conflicts", "Merge conflicts with this checkout", Own(1));
const INBOX: Heading = ("inbox", "Cards that wait for you", Own(1));
const DECISIONS: Heading = ("decisions", "Decisions that stand", Decisions);
const BLOCKERS: Heading = ("blockers", "Open blockers", Own(1));
const OTHER_BLOCKERS: Heading = ("other-blockers", "Other open blockers", Optional);
const ACTIVE: Heading = ("active", "Active agents", Optional);
const READY: Heading = ("ready", "Cards ready to claim", Optional);

pub fn gather(
    reader: &Reader,
    work: &WorkItems<Reader>,
    request: &Request,
    conflicts: &[Overlap],
    caveats: Vec<String>,
    now: Timestamp,
) -> Result<Brief> {
    let packages = request.packages;
    let own = work.get(packages)?;
    let (mut decisions, other_decisions) = standing(reader, Standing::Decisions, packages)?;
    let (_, other_blockers) = standing(reader, Standing::Blockers(now), packages)?;

    let mut found = Gathering { reader, sections: Vec::new(), listed: BTreeSet::new() };
    found.work(work, &own)?;
    found.answers(work, &own, request.actor)?;
    if !packages.is_empty() {
        let filter = format!("--package {}", packages.join(","));
        let starts = Notes::of(own.iter().filter_map(|item| item.holder.as_ref()?.start.clone()));
        if own.iter().all(|item| item.card.is_none()) || starts.total > 0 {
            found.notes(HOLDS, &starts, format!("search {filter} --kind start"))?;
        }
        let blockers = own.iter().flat_map(|item| &item.blockers).map(|blocker| blocker.note.id.clone());
        found.notes(BLOCKERS_HERE, &Notes::of(blockers), format!("blockers {filter}"))?;
        let thread = work.thread(packages)?.into_iter().map(|note| note.id);
        found.notes(
            THREAD,
            &Notes::of(thread.filter(|id| !decisions.ids.contains(id))),
            format!("search {filter}"),
        )?;
    }
    decisions.ids.extend(other_decisions.ids);
    decisions.total += other_decisions.total;
    if let Some(Actor { agent, .. }) = request.actor {
        let line = |item: InboxItem| {
            Line::new(item.card, &format!("{}, next `card {}`", item.list, item.next), &item.why)
        };
        found.unless_empty(
            INBOX,
            work.inbox(agent)?.into_iter().map(line),
            format!("card inbox --agent {agent}"),
        );
    }
    let conflict =
        |found: &Overlap| Line::whole(&found.id(), "", &frame::clip(&found.describe(), WARNING_BYTES));
    found.unless_empty(CONFLICTS, conflicts.iter().map(conflict), "overlap".to_owned());
    found.notes(DECISIONS, &decisions, "search --open --kind finding".to_owned())?;
    found.notes(
        if packages.is_empty() { BLOCKERS } else { OTHER_BLOCKERS },
        &other_blockers,
        "blockers".to_owned(),
    )?;
    found.active(reader.active(now)?.iter().map(Header::of).collect())?;
    if packages.is_empty() {
        found.unless_empty(READY, work.ready()?.into_iter().map(card_line), "card list --ready".to_owned());
    }

    let losses = request.actor.map_or(Ok(Vec::new()), |actor| work.losses(actor, packages, &[]))?;
    let warnings = losses.into_iter().take(MOST_WARNINGS).chain(caveats);
    let is_own =
        |actor: &Actor, item: &Item| item.is_started_by(&actor.agent) && item.own_hold(actor).is_some();
    Ok(Brief {
        agent: request.actor.map(|actor| actor.agent.clone()),
        has_started: request
            .actor
            .is_some_and(|actor| !own.is_empty() && own.iter().all(|item| is_own(actor, item))),
        warnings: warnings.map(|warning| frame::clip(&warning, WARNING_BYTES)).collect(),
        sections: found.sections,
    })
}

/// The first ids of a list of notes, and how long the whole list is.
#[derive(Default)]
struct Notes {
    ids: Vec<String>,
    total: usize,
}

impl Notes {
    /// Each once, the newest first.
    fn of(ids: impl Iterator<Item = String>) -> Notes {
        let ids: Vec<String> = BTreeSet::from_iter(ids).into_iter().rev().collect();
        Notes { total: ids.len(), ids }
    }
}

/// The notes of one sort that stand: all of those on these work items, and the newest of the others.
fn standing(reader: &Reader, sort: Standing, packages: &[String]) -> Result<(Notes, Notes)> {
    let mut here = Notes::default();
    if !packages.is_empty() {
        let mut query = Query::default();
        query.packages = packages.to_vec();
        here = Notes::of(reader.standing(sort, &query, usize::MAX)?.0.into_iter().map(|note| note.id));
    }
    let (newest, total) = reader.standing(sort, &Query::default(), here.total + 2 * MOST_LINES)?;
    let ids = newest.into_iter().map(|note| note.id).filter(|id| !here.ids.contains(id)).collect();
    let others = Notes { ids, total: total - here.total };
    Ok((here, others))
}

struct Gathering<'a> {
    reader: &'a Reader<'a>,
    sections: Vec<Section>,
    /// No note's text is listed twice.
    listed: BTreeSet<String>,
}

impl Gathering<'_> {
    fn push(&mut self, (name, title, priority): Heading, lines: Vec<Line>, total: usize, more: String) {
        self.sections.push(Section { name, title, total, lines, more: Some(more), priority });
    }

    fn lines(&self, ids: &[&String]) -> Result<Vec<Line>> {
        let shown = ids.iter().take(MOST_LINES).filter_map(|id| self.reader.shown_by_id(id).transpose());
        shown
            .map(|shown| shown.map(|shown| Line::of(&shown, !self.listed.contains(&shown.entry.id))))
            .collect()
    }

    fn notes(&mut self, heading: Heading, notes: &Notes, more: String) -> Result {
        let new: Vec<&String> = notes.ids.iter().filter(|id| !self.listed.contains(*id)).collect();
        let lines = self.lines(&new)?;
        let total = notes.total - (notes.ids.len() - new.len());
        self.listed.extend(lines.iter().map(|line| line.id.clone()));
        self.push(heading, lines, total, more);
        Ok(())
    }

    fn active(&mut self, latest: Vec<Header>) -> Result {
        let agents: Vec<&String> =
            latest.iter().filter(|note| note.agent != SWEEP_AGENT).map(|note| &note.id).collect();
        self.push(ACTIVE, self.lines(&agents)?, agents.len(), "active".to_owned());
        Ok(())
    }

    /// For the sections that most briefs do not need. A board without cards never hears of them.
    fn unless_empty(&mut self, heading: Heading, lines: impl Iterator<Item = Line>, more: String) {
        let lines: Vec<Line> = lines.collect();
        if let total @ 1.. = lines.len() {
            self.push(heading, lines, total, more);
        }
    }

    /// What the work is, and how far its last agent came.
    fn work(&mut self, work: &WorkItems<Reader>, own: &[Item]) -> Result {
        let cards: Vec<&Card> = own.iter().filter_map(|item| item.card).collect();
        if let Some(first) = cards.first() {
            let more = format!("card show {}", first.id());
            self.unless_empty(CARD, cards.iter().copied().map(card_line), more.clone());
            let lines = cards.iter().flat_map(|card| {
                let line =
                    |text: String| Line::whole(card.id(), "", &frame::clip(&text, CONTRACT_LINE_BYTES));
                card.contract.brief().into_iter().map(line)
            });
            self.unless_empty(CONTRACT, lines, more);
        }
        let mut lines: Vec<Line> = Vec::new();
        for item in own.iter().take(MOST_LINES) {
            let Some(Predecessor { agent, branch, note, .. }) = work.predecessor(item)? else { continue };
            let Some(shown) = note.map_or(Ok(None), |note| self.reader.shown_by_id(&note.id))? else {
                continue;
            };
            let place = branch.map(|branch| format!(", on the branch {branch}")).unwrap_or_default();
            let label = format!("{}{} by {agent}{place}: ", shown.mark(), shown.entry.kind);
            // An open blocker stays in its own section too.
            let is_new = shown.entry.kind == Kind::Blocker || self.listed.insert(shown.entry.id.clone());
            lines.extend(is_new.then(|| Line::whole(&shown.entry.id, &label, &shown.entry.body)));
        }
        let ids: Vec<&str> = lines.iter().map(|line| line.id.as_str()).collect();
        let more = format!("show {}", ids.join(" "));
        self.unless_empty(HANDOFF, lines.into_iter(), more);
        Ok(())
    }

    /// The answers that an earlier implementer of these cards had asked for, and the note with which another agent
    /// closed this one's blocker, while that blocker is its last note. Its own answers on cards are in its inbox.
    fn answers(&mut self, work: &WorkItems<Reader>, own: &[Item], actor: Option<&Actor>) -> Result {
        let mut lines = Vec::new();
        let mut more = String::new();
        for card in own.iter().filter_map(|item| item.card) {
            for answer in card.earlier_answers().iter().rev() {
                lines.push(Line::whole(
                    card.id(),
                    "",
                    &frame::clip(&answer.with_question(), CONTRACT_LINE_BYTES),
                ));
                more = format!("card show {}", card.id());
            }
        }
        let latest = actor.map_or(Ok(None), |actor| work.last_word(&actor.agent))?;
        let asked = latest.filter(|note| note.kind == Kind::Blocker && !is_action(note));
        if let Some(ending) = asked.map_or(Ok(None), |asked| work.ending(&asked))?
            && let Some(answer) = self.reader.shown_by_id(&ending.by)?
        {
            lines.insert(0, Line::of(&answer, true));
            more = format!("show {}", ending.by);
            self.listed.insert(ending.by);
        }
        self.unless_empty(ANSWERS, lines.into_iter(), more);
        Ok(())
    }
}

fn card_line(card: &Card) -> Line {
    let with = card.implementer.as_ref().map(|agent| format!(", with {agent}")).unwrap_or_default();
    let about = format!("{} v{}, owner {}{with}", card.list, card.version, card.contract.owner);
    Line::new(card.id(), &about, &card.contract.title)
}
