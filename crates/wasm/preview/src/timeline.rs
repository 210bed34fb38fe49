//! Who wrote when.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use agent_board_core::limits::HOUR;
use agent_board_core::{Entry, Kind, Timestamp, id};
use serde::Serialize;

/// Notes closer together than one slot of a lane share a mark, so a lane stays cheap to draw.
const SLOTS: i64 = 120;

#[derive(Serialize)]
pub struct Lane<'a> {
    /// Its slug.
    agent: String,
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

/// The `holders` come first, and keep their lanes when they have been quiet for the whole window: that is the news.
pub fn lanes<'a>(
    oldest_first: &'a [Entry],
    holders: Vec<String>,
    now: Timestamp,
    hours: u32,
) -> Vec<Lane<'a>> {
    let span = i64::from(hours.max(1)) * HOUR;
    let start = now.plus(-span);
    let mut by_agent: BTreeMap<String, Vec<Mark>> = BTreeMap::new();
    for entry in oldest_first.iter().filter(|entry| entry.ts >= start) {
        let marks = by_agent.entry(id::slug(&entry.agent).into_owned()).or_default();
        let at = (start.age_at(entry.ts).0.min(span) * SLOTS / span) as f64 / SLOTS as f64;
        let earlier = marks.pop_if(|mark| mark.at == at).map_or(0, |mark| mark.notes);
        marks.push(Mark { at, id: &entry.id, kind: entry.kind, notes: earlier + 1 });
    }
    let holders_lane = |agent: String| Lane { marks: by_agent.remove(&agent).unwrap_or_default(), agent };
    let mut lanes: Vec<Lane> = holders.into_iter().map(holders_lane).collect();
    let mut others: Vec<Lane> = by_agent.into_iter().map(|(agent, marks)| Lane { agent, marks }).collect();
    others.sort_by_key(|lane| Reverse(lane.marks.last().map(|mark| mark.id)));
    lanes.extend(others);
    lanes
}
