//! Who wrote when, and who has gone quiet.

use std::collections::BTreeMap;

use agent_board_core::limits::{HOUR, QUIET_AFTER};
use agent_board_core::{Entry, Kind, Timestamp, id, state};
use serde::Serialize;

/// Notes closer together than one slot of a lane share a mark, so a lane stays cheap to draw.
const SLOTS: i64 = 120;

/// In the order in which they need a person's attention.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Quiet,
    Blocked,
    Working,
    /// No longer active, and it never said that it had stopped.
    Gone,
    Finished,
    /// Nobody expects regular notes from one.
    Person,
}

#[derive(Serialize)]
pub struct Status<'a> {
    latest: &'a Entry,
    pub state: State,
    /// When it was last heard, or when its oldest open blocker was posted.
    since: Timestamp,
}

/// What an agent's state depends on, beside its latest note.
pub struct Present<'a> {
    pub now: Timestamp,
    /// By agent: the time of its oldest open blocker.
    pub blocked: BTreeMap<String, Timestamp>,
    pub humans: &'a [String],
}

impl Present<'_> {
    pub fn status<'a>(&self, latest: &'a Entry) -> Status<'a> {
        let blocked = self.blocked.get(&*id::slug(&latest.agent));
        let state = match latest.kind {
            _ if self.humans.iter().any(|human| *human == id::slug(&latest.agent)) => State::Person,
            kind if kind.is_closing() => State::Finished,
            _ if latest.ts < state::active_since(self.now) => State::Gone,
            _ if blocked.is_some() => State::Blocked,
            _ if latest.ts.age_at(self.now).0 > QUIET_AFTER => State::Quiet,
            _ => State::Working,
        };
        Status { latest, state, since: *blocked.filter(|_| state == State::Blocked).unwrap_or(&latest.ts) }
    }
}

#[derive(Serialize)]
pub struct Lane<'a> {
    status: Status<'a>,
    marks: Vec<Mark<'a>>,
}

#[derive(Serialize)]
struct Mark<'a> {
    /// From 0 at the window's start to 1 at its end.
    at: f64,
    /// The latest of the notes that share it.
    id: &'a str,
    kind: Kind,
    notes: usize,
}

pub fn lanes<'a>(oldest_first: &'a [Entry], present: &Present, hours: u32) -> Vec<Lane<'a>> {
    let span = i64::from(hours.max(1)) * HOUR;
    let start = present.now.plus(-span);
    let mut by_agent: BTreeMap<_, Lane> = BTreeMap::new();
    for entry in oldest_first {
        let status = || present.status(entry);
        let lane = by_agent
            .entry(id::slug(&entry.agent))
            .or_insert_with(|| Lane { status: status(), marks: vec![] });
        lane.status = status();
        if entry.ts >= start {
            let at = (start.age_at(entry.ts).0.min(span) * SLOTS / span) as f64 / SLOTS as f64;
            let earlier = lane.marks.pop_if(|mark| mark.at == at).map_or(0, |mark| mark.notes);
            lane.marks.push(Mark { at, id: &entry.id, kind: entry.kind, notes: earlier + 1 });
        }
    }
    // An active agent keeps its lane when it has been quiet for the whole window: that is the news.
    let is_shown = |lane: &Lane| !lane.marks.is_empty() || lane.status.state < State::Gone;
    let mut lanes: Vec<Lane> = by_agent.into_values().filter(is_shown).collect();
    lanes.sort_by_key(|lane| (lane.status.state, std::cmp::Reverse(lane.status.latest.ts)));
    lanes
}
