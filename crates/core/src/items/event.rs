//! From entries to events. Only this step knows how a hold is spelled in a file.

use super::{Actor, Header};
use crate::cards::{Action, Card, List, SWEEP_AGENT, Step, Verb, contract_path};
use crate::limits::{ENTRY_BYTES, HOLD_TOLERANCE};
use crate::state::Logged;
use crate::{Entry, Kind, Timestamp, posting};

use super::record::Ground;

/// The session of a handoff that a sweep wrote in an agent's name.
pub(super) const SWEEP_SESSION: &str = "sweep";
/// How the sessions start that `run` names.
pub const RUN_SESSION: &str = "run-";

/// The link on a start that was judged as it landed. A `/` and the clone that it came from may follow.
const EXCLUSIVE: &str = "hold:exclusive";
/// The link on a handoff that `run` or a hook wrote for an agent that had stopped.
pub(super) const STOPPED: &str = "hold:stopped";
/// The link on a job's note of a run that has failed, and on its release of a task for which every run has.
pub(super) const FAILED_RUN: &str = "job:failed";
/// How the link starts that a plain start has for each work item which another agent held. The item's id follows.
/// Without it, the start would take the item if a note with an earlier stamp later ended that hold.
const REFUSED: &str = "hold:refused/";
/// The link on a finding that was written as a `done`, and was overtaken before it landed.
const OVERTAKEN: &str = "hold:overtaken";
/// How the link starts on what `merge` writes: `merge:BASE/COMMIT`, for the commits after BASE and up to COMMIT. On a
/// plain `handoff` it says that they wait in a pull request.
const MERGE: &str = "merge:";
/// How the link starts that names the commit which a `report qa` hands in. A typed line might not fit beside the criteria.
const COMMIT: &str = "commit:";

/// What one entry does to the work items that it touches.
pub(super) struct Event<'a> {
    pub note: &'a Header,
    pub actor: Actor,
    pub change: Change,
    /// Whether it is stamped over a day ahead. It then ends only what such a clock began.
    pub is_ahead: bool,
    /// Whether the board accepts its signature, or needs none. If not, it can only open a blocker.
    pub is_trusted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Change {
    Take(Ground),
    Release,
    /// A sweep has handed off for the agent, whatever its session.
    Sweep,
    Finish,
    Progress,
    Block {
        is_for_human: bool,
    },
    /// A card action of the kind `done` closes blockers as any `done` does, whether or not it moves its card.
    CloseBlockers,
    /// It shows only that its agent is alive.
    Remark,
    Card(CardChange),
}

/// What an action that counts does to who has the card.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum CardChange {
    /// The card goes into this agent's hands.
    Give {
        to: String,
        is_claim: bool,
        is_by_start: bool,
    },
    /// It leaves them for the Backlog.
    Return {
        is_by_sweep: bool,
    },
    /// It leaves them for QA.
    HandIn,
    Close,
    /// Its implementer can go on after a wait.
    Resume,
    Other,
}

/// How the reader's clock sees a stamp. Nothing else about an item's record depends on the clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lead {
    /// It is at most a day ahead.
    Present,
    /// It is further ahead, but a wrong time zone could explain that.
    OverADay,
    /// It is further ahead still.
    Far,
}

impl Lead {
    /// For a reader whose clock says `now`.
    pub fn of(ts: Timestamp, now: Timestamp) -> Lead {
        if ts <= posting::horizon(now) {
            Lead::Present
        } else if ts <= now.plus(HOLD_TOLERANCE) {
            Lead::OverADay
        } else {
            Lead::Far
        }
    }
}

