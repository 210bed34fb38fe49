//! The handoffs that we post for an agent that has ended or gone silent.

use agent_board_core::cards::SWEEP_AGENT;
use agent_board_core::state::{Logged, active_since};
use agent_board_core::{Draft, Entry, Kind, Timestamp, posting};
use agent_board_host::Result;

use crate::{Reader, holds};

/// How the text of a handoff that a sweep wrote begins.
pub(crate) const SWEEP_MARK: &str = "sweep: ";
/// Any more, and a note's front matter could leave no room for its text.
const MOST_PACKAGE_BYTES: usize = 1000;

/// A handoff that ends an agent's holds on these work items. One that names none ends them all.
pub fn handoff(agent: &str, packages: Vec<String>, text: String) -> Draft {
    let mut draft = Draft::new(agent, Kind::Handoff, text);
    if packages.iter().map(|package| package.len() + 2).sum::<usize>() <= MOST_PACKAGE_BYTES {
        draft.packages = packages;
    }
    draft
}

/// The work items of an agent that has not closed its work, or `None` where it has. A finding after
/// its last closing note reopens nothing.
pub fn left_open(reader: &Reader, agent: &str, now: Timestamp) -> Result<Option<Vec<String>>> {
    let held = holds::of(reader, &[agent.to_owned()], now)?;
    if !held.is_empty() {
        return Ok(Some(held.into_iter().map(|hold| hold.package).collect()));
    }
    let recent = holds::all(reader, |query| {
        query.agents = vec![agent.to_owned()];
        query.since = Some(active_since(now));

        query.until = Some(posting::horizon(now));
    })?;
    let last = recent.iter().find(|note| note.kind != Kind::Finding).or(recent.first());
    Ok(last.filter(|note| !note.kind.is_closing()).map(|note| note.packages().map(String::from).collect()))
}

/// What to tell an agent whose latest entry is this, if a sweep wrote it.
pub fn loss(latest: &Entry) -> Option<String> {
    let is_sweeps = latest.kind == Kind::Handoff
        && latest.session.as_deref() == Some(SWEEP_AGENT)
        && latest.body.starts_with(SWEEP_MARK);
    let lost = if latest.packages.is_empty() { "its work".to_owned() } else { latest.packages.join(", ") };
    is_sweeps.then(|| {
        format!("a sweep took {} for dead and handed off {lost} ({}). Another agent may have it now: take it back with a `start` and --exclusive", latest.agent, latest.id)
    })
}

/// The loss that came just before an entry of the same agent, unless that entry takes the work back.
pub(crate) fn loss_before(reader: &Reader, posted: &Entry) -> Result<Option<String>> {
    let (own, _) = holds::newest(reader, 3, |query| {
        query.agents = vec![posted.agent.clone()];
        query.until = Some(posted.ts);
    })?;
    let Some(before) =
        own.iter().find(|note| note.id() != posted.id).filter(|note| note.kind == Kind::Handoff)
    else {
        return Ok(None);
    };
    let takes_it_back =
        posted.kind == Kind::Start && before.packages().all(|package| posted.has_package(package));
    Ok(loss(&reader.load(before)?.entry).filter(|_| !takes_it_back))
}