impl<'a> Event<'a> {
    /// An entry by itself. The moves of a card come from [`Event::of_step`], since only its card knows which
    /// actions count. `is_action` is also true for the redacted copy of one.
    pub fn of_entry(note: &'a Header, is_action: bool, is_for_human: bool, lead: Lead) -> Event<'a> {
        let change = match note.kind {
            Kind::Blocker => Change::Block { is_for_human },
            Kind::Done if is_action => Change::CloseBlockers,
            _ if is_action => Change::Remark,
            // One wrong clock must not hold an item for years.
            Kind::Start if lead == Lead::Far => Change::Remark,
            Kind::Start if is_exclusive(note) => Change::Take(Ground::ExclusiveStart),
            Kind::Start => Change::Take(Ground::Start),
            Kind::Handoff if is_by_sweep(note) => Change::Sweep,
            Kind::Handoff => Change::Release,
            Kind::Done => Change::Finish,
            Kind::Progress => Change::Progress,
            Kind::Finding => Change::Remark,
        };
        Event { note, actor: actor_of(note), change, is_ahead: lead != Lead::Present, is_trusted: true }
    }

    /// A step of a card's trail. `note` is the header of its action.
    pub fn of_step(note: &'a Header, card: &Card, before: Option<&Step>, step: &Step) -> Event<'a> {
        let action = &step.action;
        let worker_before = before.and_then(|before| before.worker.as_ref());
        let was_waiting = before.is_some_and(|before| before.list.is_waiting());
        let change = match (worker_before, &step.worker, step.list) {
            (None, Some(worker), _) => CardChange::Give {
                to: worker.clone(),
                is_claim: action.verb == Verb::Claim,
                // An exclusive start links its claim to the contract.
                is_by_start: action.links.contains(&contract_path(card.id())),
            },
            (.., List::Done) if action.verb != Verb::Archive => CardChange::Close,
            (Some(_), None, List::Backlog) => CardChange::Return { is_by_sweep: is_sweeps_action(action) },
            (Some(_), None, _) => CardChange::HandIn,
            (Some(_), Some(_), List::InProgress) if was_waiting => CardChange::Resume,
            _ => CardChange::Other,
        };
        Event { note, actor: actor_of(note), change: Change::Card(change), is_ahead: false, is_trusted: true }
    }

    pub fn resolves(&self, id: &str) -> bool {
        self.note.resolves().any(|resolved| resolved == id)
    }

    /// Whether it is a handoff of work that waits in a pull request.
    pub fn is_proposal(&self) -> bool {
        self.change == Change::Release && merge_in(self.note.links()).is_some()
    }

    /// Whether it is a start that found this work item held.
    pub fn is_refused(&self, package: &str) -> bool {
        let mut refused = self.note.links().filter_map(|link| link.strip_prefix(REFUSED));
        refused.any(|refused| refused.eq_ignore_ascii_case(package))
    }
}

fn actor_of(note: &Header) -> Actor {
    Actor::of(&note.agent, note.session.as_deref(), note.links())
}

fn is_exclusive(note: &Header) -> bool {
    note.links().any(is_exclusive_link)
}

pub(super) fn is_exclusive_link(link: &str) -> bool {
    link.split('/').next() == Some(EXCLUSIVE)
}

/// The link that makes a start exclusive. `origin` tells two clones apart that use one name and no session.
pub fn exclusive_link(origin: Option<&str>) -> String {
    origin.map_or(EXCLUSIVE.to_owned(), |origin| format!("{EXCLUSIVE}/{origin}"))
}

pub(super) fn origin_in(link: &str) -> Option<&str> {
    link.strip_prefix(EXCLUSIVE)?.strip_prefix('/')
}

pub(super) fn merge_link(base: &str, commit: &str) -> String {
    format!("{MERGE}{base}/{commit}")
}

/// The base and the commit that one of these links names.
pub(super) fn merge_in<'a>(mut links: impl Iterator<Item = &'a str>) -> Option<(&'a str, &'a str)> {
    links.find_map(|link| link.strip_prefix(MERGE)?.split_once('/'))
}

/// The link by which a `report qa` names the commit that it hands in.
pub fn commit_link(commit: &str) -> String {
    format!("{COMMIT}{commit}")
}

pub(super) fn commit_in(links: &[String]) -> Option<&str> {
    links.iter().find_map(|link| link.strip_prefix(COMMIT))
}

/// Whether it was written in its agent's name by a sweep, or on a board below version 3 by a take-over.
pub fn is_by_sweep<'a>(entry: impl Logged<'a>) -> bool {
    entry.kind() == Kind::Handoff && entry.session() == Some(SWEEP_SESSION)
}

fn is_sweeps_action(action: &Action) -> bool {
    action.agent == SWEEP_AGENT || action.session.as_deref() == Some(SWEEP_SESSION)
}

/// Whether it is a handoff that was written for an agent which had stopped: by a sweep, by `run` or by a hook.
pub fn is_stop(entry: &Entry) -> bool {
    is_by_sweep(entry) || (entry.kind == Kind::Handoff && entry.links.iter().any(|link| link == STOPPED))
}

pub(super) fn is_stop_link(link: &str) -> bool {
    link == STOPPED
}

pub(super) fn is_failed_run(link: &str) -> bool {
    link == FAILED_RUN
}

/// Whether its agent runs under `run`.
pub(super) fn is_supervised(entry: &Entry) -> bool {
    entry.session.as_ref().is_some_and(|session| session.starts_with(RUN_SESSION))
}

pub(super) fn is_overtaken(note: &Header) -> bool {
    note.links().any(|link| link == OVERTAKEN)
}

pub(super) fn refused_link(package: &str) -> String {
    format!("{REFUSED}{package}")
}

/// A note as it lands where it must change nothing: a finding with the same id and text.
pub(super) fn as_overtaken(note: &Entry) -> Entry {
    let mut finding = Entry { kind: Kind::Finding, resolves: Vec::new(), ..note.clone() };
    if !note.is_redacted() && !note.links.iter().any(|link| link == OVERTAKEN) {
        finding.links.push(OVERTAKEN.to_owned());
        // A full note has no room for the link. Its writer is then told only by the command that lands it.
        if finding.render().len() > ENTRY_BYTES {
            finding.links.pop();
        }
    }
    finding
}

/// Whether an entry of the board is this note: a copy of it, as written or as landing has settled it.
pub fn is_landed_as(note: &Entry, landed: &Entry) -> bool {
    let mut as_written = landed.clone();
    as_written.links.retain(|link| !link.starts_with(REFUSED) || note.links.contains(link));
    as_written.is_copy_of(note) || landed.is_copy_of(&as_overtaken(note))
}
